"""A link model with more edges and nodes than it was trained on. Its weights and calibrations stay as they are."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from candor.graphs.bipartite import with_its_own_sides
from candor.graphs.graph import Graph
from candor.models.links import GraphModel
from candor.models.shortlist import PairList
from candor.ranking.cold_start import Newcomers
from candor.readers.links.additions import Additions


def grown(model: GraphModel, added: Additions) -> GraphModel:
    if not (added.ids or len(added.edges) or len(added.non_links)):
        return model
    before = model.known or model.graph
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
        return with_its_own_sides(larger.plus(added.edges).without_links(added.non_links))

    known, is_new = with_additions(before), np.append(model.is_new, [True] * len(added.ids)).astype(bool)
    new, newcomers = np.flatnonzero(is_new & (known.degrees == 0)), model.newcomers
    if newcomers is None and len(new):  # a model of an earlier version, or one without a shortlist
        newcomers = Newcomers.fit(before, new=new[:0])
    return replace(
        model,
        graph=with_additions(model.graph),
        known=known,
        shortlist=_excluding(model.shortlist, added, known),
        repeats=_excluding(model.repeats, added, known),
        newcomers=newcomers,
        new_nodes=new if newcomers else None,
        has_grown=True,
    )


def _excluding(listed: PairList | None, added: Additions, known: Graph) -> PairList | None:
    """What is added counts over what was known of a pair."""
    if listed is None or (listed.excluded is None and not len(added.non_links)):
        return listed
    earlier = added.non_links[:0] if listed.excluded is None else listed.excluded
    earlier = earlier[~np.isin(known.keys_of(earlier), known.keys_of(added.edges))]
    return replace(listed, excluded=np.vstack([earlier, added.non_links]))


def _stacked(graph: Graph, added: Additions) -> sparse.csr_array:
    return sparse.vstack([graph.features, sparse.csr_array(added.features, dtype=np.float32)], format="csr")
