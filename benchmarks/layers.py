"""Each part that Candor writes for itself, against the library's, on one thread."""

import warnings
from collections.abc import Callable, Iterator

import pytorch_optimizer
import torch
from torch import Tensor, nn

from candor.datamodules.links.datamodule import PlantedDataModule
from candor.graphs.sparse_matrix import gather
from candor.graphs.tensors import GraphTensors
from candor.lightning_modules.yogi import Yogi
from candor.networks.dropout import Dropout
from candor.networks.mlp import MLP
from candor.runner.machine import reusing_memory
from candor.runtime.threads import limited_threads
from measuring import in_turn, print_table

Work = Callable[[], object]


def both_ways(layer: Callable[[Tensor], Tensor], *shape: int) -> Work:
    rows = torch.randn(shape, requires_grad=True)
    gradient = torch.randn_like(layer(rows))
    return lambda: layer(rows).backward(gradient)


def update(kind: type[torch.optim.Optimizer]) -> Work:
    network = MLP(in_features=108, classes=16)
    for weight in network.parameters():
        weight.grad = torch.randn_like(weight)
    return kind(network.parameters(), lr=1e-3).step


def parts() -> Iterator[tuple[str, Work, Work]]:
    adjacency = GraphTensors.of(PlantedDataModule(nodes=20_000, edges=40_000).graph).mean_adjacency
    stock = torch.sparse_coo_tensor(
        torch.stack(adjacency.places), adjacency.values, check_invariants=True
    ).to_sparse_csr()
    ends, nodes = torch.randint(20_000, (80_000,)), (20_000, 64)
    yield "Yogi", update(Yogi), update(pytorch_optimizer.Yogi)
    yield "dropout", both_ways(Dropout(0.5), *nodes), both_ways(nn.Dropout(0.5), *nodes)
    yield "sparse product", both_ways(adjacency.__matmul__, *nodes), both_ways(stock.matmul, *nodes)
    yield "gather", both_ways(lambda z: gather(z, ends), *nodes), both_ways(lambda z: z[ends], *nodes)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse CSR tensor support")
    with limited_threads(1), reusing_memory():
        times = {name: in_turn({"ours": ours, "stock": stock}, rounds=51) for name, ours, stock in parts()}
    print_table(
        [f"part ({torch.backends.cpu.get_cpu_capability()})", "the library's, times as long"],
        [(name, f"{taken['stock'] / taken['ours']:.1f}") for name, taken in times.items()],
    )
