"""What a graph's structure says about a pair of nodes, without any learning."""

from dataclasses import dataclass
from functools import cached_property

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
            block.data *= self.graph.has_edges(np.stack([others, block.indices], axis=1))
            block.eliminate_zeros()
            blocks.append(block)
        return blocks[0] if len(blocks) == 1 else sparse.vstack(blocks, format="csr")

    def resource_allocation(self, pairs: np.ndarray) -> np.ndarray:
        """Σ 1 / d_w over the common neighbours w (Zhou, Lü and Zhang, 2009)."""
        return self.common_neighbours(pairs) @ self.inverse_degrees

    def three_step_paths(self, pairs: np.ndarray) -> np.ndarray:
        """Σ 1 / √(d_a d_b) over the paths u-a-b-v (Kovács et al., 2019)."""
        adjacency, degrees = self.graph.adjacency, self.graph.degrees
        step = adjacency @ sparse.diags_array(np.sqrt(self.inverse_degrees, dtype=np.float32))
        reach = np.minimum(adjacency @ degrees, self.graph.num_nodes).astype(np.int64)
        near, far = np.where((reach[pairs[:, 0]] <= reach[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1]).T
        (starts, start_of), paths = np.unique(near, return_inverse=True), np.zeros(len(pairs))
        for part in bounded_slices(reach[starts]):
            rows = np.flatnonzero((start_of >= part.start) & (start_of < part.stop))
            two_steps, last = (step[starts[part]] @ step).sorted_indices(), adjacency[far[rows]].tocoo()
            if last.nnz:
                values = two_steps[start_of[rows][last.row] - part.start, last.col]
                paths[rows] = np.bincount(last.row, weights=values, minlength=len(rows))
        return paths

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


def bounded_slices(sizes: np.ndarray) -> list[slice]:
    """Consecutive slices, each of a bounded total size."""
    totals = np.cumsum(sizes)
    cuts = np.unique(np.searchsorted(totals, np.arange(_ENTRIES_AT_ONCE, sizes.sum(), _ENTRIES_AT_ONCE)))
    return [slice(start, end) for start, end in zip([0, *cuts], [*cuts, len(sizes)], strict=True)]
