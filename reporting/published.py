"""The papers' own figures."""

import functools
from importlib.resources import files
from typing import Any

import yaml


def published(task: str, method: str, dataset: str, metric: str) -> tuple[float, float] | None:
    """Mean and standard deviation."""
    figure = _data()[task]["figures"].get(method, {}).get(dataset, {}).get(metric)
    return figure and (figure[0], figure[1])


def citation(task: str) -> str:
    return _data()[task]["citation"]


@functools.cache
def _data() -> dict[str, Any]:
    return yaml.safe_load((files("candor.reporting") / "published.yaml").read_text(encoding="utf-8"))
