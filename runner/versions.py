"""Which code made a record."""

import functools
import hashlib
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from candor import __version__
from candor.reporting.records import Record
from candor.runner.reach import Reach, reach
from candor.runner.settings import targets
from candor.runner.task import TASKS

_LIBRARIES = ("torch", "pytorch-lightning", "torch-geometric", "torchmetrics", "numpy", "scipy", "scikit-learn")


def versions(config: Mapping[str, Any]) -> dict[str, str]:
    """Package versions, and under `code` a hash of the code that this process would run for the job."""
    return {"code": _reach(config, as_imported=True).digest, **_package_versions()}


def is_stale(record: Record) -> bool:
    """Whether its job's code has changed since. If some of that cannot be found, nobody can say so."""
    code = _reach(record.config)
    return code.is_whole and code.digest != record.versions["code"]


def metric_version(node: Mapping[str, Any], *, as_imported: bool = False) -> str:
    """A hash of a user's metric: its code and its options."""
    code = reach(targets(node), as_imported=as_imported)
    return hashlib.sha256(json.dumps([code.digest, node], sort_keys=True).encode()).hexdigest()[:12]


def stale_metrics(record: Record) -> list[str]:
    """The user's metrics whose code has changed since they were measured."""
    return [
        name
        for name, node in (record.config.get("metrics") or {}).items()
        if reach(targets(node)).is_whole and record.versions.get(f"metrics.{name}") not in (None, metric_version(node))
    ]


def _reach(config: Mapping[str, Any], *, as_imported: bool = False) -> Reach:
    pipeline = TASKS[config["dataset"]["task"]]
    given = targets([config.get(group) for group in ("dataset", "method", "callbacks", "resolve", "shortlist")])
    return reach([pipeline, "candor.runner.instantiate.instantiate", *given], as_imported=as_imported)


@functools.cache
def _package_versions() -> dict[str, str]:
    return {"python": platform.python_version(), "candor": __version__} | {name: version(name) for name in _LIBRARIES}
