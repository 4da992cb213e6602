"""The random parts of a planted partition: a graph whose links can be predicted from its structure and features."""

import numpy as np
from scipy import sparse

from candor.graphs.graph import key_pairs, pair_keys

_WORDS_PER_NODE = 12
_TOPIC_WORDS = 10
_ON_TOPIC = 0.6


def communities(nodes: int, count: int) -> np.ndarray:
    """(n,): each node's community, in rising order."""
    return np.arange(nodes) * count // nodes


def hub_edges(hub: int, nodes: int, degree: int, rng: np.random.Generator) -> np.ndarray:
    others = (hub + 1 + rng.choice(nodes - 1, degree, replace=False)) % nodes
    return np.stack([np.full(degree, hub), others], axis=1)


def community_edges(community: np.ndarray, count: int, mixing: float, rng: np.random.Generator) -> np.ndarray:
    """(count, 2) distinct edges, of which a share `mixing` ignores the communities."""
    nodes = len(community)
    # Each node owns a stretch of a line, as long as its popularity; a random point picks a node.
    stops = np.cumsum(rng.lognormal(sigma=0.6, size=nodes))
    bounds = np.concatenate([[0], stops[np.cumsum(np.bincount(community)) - 1]])
    keys = np.empty(0, dtype=np.int64)
    while len(keys) < count:
        u = np.searchsorted(stops, rng.uniform(0, stops[-1], count))
        inside = rng.uniform(bounds[community[u]], bounds[community[u] + 1])
        v = np.searchsorted(stops, np.where(rng.random(count) < mixing, rng.uniform(0, stops[-1], count), inside))
        keys = np.union1d(keys, pair_keys(np.stack([u, v], axis=1)[u != v], nodes))
    return key_pairs(rng.permutation(keys)[:count], nodes)


def bags_of_words(community: np.ndarray, vocabulary: int, rng: np.random.Generator) -> sparse.csr_array:
    topics = rng.integers(vocabulary, size=(community.max() + 1, _TOPIC_WORDS))
    node = np.repeat(np.arange(len(community)), _WORDS_PER_NODE)
    on_topic = topics[community[node], rng.integers(_TOPIC_WORDS, size=len(node))]
    word = np.where(rng.random(len(node)) < _ON_TOPIC, on_topic, rng.integers(vocabulary, size=len(node)))
    return sparse.csr_array((np.ones(len(node)), (node, word)), shape=(len(community), vocabulary)).sign()
