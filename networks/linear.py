"""The linear layer of all our networks."""

from torch import Tensor, nn

from candor.graphs.sparse_matrix import SparseMatrix


class Linear(nn.Linear):
    """`nn.Linear` that also takes sparse rows."""

    def forward(self, rows: Tensor | SparseMatrix) -> Tensor:
        if not isinstance(rows, SparseMatrix):
            return nn.functional.linear(rows, self.weight, self.bias)
        projected = rows @ self.weight.T
        return projected if self.bias is None else projected.add_(self.bias)
