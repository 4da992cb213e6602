"""The linear layer of all our networks."""

from torch import Tensor, nn

from candor.graphs.sparse_matrix import SparseMatrix


class Linear(nn.Linear):
    """`nn.Linear` that also takes sparse rows."""

    def forward(self, rows: Tensor | SparseMatrix) -> Tensor:
        return linear(rows, self.weight, self.bias)


def linear(rows: Tensor | SparseMatrix, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if isinstance(rows, SparseMatrix):
        projected = rows @ weight.T
        return projected if bias is None else projected.add_(bias)
    return nn.functional.linear(rows, weight, bias)
