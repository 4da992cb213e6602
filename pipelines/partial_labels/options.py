"""The options under `resolve`."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from candor.options import Count, Probability, checked

Promise = Annotated[float, Field(gt=0, lt=1)]


@checked
@dataclass(frozen=True, kw_only=True)
class ResolveOptions:
    """conf/dataset/table.yaml explains them."""

    precision: Promise | None = None
    coverage: Promise | None = None
    miss_rate: Annotated[float, Field(ge=0, le=0.5)] | None = None
    batch: Count = 100
    random_share: Probability = 0.2
