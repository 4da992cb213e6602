"""The batches that train a ranker."""

from collections.abc import Iterator

import numpy as np
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor

from candor.ranking.rounds import Examples

_NEGATIVES_FOR_A_LINK = 4


class ExampleBatches:
    """Pair features, labels and offsets. Non-links are subsampled, and the offsets undo that."""

    def __init__(self, examples: Examples, *, steps: int, size: int) -> None:
        labels = examples.labels
        share = min(1.0, _NEGATIVES_FOR_A_LINK * labels.sum() / max(1, (~labels).sum()))
        self.columns = [torch.as_tensor(part).float() for part in (examples.features, labels, examples.offsets)]
        self.columns[2] -= np.log(share)
        self.chances = torch.from_numpy(np.where(labels, 1, share).cumsum())
        self.steps, self.size = steps, size

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[list[Tensor]]:
        draws = torch.rand(self.steps, self.size, dtype=torch.float64) * self.chances[-1]
        for rows in torch.searchsorted(self.chances, draws):
            yield [column.index_select(0, rows) for column in self.columns]


class ExamplesDataModule(LightningDataModule):
    def __init__(self, batches: ExampleBatches) -> None:
        super().__init__()
        self.batches = batches

    def train_dataloader(self) -> ExampleBatches:
        return self.batches
