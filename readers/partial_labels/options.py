"""What a user can say about a table of partial labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from candor.options import Count, Name
from candor.tabular.columns import as_text
from candor.tabular.data import EmptySets, Layout
from candor.tabular.encoders.columns import EncoderName
from candor.tabular.numbers import Decimal
from candor.tabular.times import GivenOrder
from candor.tabular.tuning import Finetune


@dataclass(kw_only=True, eq=False)
class TableOptions:
    """conf/dataset/table.yaml explains them."""

    candidates: Name | list[Name] | None = None
    id: Name | None = None
    annotator: Name | None = None
    label: Name | None = None
    group: Name | None = None
    by: Name | None = None
    features: Name | list[Name] | None = None
    ignore: str | Sequence[str] = ()
    categorical: str | Sequence[str] = ()
    text: str | Sequence[str] | None = None
    image: str | Sequence[str] | None = None
    encoder: EncoderName = None
    text_prefix: str | None = None
    finetune: Finetune = None
    pixels: bool = False  # the method learns from the pixels of the pictures, and from nothing else
    picture_size: Count | None = None
    decimal: Decimal | None = None
    date_order: GivenOrder | None = None
    empty_sets: EmptySets | None = None
    candidate_separator: str | None = None
    weigh_votes: bool | None = None
    layout: Layout | None = None
    abstain: Any = None  # this and the next take one answer or several, of any type
    classes: Any = None

    def listed(self, option: str) -> list[Any]:
        given = getattr(self, option)
        return [] if given is None else [given] if np.isscalar(given) else list(given)

    def answers(self, option: str) -> list[str]:
        """`abstain` or `classes`, as a file would spell them."""
        return list(dict.fromkeys(filter(None, map(as_text, self.listed(option)))))
