"""The options under `resolve`."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from candor.labels.aggregation import Aggregator
from candor.labels.aggregation.dawid_skene import DawidSkene
from candor.options import Count, PositiveShare, Probability, checked


@checked
@dataclass(frozen=True, kw_only=True)
class ResolveOptions:
    """conf/dataset/table.yaml explains them."""

    aggregator: Aggregator = field(default_factory=DawidSkene)
    precision: PositiveShare | None = None
    coverage: PositiveShare | None = None
    miss_rate: Annotated[float, Field(ge=0, le=0.5)] | None = None
    batch: Count = 100
    random_share: Probability = 0.2
