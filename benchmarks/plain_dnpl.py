"""DNPL's ten folds on Lost as a plain PyTorch script, with a stock DataLoader and a library's Yogi.

python benchmarks/plain_dnpl.py LOST_MAT
"""

import sys

import numpy as np
import torch
from pytorch_optimizer import Yogi
from scipy import io, sparse
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def accuracy(features: torch.Tensor, sets: torch.Tensor, labels: torch.Tensor, test: np.ndarray) -> float:
    train = np.setdiff1d(np.arange(len(features)), test)
    loader = DataLoader(TensorDataset(features[train], sets[train]), batch_size=128, shuffle=True, drop_last=True)
    network = nn.Sequential(
        *(nn.Linear(features.shape[1], 512), nn.BatchNorm1d(512), nn.ELU()),
        *(nn.Linear(512, 256), nn.BatchNorm1d(256), nn.ELU()),
        nn.Linear(256, sets.shape[1]),
    )
    optimizer = Yogi(network.parameters(), lr=1e-3)
    for _ in range(200):
        for rows, candidates in loader:
            loss = -((network(rows).softmax(dim=1) * candidates).sum(dim=1) + 1e-7).log().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return (network.eval()(features[test]).argmax(dim=1) == labels[test]).float().mean().item()


if __name__ == "__main__":
    torch.manual_seed(0)
    file = io.loadmat(sys.argv[1])
    sets, truth = (torch.tensor(sparse.csr_array(file[key]).toarray().T) for key in ("partial_target", "target"))
    data = torch.tensor(file["data"]).float(), sets.float(), truth.argmax(dim=1)
    folds = np.array_split(np.random.default_rng(0).permutation(len(sets)), 10)
    print(f"accuracy {np.mean([accuracy(*data, test) for test in folds]):.4f}")
