"""A link model with more edges and nodes than it was trained on. Its weights and calibrations stay as they are."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph
from candor.models.links import GraphModel
from candor.models.newcomers import Newcomers
from candor.readers.links.additions import Additions


def grown(model: GraphModel, added: Additions) -> GraphModel:
    if not (added.ids or len(added.edges) or len(added.non_links)):
        return model
    before, shortlist = model.known or model.graph, model.shortlist
    features = before.features if not added.ids or before.features is None else _stacked(before, added)

    def with_additions(graph: Graph) -> Graph:
        larger = replace(
            graph,
            num_nodes=graph.num_nodes + len(added.ids),
            features=features,
            node_ids=[*graph.ids, *added.ids],
            aliases=graph.aliases and [*graph.aliases, *added.ids],
            sides=None if graph.sides is None else np.append(graph.sides, added.sides).astype(bool),
        )
        if graph.history is not None:
            return larger.with_history(graph.history.plus(added.edges, added.times))
        return with_its_own_sides(larger.plus(added.edges))

    known, is_new = with_additions(before), np.append(model.is_new, [True] * len(added.ids)).astype(bool)
    new, newcomers = np.flatnonzero(is_new & (known.degrees == 0)), model.newcomers
    if newcomers is None and len(new):  # a model of an earlier version, or one without a shortlist
        newcomers = Newcomers.fit(before, new=new[:0])
    if shortlist is not None and len(added.non_links):
        earlier = [] if shortlist.excluded is None else [shortlist.excluded]
        shortlist = replace(shortlist, excluded=np.vstack([*earlier, added.non_links]))
    return replace(
        model,
        graph=with_additions(model.graph),
        known=known,
        shortlist=shortlist,
        newcomers=newcomers,
        new_nodes=new if newcomers else None,
        has_grown=True,
    )


def _stacked(graph: Graph, added: Additions) -> sparse.csr_array:
    return sparse.vstack([graph.features, sparse.csr_array(added.features, dtype=np.float32)], format="csr")
