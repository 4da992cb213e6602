"""Simple graphs, and pairs of their nodes."""

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from candor.errors import CandorError
from candor.graphs.cache import Cache, Value
from candor.graphs.history import History

__all__ = ["Graph", "LabelledPairs"]


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureBasis:
    """The fitted IDF and topic directions of the node features. A part that is None is fitted on first use."""

    idf: np.ndarray | None = None  # (f,)
    directions: np.ndarray | None = None  # (f, r), from TF-IDF rows to latent topics
    topics: np.ndarray | None = None  # (n, r); format 1 gave the fitted nodes topics that `directions` only nearly give


@dataclass(frozen=True, kw_only=True, eq=False)
class Graph:
    """A graph without loops or repeated edges. Build one with `from_pairs`.

    `adjacency` and `degrees` never have a direction; `arcs` has.

    Args:
        num_nodes: n. Nodes are numbered from 0.
        edges: (m, 2), each once and sorted; without a direction, as u < v.
        features: (n, f) float32.
        node_ids: The data's own name for each node.
        aliases: A second name for each, where a file gives both ids and names.
        loose_ids: True if an id may be spelled with other letter case, spacing or leading zeros.
        sides: (n,) bool, each node's type in a bipartite graph. One id may then name a node of each type.
        kinds: What the data calls the two node types.
        sides_follow_edges: True if the node types were inferred from the edges alone.
        basis: Set by a model, to transform the features as its fit did.
        directed: Whether (u, v) and (v, u) are two pairs. Such a graph has no node types.
        history: The timestamped events behind the edges of an event log. Set it with `with_history`.
        weights: (m,) float32, the strength of each of the `edges`: positive, and about 1 for a typical one. None if
            all are alike. Every variant keeps them, and an edge that is added without one gets 1.
    """

    num_nodes: int
    edges: np.ndarray
    features: sparse.csr_array | None = None
    node_ids: list[str] | None = None
    aliases: list[str] | None = None
    loose_ids: bool = False
    sides: np.ndarray | None = None
    kinds: list[str] | None = None
    sides_follow_edges: bool = False
    basis: FeatureBasis | None = None
    directed: bool = False
    history: History | None = None
    weights: np.ndarray | None = None

    @classmethod
    def from_pairs(cls, pairs: Any, *, num_nodes: int, features: Any = None, **fields: Any) -> Self:
        """Build a graph, without the duplicates and self-loops among its pairs.

        Args:
            pairs: (m, 2) node numbers, in any order.
            num_nodes: n.
            features: (n, f), dense or sparse. A DataFrame is matched by its index, to `node_ids` or to the numbers.
            fields: `node_ids`, `sides` and `directed`.
        """
        pairs = _as_pairs(pairs)
        features = _in_node_order(features, "features", fields.get("node_ids"))
        if fields.get("sides") is not None:
            fields["sides"] = np.asarray(_in_node_order(fields["sides"], "sides", fields.get("node_ids")))
        if len(pairs) and not 0 <= pairs.min() <= pairs.max() < num_nodes:
            raise CandorError(f"Number the nodes from 0 to {num_nodes - 1}; found {pairs.min()} to {pairs.max()}.")
        if features is not None:
            features = sparse.csr_array(features, dtype=np.float32, copy=True)
            features.sum_duplicates()
            features.eliminate_zeros()
            if features.shape[0] != num_nodes or not np.isfinite(features.data).all():
                raise CandorError(f"Give one row of finite features for each of the {num_nodes} nodes.")
        keys = distinct(pair_keys(pairs, num_nodes, fields.get("directed", False))[pairs[:, 0] != pairs[:, 1]])
        return cls(num_nodes=int(num_nodes), edges=key_pairs(keys, num_nodes), features=features, **fields)

    @cached_property
    def cache(self) -> Cache:
        """Shared with every `variant`, so that a fit on many variants holds the large results of only the latest."""
        return Cache()

    def cached(self, kind: Hashable, build: Callable[[Self], Value], *, key: Any = (), keep: int = 1) -> Value:
        """`build(graph)`, kept until this graph is freed or `keep` other variants have asked for that `kind`."""
        # The result holds a stand-in with the same attributes. Holding the graph itself would keep both alive.
        stand_in = object.__new__(type(self))
        object.__setattr__(stand_in, "__dict__", vars(self))
        return self.cache.get(kind, self, lambda: build(stand_in), key=key, keep=keep)

    def variant(self, **changes: Any) -> Self:
        """Like `dataclasses.replace`, but with the same `cache`. The features must stay the same."""
        if self.weights is not None and "edges" in changes and "weights" not in changes:
            changes["weights"] = self.weights_at(changes["edges"])
        graph = replace(self, **changes)
        vars(graph)["cache"] = self.cache
        return graph

    def with_edges(self, pairs: np.ndarray) -> Self:
        """The same nodes with other edges, which must be distinct."""
        return self.variant(edges=key_pairs(np.sort(self.keys_of(pairs)), self.num_nodes))

    def with_history(self, history: History) -> Self:
        """The same nodes, with an edge for each pair that has an event."""
        return self.variant(history=history, edges=key_pairs(distinct(self.keys_of(history.pairs)), self.num_nodes))

    def with_basis(self, basis: FeatureBasis | None) -> Self:
        """The same graph, with its features transformed by that `basis`."""
        _ = self.adjacency, self.degrees, self.cache  # so that every such copy shares them
        twin = copy.copy(self)
        vars(twin)["basis"] = basis
        return twin

    def without(self, edge_numbers: np.ndarray) -> Self:
        weights = None if self.weights is None else np.delete(self.weights, edge_numbers)
        return self.variant(edges=np.delete(self.edges, edge_numbers, axis=0), weights=weights)

    def without_links(self, pairs: np.ndarray) -> Self:
        """Without those `pairs` that are edges. An event log stays whole, since its backtests need its true past."""
        if self.history is not None or not len(pairs):
            return self
        return self.without(np.flatnonzero(holds(np.sort(self.keys_of(pairs)), self.keys)))

    def plus(self, pairs: np.ndarray) -> Self:
        """With further edges (k, 2), which may repeat."""
        keys = distinct(np.append(self.keys, self.keys_of(pairs[pairs[:, 0] != pairs[:, 1]])))
        return self.variant(edges=key_pairs(keys, self.num_nodes))

    def weights_at(self, pairs: np.ndarray) -> np.ndarray:
        """(k,) float32. A pair that is no edge, or has no weight, gets 1."""
        if self.weights is None or not len(self.edges):
            return np.ones(len(pairs), dtype=np.float32)
        keys = self.keys_of(pairs)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.weights[places], np.float32(1))

    def weighted_like(self, whole: "Graph") -> Self:
        """With the weights that its edges have in `whole`. Held-out edges get theirs back this way."""
        return self if whole.weights is None else self.variant(weights=whole.weights_at(self.edges))

    def could_link(self, u: np.ndarray, v: np.ndarray | int) -> np.ndarray:
        """Whether a link can be proposed: between two present nodes, and of different types if they have any."""
        possible = u != v if self.sides is None else self.sides[u] != self.sides[v]
        return possible if self.history is None else possible & self.is_present[u] & self.is_present[v]

    @cached_property
    def is_present(self) -> np.ndarray:
        """(n,) bool. In an event log, a node is absent until its first event."""
        if self.history is None:
            return np.ones(self.num_nodes, dtype=bool)
        return np.bincount(self.history.pairs.ravel(), minlength=self.num_nodes) > 0

    def first_side_first(self, pairs: np.ndarray) -> np.ndarray:
        """The pairs with the endpoint of the first node type first."""
        return pairs if self.sides is None else np.where(self.sides[pairs[:, :1]], pairs[:, ::-1], pairs)

    def lower_degree_first(self, pairs: np.ndarray) -> np.ndarray:
        """The pairs in an order that does not depend on how they were given. Ties go by node number."""
        return np.take_along_axis(pairs, (self.degrees[pairs] * self.num_nodes + pairs).argsort(axis=1), axis=1)

    def in_feature_order(self, pairs: np.ndarray) -> np.ndarray:
        """The pairs with their endpoints ordered by type, if the data names the types, and else by degree."""
        if self.sides is None or self.sides_follow_edges:
            return self.lower_degree_first(pairs)
        return self.first_side_first(np.sort(pairs, axis=1))

    @property
    def feature_width(self) -> int:
        """The width of a network's input. Without features, nodes are one-hot encoded."""
        return self.num_nodes if self.features is None else self.features.shape[1]

    @cached_property
    def ids(self) -> np.ndarray:
        return np.array(self.node_ids or list(map(str, range(self.num_nodes))), dtype=object)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.ids)}

    @cached_property
    def keys(self) -> np.ndarray:
        return self.keys_of(self.edges)

    def keys_of(self, pairs: np.ndarray) -> np.ndarray:
        return pair_keys(pairs, self.num_nodes, self.directed)

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(n, n), symmetric, of ones."""
        if self.directed:
            return self.undirected.adjacency
        # Lower triangle first: each row's columns then arrive in order and need no sorting.
        rows, columns = np.concatenate([self.edges[:, ::-1], self.edges]).T.astype(np.int32)
        return sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(self.num_nodes,) * 2)

    @cached_property
    def weighted_adjacency(self) -> sparse.csr_array:
        """`adjacency` with the `weights` in place of its ones."""
        if self.weights is None:
            return self.adjacency
        if self.directed:
            return self.undirected.weighted_adjacency
        rows, columns = np.concatenate([self.edges[:, ::-1], self.edges]).T.astype(np.int32)
        return sparse.csr_array((np.tile(self.weights, 2), (rows, columns)), shape=(self.num_nodes,) * 2)

    @cached_property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.undirected.edges.ravel(), minlength=self.num_nodes)

    def has_edges(self, pairs: np.ndarray) -> np.ndarray:
        return self._is_key[self.keys_of(pairs)] if self.is_dense else holds(self.keys, self.keys_of(pairs))

    @property
    def is_sparse(self) -> bool:
        """Whether a node that has neighbours has fewer than ten on average."""
        return bool(self.degrees.sum() < 10 * np.count_nonzero(self.degrees))

    @property
    def is_dense(self) -> bool:
        """Whether a table of all pairs is hardly larger than the list of edges."""
        return self.num_nodes**2 <= 32 * len(self.edges)

    @cached_property
    def _is_key(self) -> np.ndarray:
        table = np.zeros(self.num_nodes**2, dtype=bool)
        table[self.keys] = True
        return table

    @cached_property
    def arcs(self) -> sparse.csr_array:
        """(n, n), with a one from each source to its target. Without a direction it is `adjacency`."""
        if not self.directed:
            return self.adjacency
        ones = np.ones(len(self.edges), np.float32)
        return sparse.csr_array((ones, tuple(self.edges.T.astype(np.int32))), shape=(self.num_nodes,) * 2)

    @property
    def undirected(self) -> "Graph":
        return self._undirected if self.directed else self

    @property
    def cover(self) -> "Graph":
        """A directed graph as a bipartite one, where source u is node u and target v is node v + n; else itself."""
        return self._cover if self.directed else self

    def in_cover(self, pairs: np.ndarray) -> np.ndarray:
        """The pairs in the node numbers of `cover`."""
        return pairs + np.array([0, self.num_nodes]) if self.directed else pairs

    @cached_property
    def _undirected(self) -> "Graph":
        edges = key_pairs(distinct(pair_keys(self.edges, self.num_nodes)), self.num_nodes)
        weights = None
        if self.weights is not None:  # of two opposite edges, the stronger counts
            both_ways = [self.weights_at(pairs) * self.has_edges(pairs) for pairs in (edges, edges[:, ::-1])]
            weights = np.maximum(*both_ways)
        return self.variant(edges=edges, directed=False, weights=weights)

    @cached_property
    def _cover(self) -> "Graph":
        sides = np.repeat([False, True], self.num_nodes)
        cover = Graph(num_nodes=2 * self.num_nodes, edges=self.in_cover(self.edges), sides=sides, weights=self.weights)
        vars(cover)["cache"] = self.cache
        return cover


@dataclass(frozen=True)
class LabelledPairs:
    """Held-out links, and pairs that stand for the non-links.

    Args:
        positives: (p, 2) node numbers.
        negatives: (q, 2).
    """

    positives: np.ndarray
    negatives: np.ndarray

    @property
    def pairs(self) -> np.ndarray:
        return np.concatenate([self.positives, self.negatives])

    @property
    def labels(self) -> np.ndarray:
        return np.repeat([1, 0], [len(self.positives), len(self.negatives)])


@dataclass(frozen=True, kw_only=True)
class EdgeSplit:
    train: Graph  # all that a model sees, at validation and test time too
    validation: LabelledPairs
    test: LabelledPairs
    hard_negatives: np.ndarray | None = None  # (p, h, 2): each test edge's own


def _as_pairs(pairs: Any) -> np.ndarray:
    given = np.asarray(pairs)
    if given.size and (given.ndim != 2 or given.shape[1] != 2):
        raise CandorError(
            f"Give the pairs in the shape (m, 2), not {given.shape}. Transpose an edge_index, as in edge_index.T. "
            "Of weighted edges, give the first two columns of the rows that are links."
        )
    if given.dtype.kind == "f" and not (given == given.round()).all():
        raise CandorError("Give the pairs as whole node numbers, without missing values.")
    return given.astype(np.int64, copy=False).reshape(-1, 2)


def _in_node_order(table: Any, name: str, node_ids: Any) -> Any:
    """Order a pandas object by its index, of node ids or numbers. Anything else stays as it is."""
    if not hasattr(table, "reindex") or (table.index.name is None and list(table.index) == list(range(len(table)))):
        return table  # pandas' default index says nothing
    places = {str(label): place for place, label in enumerate(table.index)}
    for nodes in (() if node_ids is None else node_ids, range(len(table))):
        if len(labels := list(map(str, nodes))) and len(places) == len(table) and places.keys() >= set(labels):
            return table.iloc[[places[label] for label in labels]]
    if node_ids is None:  # then the index names nothing that the graph knows
        return table
    raise CandorError(f"The index of the {name} should name each of node_ids once. Correct it, or give an array.")


def pair_keys(pairs: np.ndarray, num_nodes: int, directed: bool = False) -> np.ndarray:
    """One integer for each pair, which is the same both ways unless it is `directed`."""
    u, v = pairs.astype(np.int64, copy=False).T
    return u * num_nodes + v if directed else np.minimum(u, v) * num_nodes + np.maximum(u, v)


def key_pairs(keys: np.ndarray, num_nodes: int) -> np.ndarray:
    return np.stack(np.divmod(keys, num_nodes), axis=1)


def distinct(keys: np.ndarray, *, is_sorted: bool = False) -> np.ndarray:
    """`np.unique` by sorting. From NumPy 2.3 on it hashes integers, which is many times slower on millions."""
    keys, is_new = keys if is_sorted else np.sort(keys), np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=is_new[1:])
    return keys[is_new]


def holds(sorted_keys: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`np.isin(keys, sorted_keys)` by binary search."""
    if not len(sorted_keys):
        return np.zeros(len(keys), dtype=bool)
    if sorted_keys[-1] - sorted_keys[0] < min(300 * keys.size, 2**28):  # then a table of all keys is quicker still
        return np.isin(keys, sorted_keys, kind="table")
    # Among millions, keys in order are found ten times as fast.
    order, held = keys.argsort(axis=None), np.empty(keys.shape, dtype=bool)
    in_order = keys.take(order)
    held.put(order, sorted_keys.take(np.searchsorted(sorted_keys, in_order), mode="clip") == in_order)
    return held
