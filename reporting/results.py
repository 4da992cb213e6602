"""Groups records into one result for each data set and method, choosing among settings on validation data."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from candor.errors import CandorError, refusal, suggest
from candor.options import Name
from candor.reporting.metric_names import BUILT_IN, is_lower_better
from candor.reporting.records import Record, flatten
from candor.storage.migrations import as_first_released, stable_targets

_NOT_A_SETTING = {"dataset.data_dir", "dataset.download", "dataset.decoder", "dataset.scaling"}
SELECTS = {"links": "select_links_by", "partial_labels": "select_labels_by"}

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The keys under `report` in conf/sweep.yaml."""

    test: Literal["welch", "paired"] = "welch"
    reference: str | list[str] | None = None
    metric: str | list[str] | None = None
    names: dict[Name, Name] = field(default_factory=dict)
    select_labels_by: str = "covering_rate"
    select_links_by: str = "aupr"

    def select_by(self, task: str) -> str:
        return getattr(self, SELECTS[task]).removeprefix("val/")

    def shown(self, name: str) -> str:
        return self.names.get(name, name)

    def table_metric(self, results: Sequence["MethodResult"]) -> str | None:
        """The first of those asked for that the results have."""
        return next((name for name in self._metrics if any(result.test(name) for result in results)), None)

    def check_metrics(self, configs: Sequence[dict[str, Any]]) -> None:
        """Refuse a metric that none of these jobs records."""
        own = list(dict.fromkeys(name for config in configs for name in config.get("metrics") or ()))
        tasks = dict.fromkeys(config["dataset"]["task"] for config in configs)
        asked = [("metric", name, [known for task in tasks for known in BUILT_IN[task]]) for name in self._metrics]
        asked += [(key, self.select_by(task), [*BUILT_IN[task]]) for task, key in SELECTS.items()]
        for key, name, built_in in asked:
            if name not in (known := built_in + own):
                raise CandorError(
                    f"There is no metric {name} for report.{key}. {suggest(name, known)} "
                    f"One of your own is added with '+metrics.NAME={{_target_:mine.NAME}}'."
                )

    @property
    def _metrics(self) -> list[str]:
        listed = [self.metric] if isinstance(self.metric, str) else self.metric or []
        return [name.removeprefix("test/") for name in listed]


class Split(NamedTuple):
    """One fold of one record."""

    record: Record
    fold: int
    setting: str

    def metric(self, key: str) -> float | None:
        return self.record.splits[self.fold].get(key)

    @property
    def notes(self) -> dict[str, Any]:
        return self.record.notes[self.fold]


@dataclass(frozen=True, kw_only=True)
class MethodResult:
    """One method on one data set, over its seeds and folds."""

    task: str
    dataset: str  # as shown, with the options that tell it from another of the same name
    method: str
    chosen: dict[tuple[int, int], Split]  # by seed and fold
    tried: dict[str, list[Split]] = field(repr=False)  # by setting
    stored: tuple[str, str]  # the data set and the method, without display names
    lacks_validation: bool = False  # it is one of several settings, and nothing could choose among them

    def sign(self, metric: str) -> int:
        """1 if higher is better, else -1."""
        return _sign(metric, self.records)

    def by_split(self, key: str) -> dict[tuple[int, int], float]:
        return {at: value for at, split in self.chosen.items() if (value := split.metric(key)) is not None}

    def values(self, key: str) -> list[float]:
        return list(self.by_split(key).values())

    def test(self, metric: str) -> list[float]:
        """That test figure in each split that has it."""
        return self.values(f"test/{metric}")

    def validation(self, metric: str) -> dict[str, list[float]]:
        """For each setting that was tried, that validation figure in each split that has it."""
        return {
            setting: [value for split in splits if (value := split.metric(f"val/{metric}")) is not None]
            for setting, splits in self.tried.items()
        }

    @property
    def probe(self) -> str | None:
        return self.records[0].config.get("probe")

    @property
    def records(self) -> list[Record]:
        return list({split.record.folder: split.record for split in self.chosen.values()}.values())

    @property
    def chances(self) -> list[dict[str, Any]]:
        """What guessing scores in each record, and whether the model is clearly above. Early records do not say."""
        return [record.findings["chance"] for record in self.records if "chance" in record.findings]

    @property
    def times_chosen(self) -> Counter[str]:
        return Counter(split.setting for split in self.chosen.values())


def group(items: Iterable[Item], key: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    """In order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def has_several_splits(results: Iterable[MethodResult]) -> bool:
    return any(len(result.chosen) > 1 for result in results)


def gather_results(records: Sequence[Record], options: ReportOptions) -> list[MethodResult]:
    results = []
    for (name, _), same_name in group(records, lambda record: (record.dataset, record.config.get("probe"))).items():
        for variant, same_data in _by_differences(same_name, lambda key: key.startswith("dataset.")).items():
            for (method, method_variant), runs in _by_method(same_data).items():
                results += _results(runs, (name, variant), (method, method_variant), options)
    for same in group(results, lambda result: (result.dataset, result.method, result.probe)).values():
        if len(same) > 1:
            template = "`report.names` makes two results {method} on {dataset}. Rename one."
            raise refusal(template, method=same[0].method, dataset=same[0].dataset)
    return results


def _results(
    runs: Sequence[Record], dataset: tuple[str, str], method: tuple[str, str], options: ReportOptions
) -> list[MethodResult]:
    """One, unless there are several settings and no validation figure. Each name comes with its variant."""
    metric = options.select_by(runs[0].task)
    tried = {
        setting: [Split(run, fold, setting) for run in same for fold in range(len(run.splits))]
        for setting, same in _by_differences(runs, is_hyper_parameter).items()
    }
    is_measured = all(f"val/{metric}" in run.metrics for run in runs)
    can_choose = len(tried) == 1 or (is_measured and any(run.values(f"val/{metric}") for run in runs))
    rivals = {"": tried} if can_choose else {setting or "default": {setting: tried[setting]} for setting in tried}
    return [
        MethodResult(
            task=runs[0].task,
            dataset=_named(options.shown(dataset[0]), dataset[1]),
            method=_named(options.shown(method[0]), method[1], setting),
            stored=(_named(*dataset), _named(*method, setting)),
            chosen=_choose(among, metric, _sign(metric, runs)),
            tried=among,
            lacks_validation=not can_choose,
        )
        for setting, among in rivals.items()
    ]


def _named(name: str, *variants: str) -> str:
    return f"{name} ({', '.join(filter(None, variants))})" if any(variants) else name


def _sign(metric: str, records: Sequence[Record]) -> int:
    return -1 if any(is_lower_better(metric, record.config.get("metrics")) for record in records) else 1


def _by_method(records: Sequence[Record]) -> dict[tuple[str, str], list[Record]]:
    """Validation cannot choose among shortlists, so each gets a row of its own."""
    return {
        (method, variant): runs
        for method, same in group(records, lambda record: record.method).items()
        for variant, runs in _by_differences(same, lambda key: key.startswith("shortlist.")).items()
    }


def is_hyper_parameter(key: str) -> bool:
    return key.startswith(("method.", "callbacks.")) or key == "calibration"


def _by_differences(records: Sequence[Record], counts: Callable[[str], bool]) -> dict[str, list[Record]]:
    """Group by the config keys that count and that vary, each group named by its values of them."""
    columns, groups = varying(records, counts, absent=...), defaultdict(list)
    for index, record in enumerate(records):
        options = [_describe(key, column[index]) for key, column in columns.items() if column[index] is not ...]
        groups[", ".join(options)].append(record)
    return dict(groups)


def varying(records: Sequence[Record], counts: Callable[[str], bool], absent: Any = None) -> dict[str, list[Any]]:
    """For each config key that counts and that varies, its value in each record."""
    configs = [record.config | {"method": as_first_released(record.config["method"])} for record in records]
    configs = [flatten(stable_targets(config)) for config in configs]
    keys = dict.fromkeys(key for config in configs for key in config if counts(key) and key not in _NOT_A_SETTING)
    return {
        key: [config.get(key, absent) for config in configs]
        for key in keys
        if len({json.dumps(config.get(key)) for config in configs}) > 1
        # A key that merely follows the seed is no setting.
        and any(config.get(key) != record.seed for config, record in zip(configs, records, strict=True))
    }


def _describe(key: str, value: Any) -> str:
    key = key.removeprefix("method.").removeprefix("dataset.")
    if key.endswith("._target_"):
        return f"{key.removesuffix('._target_')}={value.rpartition('.')[2]}"
    return f"{key}={value}"


def _choose(tried: dict[str, list[Split]], metric: str, sign: int) -> dict[tuple[int, int], Split]:
    """Choose within each split: one split's validation rows are another's test rows."""

    def score(split: Split) -> tuple[float, float]:
        figure = -math.inf if (value := split.metric(f"val/{metric}")) is None else sign * value
        return figure, -(split.metric("val/nll") or 0)  # calibrators tie on every ranking metric

    splits = (split for same in tried.values() for split in same)
    rivals = group(splits, lambda split: (split.record.seed, split.fold))
    return {at: same[0] if len(tried) == 1 else max(same, key=score) for at, same in sorted(rivals.items())}
