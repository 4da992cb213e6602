"""Groups records into one result for each data set and method, choosing among settings on validation data."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from candor.errors import CandorError
from candor.moves import stable_targets
from candor.reporting.records import Record, flatten

LOWER_IS_BETTER = {"partial_risk", "cc_risk", "ece", "brier", "nll"}
_NOT_A_SETTING = {"dataset.data_dir", "dataset.download", "dataset.decoder", "dataset.scaling"}

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    """The keys under `report` in conf/sweep.yaml."""

    test: Literal["welch", "paired"] = "welch"
    reference: str | list[str] | None = None
    select_labels_by: Literal["covering_rate", "approximated_accuracy", "cc_risk", "accuracy"] = "covering_rate"
    select_links_by: Literal["aupr", "auroc", "ece", "brier", "nll", "hits_at_100", "mrr"] = "aupr"

    def select_by(self, task: str) -> str:
        return {"links": self.select_links_by, "partial_labels": self.select_labels_by}[task]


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
class Result:
    task: str
    dataset: str  # with the options that tell it from another of the same name
    method: str
    chosen: dict[tuple[int, int], Split]  # by seed and fold
    tried: dict[str, list[Split]] = field(repr=False)  # by setting

    def by_split(self, key: str) -> dict[tuple[int, int], float]:
        return {at: value for at, split in self.chosen.items() if (value := split.metric(key)) is not None}

    def values(self, key: str) -> list[float]:
        return list(self.by_split(key).values())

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


def gather_results(records: Sequence[Record], options: ReportOptions) -> list[Result]:
    results = []
    for name, same_name in group(records, lambda record: record.dataset).items():
        for variant, same_data in _by_differences(same_name, lambda key: key.startswith("dataset.")).items():
            for method, runs in _by_method(same_data).items():
                tried = {
                    setting: [Split(run, fold, setting) for run in same for fold in range(len(run.splits))]
                    for setting, same in _by_differences(runs, _is_hyper_parameter).items()
                }
                dataset, task = f"{name} ({variant})" if variant else name, runs[0].task
                chosen = _choose(tried, options.select_by(task))
                results.append(Result(task=task, dataset=dataset, method=method, chosen=chosen, tried=tried))
    return results


def _by_method(records: Sequence[Record]) -> dict[str, list[Record]]:
    """Validation cannot choose among shortlists, so each gets a row of its own."""
    return {
        f"{method} ({variant})" if variant else method: runs
        for method, same in group(records, lambda record: record.method).items()
        for variant, runs in _by_differences(same, lambda key: key.startswith("shortlist.")).items()
    }


def _is_hyper_parameter(key: str) -> bool:
    return key.startswith(("method.", "callbacks.")) or key == "calibration"


def _by_differences(records: Sequence[Record], counts: Callable[[str], bool]) -> dict[str, list[Record]]:
    """Group by the config keys that count and that vary, each group named by its values of them."""
    configs = {
        record.folder: {
            key: value
            for key, value in flatten(stable_targets(record.config)).items()
            if counts(key) and key not in _NOT_A_SETTING
        }
        for record in records
    }
    keys = dict.fromkeys(key for config in configs.values() for key in config)
    varying = [key for key in keys if len({json.dumps(config.get(key)) for config in configs.values()}) > 1]
    # A key that merely follows the seed is no setting.
    varying = [key for key in varying if any(configs[record.folder].get(key) != record.seed for record in records)]

    def name(record: Record) -> str:
        config = configs[record.folder]
        return ", ".join(_describe(key, config[key]) for key in varying if key in config)

    return group(records, name)


def _describe(key: str, value: Any) -> str:
    key = key.removeprefix("method.").removeprefix("dataset.")
    if key.endswith("._target_"):
        return f"{key.removesuffix('._target_')}={value.rpartition('.')[2]}"
    return f"{key}={value}"


def _choose(tried: dict[str, list[Split]], metric: str) -> dict[tuple[int, int], Split]:
    """Choose within each split: one split's validation rows are another's test rows."""
    sign = -1 if metric in LOWER_IS_BETTER else 1

    def score(split: Split) -> tuple[float, float]:
        if (value := split.metric(f"val/{metric}")) is None:
            raise CandorError(
                f"{split.record.method} ran on {split.record.dataset} with several settings, but without the "
                f"val/{metric} needed to choose one. Run it with dataset.validation_share=0.1."
            )
        return sign * value, -(split.metric("val/nll") or 0)  # calibrators tie on every ranking metric

    splits = (split for same in tried.values() for split in same)
    rivals = group(splits, lambda split: (split.record.seed, split.fold))
    return {at: same[0] if len(tried) == 1 else max(same, key=score) for at, same in sorted(rivals.items())}
