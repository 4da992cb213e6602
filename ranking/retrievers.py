"""The unlinked pairs that are worth scoring in full: those that any simple rule would put near its top."""

from typing import Any, get_args

import numpy as np

from candor.baselines.links.heuristics import Formula, Heuristic, LinkBack, Score
from candor.baselines.links.recent import recency_rules, recent_candidates
from candor.baselines.links.spectral import EaseRule, LowRankRule
from candor.graphs.graph import Graph
from candor.graphs.structure import RANKS, RIDGES, structure_of
from candor.ranking.linear_stack import StackModel, fit_linear_stack
from candor.ranking.retrieval import screen, screen_nearby, screen_popular, united

AnyScreen = StackModel | Formula | None
_MOST_ENTRIES = 20_000_000_000  # that EASE looks at in a large graph with a small side
_SHARE_OF_A_RULE = 20  # each of the many rules passes this fraction of what the two main screens do


def simple_rules(graph: Graph) -> list[Formula]:
    """What a user might try instead. Across two sides, no pair has a common neighbour."""
    names: Any = get_args(Score) if graph.sides is None else ("degree_product", "three_step_paths")
    if graph.history is not None:
        return [*recency_rules(graph), Heuristic(score="resource_allocation" if graph.sides is None else names[1])]
    exact = structure_of(graph.cover).is_worth_inverting
    return [
        *(Heuristic(score=name) for name in names),
        *[LinkBack()] * graph.directed,
        *(EaseRule(ridge=ridge, exact=exact) for ridge in RIDGES),
        *(LowRankRule(rank=rank) for rank in RANKS),
    ]


def screen_for(model: Any, graph: Graph, *, all_pairs_up_to: int, seed: int) -> AnyScreen:
    """What looks at all pairs for a `model` that was fitted on `graph`. None if there are too many."""
    if graph.num_nodes > all_pairs_up_to:
        return None
    if graph.history is not None:  # recent events are the better screen
        return model if isinstance(model, Formula) else None
    return model if isinstance(model, StackModel | Formula) else fit_linear_stack(graph, seed=seed)


def candidates(
    stack: AnyScreen,
    graph: Graph,
    *,
    barred: Graph,
    overall: int,
    per_node: int = 0,
    nodes: np.ndarray | None = None,
    size: int = 1000,
) -> np.ndarray:
    """What the screens keep, for a list of that `size`, or of `per_node` pairs for each of the `nodes`.

    Without a `stack` only those run whose time grows with the edges. A formula finds its own top, and needs no other.
    """
    main: dict[str, Any] = {"barred": barred, "nodes": nodes, "overall": overall, "per_node": 3 * per_node}
    minor: dict[str, Any] = main | {
        "overall": min(overall, max(size, overall // _SHARE_OF_A_RULE)),
        "per_node": per_node,
    }
    if graph.history is not None:
        minor["per_node"] *= 2
        found = [recent_candidates(graph, **minor)]
    else:
        found = [screen_nearby(graph, **main), screen_popular(graph, **minor)]
    if graph.directed:
        fewer: dict[str, Any] = main | {"overall": overall // 4}
        found.append(against_the_direction(stack, graph, **fewer))
    if isinstance(stack, Formula) or (stack is not None and not graph.directed):
        found.append(screen(stack, graph, **main))
    elif graph.sides is not None and graph.history is None and structure_of(graph).is_worth_inverting:
        rows = min(graph.sides.sum(), (~graph.sides).sum()) if nodes is None else len(nodes)
        if rows * graph.num_nodes <= _MOST_ENTRIES:
            found.append(screen(EaseRule(ridge=RIDGES[1], exact=True), graph, **main))
    if isinstance(stack, StackModel):
        found += [screen(rule, graph, **minor) for rule in simple_rules(graph) if rule.name != "degree_product"]
    pairs = united(graph, found)
    return pairs if graph.history is None else pairs[graph.could_link(*pairs.T)]


def against_the_direction(stack: AnyScreen, graph: Graph, *, barred: Graph, **wanted: Any) -> np.ndarray:
    """Links back, and both orders of the pairs that look best when directions are set aside."""
    plain, back = graph.undirected, graph.edges[:, ::-1]
    back = back[~barred.has_edges(back)]
    found = [back if wanted.get("nodes") is None else back[np.isin(back, wanted["nodes"]).any(axis=1)]]
    if graph.history is None:
        found.append(screen_nearby(plain, barred=plain, **wanted))
    if isinstance(stack, StackModel):
        found.append(screen(stack, plain, barred=plain, **wanted))
    pairs = np.concatenate([*found, *(its[:, ::-1] for its in found[1:])])
    return pairs[~barred.has_edges(pairs)]
