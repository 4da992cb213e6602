"""Brings models of earlier formats up to the current one. They predict as they did."""

import dataclasses
from typing import Any

from candor.graphs.graph import Graph
from candor.models.links import GraphModel


def from_format_1(model: Any) -> Any:
    """Give a link model's scorers the state that they used to take from its graph.

    The node encoding was not stored and cannot be recovered, so it stays None.
    """
    if not isinstance(model, GraphModel):
        return model
    scorers = {name: _with_state(getattr(model, name), model.graph) for name in ("scorer", "shortlist_scorer")}
    return dataclasses.replace(model, **scorers)


def _with_state(part: Any, graph: Graph) -> Any:
    from candor.baselines.links.linear_stack import StackModel, basis_of  # torch, which a label model may not need
    from candor.models.format_1 import basis_in_format_1
    from candor.models.scorers import FittedNetwork

    if isinstance(part, FittedNetwork):
        return dataclasses.replace(part, nodes=graph.num_nodes, basis=basis_in_format_1(part.network, graph))
    if isinstance(part, StackModel):
        return dataclasses.replace(part, basis=basis_of(graph))
    if isinstance(part, list):
        return [_with_state(item, graph) for item in part]
    if dataclasses.is_dataclass(part) and not isinstance(part, type):  # an ensemble, or a user's own wrapper
        names = [field.name for field in dataclasses.fields(part) if field.init]
        return dataclasses.replace(part, **{name: _with_state(getattr(part, name), graph) for name in names})
    return part
