"""What a graph's structure says about a pair of nodes, without any learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from candor.graphs.graph import Graph

_ENTRIES_AT_ONCE = 4_000_000
_MOST_WALK_DEGREE = 500


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The structure around pairs (b, 2), at a cost that hubs do not blow up."""

    graph: Graph

    def common_neighbours(self, pairs: np.ndarray) -> sparse.csr_array:
        """(b, n), with a one at each node adjacent to both ends."""
        degrees = self.graph.degrees
        small, large = np.where((degrees[pairs[:, 0]] <= degrees[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]).T
        blocks = []
        for part in bounded_slices(degrees[small]):
            block = self.graph.adjacency[small[part]]
            others = np.repeat(large[part], np.diff(block.indptr))
            block.data *= self.graph.undirected.has_edges(np.stack([others, block.indices], axis=1))
            block.eliminate_zeros()
            blocks.append(block)
        return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")

    def resource_allocation(self, pairs: np.ndarray) -> np.ndarray:
        """Σ 1 / d_w over the common neighbours w (Zhou, Lü and Zhang, 2009)."""
        return self.common_neighbours(pairs) @ self.inverse_degrees

    def three_step_paths(self, pairs: np.ndarray, *, weighted: bool = True) -> np.ndarray:
        """Σ 1 / √(d_a d_b) over the paths u-a-b-v (Kovács et al., 2019), or just their number."""
        degrees, scale = self.graph.degrees[pairs], np.sqrt(self.inverse_degrees**weighted, dtype=np.float32)
        paths, hub_first = np.zeros(len(pairs)), np.where(degrees[:, :1] >= degrees[:, 1:], pairs, pairs[:, ::-1])
        for rows, last, sums in self._last_steps(hub_first, scale):
            paths[rows] = np.bincount(last.row, sums * scale[last.col], len(rows))
        return paths

    def resemblance(self, pairs: np.ndarray) -> np.ndarray:
        """(b, 4): how much u resembles the neighbours w of v, which is whether a near twin of u has the link.

        With c common neighbours of u and w: Σ c, then Σ J² and max J of Jaccard's index, and max c / (d_w + 1).
        """
        found, degrees = np.zeros((len(pairs), 4)), self.graph.degrees
        for rows, last, shared in self._last_steps(pairs, np.ones(self.graph.num_nodes, dtype=np.float32)):
            jaccard = shared / (degrees[pairs[rows, 0]][last.row] + degrees[last.col] - shared + 1)
            starts = np.flatnonzero(np.diff(last.row, prepend=-1))
            columns = [np.add.reduceat(its, starts) for its in (shared, jaccard**2)]
            columns += [np.maximum.reduceat(its, starts) for its in (jaccard, shared / (degrees[last.col] + 1))]
            found[rows[last.row[starts]]] = np.stack(columns, axis=1)
        return found

    def _last_steps(self, pairs: np.ndarray, scale: np.ndarray) -> Iterator[tuple[np.ndarray, Any, np.ndarray]]:
        """For some pairs at a time: their numbers, the neighbours b of each v, and Σ scale_a over the paths u-a-b."""
        adjacency, degrees, order = self.graph.adjacency, self.graph.degrees, np.argsort(pairs[:, 0], kind="stable")
        starts, start_of = np.unique(pairs[order, 0], return_inverse=True)
        first = adjacency[starts]
        reach = np.minimum(first @ degrees, self.graph.num_nodes)
        first.data = scale[first.indices]
        for part in bounded_slices(reach + np.bincount(start_of, degrees[pairs[order, 1]], len(starts))):
            its = slice(*np.searchsorted(start_of, [part.start, part.stop]))
            if (last := adjacency[pairs[order[its], 1]].tocoo()).nnz:
                yield order[its], last, entries(first[part] @ adjacency, start_of[its][last.row] - part.start, last.col)

    @cached_property
    def inverse_degrees(self) -> np.ndarray:
        return 1 / np.maximum(self.graph.degrees, 1)

    @cached_property
    def normalised(self) -> sparse.csr_array:
        """Â = D̃^(-1/2) (A + I) D̃^(-1/2)."""
        matrix = self.graph.adjacency + sparse.eye_array(self.graph.num_nodes, format="csr", dtype=np.float32)
        scale = (1 / np.sqrt(self.graph.degrees + 1)).astype(np.float32)
        matrix.data *= np.repeat(scale, np.diff(matrix.indptr)) * scale[matrix.indices]
        return matrix

    @cached_property
    def one_step(self) -> sparse.csr_array:
        """Â without the largest hubs, which would make its square dense and add little to any one walk."""
        degrees = self.graph.degrees
        ordered = np.sort(degrees)
        affordable = np.cumsum(ordered**2) <= 100 * len(self.graph.edges) + 10_000_000
        kept = degrees <= min(ordered[affordable].max(initial=0), _MOST_WALK_DEGREE)
        if kept.all():
            return self.normalised
        mask = sparse.diags_array(kept.astype(np.float32))
        return (mask @ self.normalised @ mask).tocsr()

    @cached_property
    def two_steps(self) -> sparse.csr_array:
        squared = self.one_step @ self.one_step
        return squared.T.tocsr()  # symmetric; transposing is the fastest way to sort its rows

    def walks(self, pairs: np.ndarray, steps: int) -> np.ndarray:
        """(Â^steps)_uv for 2, 3 or 4 steps."""
        left, right = (self.one_step if length == 1 else self.two_steps for length in (steps // 2, steps - steps // 2))
        return row_products(left, right, pairs)


def row_products(left: sparse.csr_array, right: sparse.csr_array, pairs: np.ndarray) -> np.ndarray:
    """(left rightᵀ)_uv for each pair, without forming the product."""
    u, v = pairs.T
    sizes = np.diff(left.indptr)[u] + np.diff(right.indptr)[v]
    ones = np.ones(left.shape[1], dtype=np.float32)
    return np.concatenate([left[u[part]].multiply(right[v[part]]) @ ones for part in bounded_slices(sizes)])


def entries(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Searching a matrix needs its rows sorted, which costs more than to spell out a small one."""
    is_small = matrix.shape[0] * matrix.shape[1] <= 20 * max(matrix.nnz, len(rows))
    return (matrix.toarray() if is_small else matrix.tocsc())[rows, columns]


def bounded_slices(sizes: np.ndarray) -> list[slice]:
    """Consecutive slices, each of a bounded total size."""
    totals = np.cumsum(sizes)
    cuts = np.unique(np.searchsorted(totals, np.arange(_ENTRIES_AT_ONCE, sizes.sum(), _ENTRIES_AT_ONCE)))
    return [slice(start, end) for start, end in zip([0, *cuts], [*cuts, len(sizes)], strict=True)]
