"""Graph filters and nearest neighbours as pair features. They take matrix products, so millions of pairs are cheap."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit
from torch.nn.functional import embedding_bag

from candor.graphs.graph import Graph
from candor.graphs.products import are_giants, bounded_slices, scaled_columns
from candor.graphs.structure import Structure, structure_of
from candor.runtime.cores import each_block
from candor.runtime.stages import counted

LOW_PASS_WEIGHT = 0.3  # of GF-CF (Shen et al., 2021)
_BANDS = (1 / 32, 1 / 8, 1 / 4, 1 / 2, 1)  # shares of the singular vectors
_EDGE_OF_A_BAND = 0.005  # a sharp edge would split equal singular values by their rounding errors
_POWERS = np.array([1, 2, 4, 8], dtype=np.float32)
_SUMS = 12
_WEIGHTED = [3, 4]  # the sums that are taken again with the edges' weights


class FilterFeatures:
    """Describes pairs of `graph.cover`. Get one with `filter_features_of`.

    `votes` is cheapest for all pairs at once, and `of` for a few at a time.
    """

    def __init__(self, structure: Structure) -> None:
        self.graph, self.structure = structure.graph, structure
        self._degrees = self.graph.degrees.clip(min=1).astype(np.float32)
        self._inverse_degrees = 1 / self._degrees

    def votes(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 2, 14): how much u resembles the neighbours of v, and how much v resembles those of u."""
        pairs, found = self.graph.in_feature_order(pairs), np.zeros((len(pairs), 2, _SUMS + 2), dtype=np.float32)
        self._vote(pairs, found[:, 0])
        self._vote(pairs[:, ::-1], found[:, 1])
        return found

    def of(self, pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """(b, 53): the degrees, the `votes`, GF-CF, RP3β, low-pass filters, and each endpoint's share in those."""
        pairs = self.graph.in_feature_order(pairs)
        degrees = self._degrees[pairs]
        size = np.sqrt(degrees[:, :1] * degrees[:, 1:])
        bands = self.structure.frequencies().at(pairs, self._responses) * size
        gf_cf = votes[:, :, 1] / np.sqrt(degrees[:, ::-1]) + LOW_PASS_WEIGHT * bands[:, [_BANDS.index(1 / 2)]]
        rp3 = votes[:, 0, 7] / np.sqrt(degrees[:, 1])
        roots = np.concatenate([[1, 1, 1], _POWERS, [1], _POWERS, [1, 2]], dtype=np.float32)
        similarities = np.log(votes + np.float32(0.005) ** roots) / roots
        columns = [np.log1p(self.graph.degrees[pairs]), similarities.reshape(len(pairs), 2 * len(roots))]
        columns += [np.arcsinh(20 * np.column_stack([gf_cf, gf_cf.mean(axis=1), rp3, bands]))]
        return np.concatenate([*columns, *self._shares[pairs.T]], axis=1, dtype=np.float32)

    @cached_property
    def _responses(self) -> np.ndarray:
        """(r, 13): each band weighted as paths of one step and of three weight it, and three as paths of two do."""
        values = self.structure.frequencies().values[:, None]
        edges = abs(values[[round(share * len(values)) - 1 for share in _BANDS], 0])
        bands = expit((abs(values) - edges) / _EDGE_OF_A_BAND + 2)
        even = (bands * values**2)[:, ::2] * (self.graph.sides is None)
        return np.hstack([bands * values, bands * values**3, even]).astype(np.float32)

    @cached_property
    def _shares(self) -> np.ndarray:
        """(n, 3): how much of each node lies in three of the bands."""
        return np.log(self.structure.frequencies().of_nodes(abs(self._responses[:, [1, 3, 4]])) + 1e-4)

    def _vote(self, pairs: np.ndarray, found: np.ndarray) -> None:
        """Fill `found` with sums of `_similarities(u, w)` over the neighbours w of v."""
        order, nodes = np.argsort(pairs[:, 0], kind="stable"), self.graph.num_nodes
        starts, start_of = np.unique(pairs[order, 0], return_inverse=True)
        voters = self.structure.neighbourhoods.sampled_neighbours
        counts = np.diff(voters.indptr)

        def block(part: slice) -> None:
            span = slice(*np.searchsorted(start_of, [part.start, part.stop]))
            ends, shared = pairs[order[span], 1], self._first_steps[starts[part]] @ self._second_steps
            numbers = np.arange(1, shared.nnz + 1, dtype=np.int32)
            row_of = sparse.csr_array((numbers, shared.indices, shared.indptr), shape=shared.shape).toarray()
            last = voters[ends]
            places = np.repeat((start_of[span] - part.start) * nodes, counts[ends])
            places += last.indices
            wanted, sums, others = row_of.take(places), shared.data, shared.indices
            if len(wanted) < 2 * shared.nnz:  # then most entries are never read
                entries = wanted[hits := np.flatnonzero(wanted)] - 1
                wanted[hits], sums, others = np.arange(1, len(hits) + 1), sums.take(entries), others.take(entries)
            table = torch.from_numpy(self._similarities(sums, others))
            rows, offsets = torch.from_numpy(wanted), torch.from_numpy(last.indptr[:-1]).int()
            plain = weighted = embedding_bag(rows, table, offsets, mode="sum")
            if self.graph.weights is not None:
                weights = torch.from_numpy(self._weighted_voters[ends].data)
                weighted = embedding_bag(rows, table, offsets, mode="sum", per_sample_weights=weights)
            scales = self._own_scales[pairs[order[span], 0]] * (self._degrees[ends] / counts[ends].clip(min=1))[:, None]
            found[order[span]] = np.hstack([plain.numpy(), weighted.numpy()[:, _WEIGHTED]]) * scales

        reach = self.structure.second_neighbours[starts].clip(max=nodes)
        sizes = nodes + 4 * (reach + np.bincount(start_of, counts[pairs[order, 1]], len(starts)))
        for _ in each_block(block, counted(bounded_slices(sizes), "Comparing neighbours")):
            pass

    def _similarities(self, sums: np.ndarray, others: np.ndarray) -> np.ndarray:
        """A row of zeros, and then a row for each of the `others` w, given `sums` over the neighbours shared with u.

        With c = Σ d_a^(-1/2) over those neighbours a, the columns are 1, c / d_w, c / √d_w and four powers of the
        cosine, still without u's scale. The same follow for c = Σ 1 / d_a, without the first and the third.
        """
        table, others = np.zeros((_SUMS, len(sums) + 1), dtype=np.float32), others.astype(np.intp)
        rows, inverse = table[:, 1:], self._inverse_degrees.take(others)
        rows[0], rows[2] = 1, sums.real * np.sqrt(inverse)
        rows[1], rows[7] = sums.real * inverse, sums.imag * inverse
        for kind, scale, powers in zip((sums.real, sums.imag), self._scales, (rows[3:7], rows[8:]), strict=True):
            powers[0] = kind * scale.take(others)
            for power in range(1, len(_POWERS)):
                np.square(powers[power - 1], out=powers[power])
        return np.ascontiguousarray(table.T)

    @cached_property
    def _own_scales(self) -> np.ndarray:
        """(n, 14): what each of a node's sums has still to be multiplied by."""
        first, second = (scale[:, None] ** _POWERS for scale in self._scales)
        ones = np.ones_like(first)
        scales = np.hstack([ones[:, :3], first, ones[:, :1], second])
        return np.hstack([scales, scales[:, _WEIGHTED]])

    @cached_property
    def _scales(self) -> list[np.ndarray]:
        """For each kind of c, what makes it a cosine."""
        return [(self.graph.adjacency @ self._degrees**-power).clip(min=1e-4) ** -0.5 for power in (0.5, 1)]

    @cached_property
    def _first_steps(self) -> sparse.csr_array:
        """Both kinds of c, as the parts of a complex number, so that one product gives them. Giants are left out."""
        scale = (self._degrees**-0.5 + 1j / self._degrees) * ~are_giants(self.graph)
        steps = scaled_columns(self.graph.adjacency.copy(), scale.astype(np.complex64))
        steps.eliminate_zeros()
        return steps

    @cached_property
    def _second_steps(self) -> sparse.csr_array:
        return self.graph.adjacency.astype(np.complex64)

    @cached_property
    def _weighted_voters(self) -> sparse.csr_array:
        return self.structure.neighbourhoods.sampled_neighbours.multiply(self.graph.weighted_adjacency).tocsr()


def filter_features_of(graph: Graph) -> FilterFeatures:
    return graph.cover.cached(FilterFeatures, lambda _: FilterFeatures(structure_of(graph.cover)))
