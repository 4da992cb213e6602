"""A generated graph of any size, whose links can be predicted from its structure and its features."""

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.graphs.graph import Graph, key_pairs, pair_keys

_WORDS_PER_NODE = 12
_TOPIC_WORDS = 10
_ON_TOPIC = 0.6


def planted_graph(
    *,
    nodes: int,
    edges: int,
    communities: int,
    features: int,
    mixing: float,
    hubs: int,
    hub_degree: int,
    seed: int,
) -> Graph:
    """A degree-corrected planted partition with a bag of words on each node.

    A share `mixing` of the edges ignores the communities. The first `hubs` nodes each link to `hub_degree`
    random others, on top of `edges`.
    """
    if communities > nodes // 2 or edges > nodes * (nodes // communities - 1) // 4 or (hubs and hub_degree >= nodes):
        raise CandorError(
            f"{nodes} nodes in {communities} communities are too few for {edges} edges or for the hubs. "
            "Raise dataset.nodes, or lower dataset.edges, dataset.communities or dataset.hub_degree."
        )
    rng = np.random.default_rng(seed)
    community = planted_communities(nodes, communities)
    pairs = [_community_edges(community, edges, mixing, rng)]
    for hub in range(hubs):
        others = (hub + 1 + rng.choice(nodes - 1, hub_degree, replace=False)) % nodes
        pairs.append(np.stack([np.full(hub_degree, hub), others], axis=1))
    words = _words(community, features, rng) if features else None
    return Graph.from_pairs(np.concatenate(pairs), num_nodes=nodes, features=words)


def planted_communities(nodes: int, communities: int) -> np.ndarray:
    return np.arange(nodes) * communities // nodes


def _community_edges(community: np.ndarray, count: int, mixing: float, rng: np.random.Generator) -> np.ndarray:
    nodes = len(community)
    # Each node owns a stretch of a line, as long as its popularity; a random point picks a node.
    ends = np.cumsum(rng.lognormal(sigma=0.6, size=nodes))
    bounds = np.concatenate([[0], ends[np.cumsum(np.bincount(community)) - 1]])
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        u = np.searchsorted(ends, rng.uniform(0, ends[-1], count))
        inside = rng.uniform(bounds[community[u]], bounds[community[u] + 1])
        v = np.searchsorted(ends, np.where(rng.random(count) < mixing, rng.uniform(0, ends[-1], count), inside))
        keys = np.union1d(keys, pair_keys(np.stack([u, v], axis=1)[u != v], nodes))
    return key_pairs(rng.permutation(keys)[:count], nodes)


def _words(community: np.ndarray, vocabulary: int, rng: np.random.Generator) -> sparse.csr_array:
    topics = rng.integers(vocabulary, size=(community.max() + 1, _TOPIC_WORDS))
    node = np.repeat(np.arange(len(community)), _WORDS_PER_NODE)
    on_topic = topics[community[node], rng.integers(_TOPIC_WORDS, size=len(node))]
    word = np.where(rng.random(len(node)) < _ON_TOPIC, on_topic, rng.integers(vocabulary, size=len(node)))
    return sparse.csr_array((np.ones(len(node)), (node, word)), shape=(len(community), vocabulary)).sign()
