"""GraphSAGE (Hamilton, Ying and Leskovec, 2017), arranged for speed."""

from itertools import pairwise

from torch import Tensor, nn

from candor.datamodules.links.sparse_matrix import SparseMatrix
from candor.lightning_modules.dropout import Dropout
from candor.lightning_modules.linear import Linear


# torch-geometric's SAGEConv computes the same, but it averages the wide, dense features before projecting.
class SageLayer(nn.Module):
    """W h_u + V mean(h_w over the neighbours w of u) + b."""

    def __init__(self, in_features: int, out_features: int) -> None:
        super().__init__()
        self.own = Linear(in_features, out_features)
        self.neighbours = Linear(in_features, out_features, bias=False)

    def forward(self, h: Tensor | SparseMatrix, mean_adjacency: SparseMatrix) -> Tensor:
        return self.own(h) + mean_adjacency @ self.neighbours(h)


class GraphSage(nn.Module):
    def __init__(self, *, in_features: int, width: int, layers: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.convs = nn.ModuleList(SageLayer(*sizes) for sizes in pairwise([in_features] + [width] * layers))
        self.dropout = Dropout(dropout)

    def forward(self, features: Tensor | SparseMatrix, mean_adjacency: SparseMatrix) -> Tensor:
        first, *rest = self.convs
        h = first(features, mean_adjacency)
        for conv in rest:
            h = conv(self.dropout(h.relu()), mean_adjacency)
        return h
