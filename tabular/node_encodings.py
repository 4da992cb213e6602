"""From a table of nodes to features, the same way for the fitted nodes and for later ones."""

from dataclasses import dataclass

import numpy as np
from pandas import DataFrame

from candor.tabular.encodings import FeatureEncoding
from candor.tabular.numbers import Decimal


@dataclass(frozen=True, kw_only=True)
class NodeEncoding:
    """From the columns of a node table to features (n, f), the same way for the fitted nodes and for later ones."""

    columns: FeatureEncoding
    centre: np.ndarray  # (f,)
    scale: np.ndarray
    id_column: str | None = None
    side: bool | None = None  # True if the table was about the second side alone, False if about the first

    def __call__(self, frame: DataFrame, *, decimal: Decimal | None = None) -> np.ndarray:
        return (self.columns(frame, decimal=decimal) - self.centre) / self.scale


@dataclass(frozen=True, kw_only=True)
class SideEncodings:
    """A table for each side. The first side's features come first, and each side has zeros for the other's."""

    sides: list[NodeEncoding]
