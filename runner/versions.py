"""Which code made a record."""

import functools
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

_PACKAGES = (
    "candor",
    "torch",
    "pytorch-lightning",
    "torch-geometric",
    "torchmetrics",
    "numpy",
    "scipy",
    "scikit-learn",
)
# The folders whose code decides a job's numbers.
_SOURCES = (
    *("baselines", "datamodules", "evaluation", "graphs", "lightning_modules", "models", "networks", "pipelines"),
    *("readers", "runner"),
)


@functools.cache
def versions() -> dict[str, str]:
    """Package versions, and under `code` a hash of Candor's source, which also tells checkouts apart."""
    root = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for path in [
        root / "contracts.py",
        root / "recipes.py",
        *sorted(p for part in _SOURCES for p in (root / part).rglob("*.py")),
    ]:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    packages = {name: version(name) for name in _PACKAGES}
    return {"code": digest.hexdigest()[:12], "python": platform.python_version(), **packages}
