"""Learn from incomplete supervision, and say how sure you are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from candor.estimators import LinkPredictor, PartialLabelClassifier
    from candor.reporting.sweeps import read_sweep
    from candor.storage import load, save
    from candor.tabular.schema import Schema

__all__ = ["LinkPredictor", "PartialLabelClassifier", "Schema", "load", "read_sweep", "save"]
__version__ = "0.4.0"

# Each is imported on first use, so that `import candor` is instant and loads no torch.
_HOMES = {
    "LinkPredictor": "estimators",
    "PartialLabelClassifier": "estimators",
    "Schema": "tabular.schema",
    "load": "storage",
    "read_sweep": "reporting.sweeps",
    "save": "storage",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'candor' has no attribute {name!r}")
    return getattr(import_module(f"candor.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
