"""An experiment file, and the cells of its grid."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from candor.errors import CandorError, refusal, suggest
from candor.options import check_options
from candor.runner.grid.search import Search

_SHIPPED = files("candor.conf") / "experiment"
# Spaces separate overrides only before the next key, and never inside quotes.
_OVERRIDE = re.compile(r"""(?:'[^']*'|"[^"]*"|\([^)]*\)|\s+(?![\s]|[+~]*[\w./@]+=|~)|\S)+""")


def shipped_experiments() -> list[str]:
    return sorted(path.name.removesuffix(".yaml") for path in _SHIPPED.iterdir() if path.name.endswith(".yaml"))


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    title: str = ""
    description: str = ""
    grid: list[str | list[str] | dict[str, Any]] = field(default_factory=lambda: [""])
    search: dict[str, Any] = field(default_factory=dict)
    report: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, name: str | None) -> Self:
        """By path or by shipped name. Without one, the command line's axes are the whole grid."""
        if name is None:
            return cls(name="grid")
        places = (Path(name).expanduser(), _SHIPPED / f"{name}.yaml", Path(f"{name}.yaml"))
        if (path := next((place for place in places if place.is_file()), None)) is None:
            raise CandorError(
                f"There is no experiment {name}. {suggest(name, shipped_experiments())} Or give a YAML file's path."
            )
        try:
            content = yaml.safe_load(path.read_bytes())
        except (OSError, yaml.YAMLError) as error:
            raise CandorError(f"{path} is not valid YAML: {error}") from error
        if not isinstance(content, dict) or not content.get("grid"):
            raise CandorError(f"{path} has no grid. Give it one, such as:\ngrid:\n  - dataset=lost seed=0,1,2")
        if not isinstance(content["grid"], list):
            content["grid"] = [content["grid"]]
        content.setdefault("name", Path(path.name).stem)
        return cls(**check_options(cls.__init__, content, prefix=f"{path.name}: "))

    def cells(self, overrides: Sequence[str], search: Search | None = None) -> Iterator[list[str]]:
        """The overrides of each job. An axis among `overrides` replaces the file's axis of the same key."""
        search = search or Search(**self.search)
        blocks = [_merged(_overrides(block), overrides) for block in self.grid]
        if search.trials and not any(search.draws(override) for block in blocks for override in block):
            raise refusal(
                "`search.trials` has nothing to draw from. Give a setting a range, such as "
                "'method.optimizer.lr=tag(log,interval(1e-4,1e-1))' or 'method.network.dropout=choice(0,0.2)'."
            )
        for block in blocks:
            axes = [_values(override) for override in block if not search.draws(override)]
            trials = search.settings([override for override in block if search.draws(override)])
            yield from ([*cell, *trial] for cell in itertools.product(*axes) for trial in trials)

    def overrides(self, given: Sequence[str]) -> list[str]:
        """The last for each key, of all blocks and then `given`."""
        listed = [*(override for block in self.grid for override in _overrides(block)), *given]
        return list({key_of(override): override for override in listed}.values())


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _overrides(block: str | list[str] | dict[str, Any]) -> list[str]:
    if isinstance(block, dict):
        listed = {key: value if isinstance(value, list) else [value] for key, value in block.items()}
        return [f"{key}={','.join('null' if v is None else str(v) for v in values)}" for key, values in listed.items()]
    return [match.strip() for match in _OVERRIDE.findall(block) if match.strip()] if isinstance(block, str) else block


def _merged(block: Sequence[str], given: Sequence[str]) -> list[Override]:
    """The last for each key, but `~key` stays before a `+key` that puts something else in its place."""
    merged: dict[tuple[str, bool], Override] = {}
    for override in OverridesParser.create().parse_overrides([*block, *given]):
        key = key_of(override.input_line or "")
        if not override.is_add():
            merged.pop((key, not override.is_delete()), None)
        merged[key, override.is_delete()] = override
    return list(merged.values())


def _values(override: Override) -> list[str]:
    if not override.is_sweep_override():
        return [override.input_line or ""]
    if override.key_or_group.startswith("metrics."):
        raise CandorError(f"A metric makes no job of its own, so {override.input_line} is no axis. Name one for each.")
    if not override.is_discrete_sweep():
        raise CandorError(f"{override.input_line} is not a finite axis. List its values, or use range(START, STOP).")
    return [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
