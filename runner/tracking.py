"""What a job and a grid show in Weights & Biases.

PLACE is a fit and its stage, such as `fold_3` or `fit/encoder_convs_1/pretraining`.

- `train/PLACE/loss` and `val/PLACE/NAME` are each curve as it grows, against `epoch/PLACE`.
- `train/loss`, `pretrain/loss` and `val/NAME` are the first fit's curves, against `epoch`. All runs share these keys.
- Whatever a module or a callback logs appears as `train/PLACE/NAME` or `val/PLACE/NAME`, with underscores for slashes.
- `progress` is the share of the job's fits that are done.
- The summary has the final `val/NAME`, `test/NAME`, `test/NAME_std`, `fold_3/test/NAME`, `seconds` and
  `optimized_metric`.
- `tables/folds` has each fold's metrics. Links add the figure `test/reliability`, and forecasts `test/backtest`.
- A grid's summary run has the report's `tables/...` and `figures/...`.
"""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import Any

import pandas
import wandb

from candor.contracts import Epoch
from candor.pipelines.pipeline import Pipeline
from candor.reporting.chart import Chart
from candor.reporting.dashboard import dashboard
from candor.reporting.page import Page
from candor.reporting.records import Record
from candor.reporting.table import Table
from candor.reporting.tasks import TASK_REPORTS
from candor.reporting.terminal import err, warn
from candor.runner.objective import objective_key
from candor.runner.settings import Settings, WandbSettings
from candor.runner.siblings import Siblings
from candor.runner.wandb_runs import Mirror, tracked

_MOST_ROWS = 10_000
_SLOW_UPLOAD = 100_000  # bytes a second
_FOLDERS = re.compile(r"""(?:^|(?<=[=\[,'"]))(?:~\w*|[A-Za-z]:)?[/\\][^=]*[/\\]""")  # also within key=value
_NAMES = {"dataset", "method", "setting", "id", "source", "target", "node", "label", "runner_up", "candidates"}


class Tracker:
    def __init__(self, mirror: Mirror, settings: Settings, fits: Mapping[int, str]) -> None:
        self.mirror, self.settings, self.fits = mirror, settings, fits
        self._epochs: Counter[tuple[int, str]] = Counter()  # those logged, by fit and stage
        self._fits_done = 0
        self._defined: set[str] = set()  # the keys whose step wandb has been told

    def epoch(self, fit: int, epoch: Epoch) -> None:
        if epoch.number > self._epochs[fit, epoch.stage]:
            self._epochs[fit, epoch.stage] = epoch.number
            self.mirror.attempt(lambda run: self._log_epoch(run, fit, epoch))

    def fitted(self, fit: int, curves: Mapping[str, list[dict[str, float]]]) -> None:
        """A fit that was resumed or reused has not reported its epochs."""
        for stage, points in curves.items():
            for number, metrics in enumerate(points, start=1):
                self.epoch(fit, Epoch(stage, number, len(points), metrics))
        self._fits_done += 1
        self.mirror.attempt(lambda run: run.log({"progress": self._fits_done / len(self.fits)}))

    def result(self, record: Record) -> None:
        """Tables and models come last, since wandb refuses them while its server is down."""
        for log in (self._log_metrics, self._log_figures, self._log_tables, self._log_model):
            self.mirror.attempt(lambda run: log(run, record))  # noqa: B023 - it is called at once

    def _log_epoch(self, run: Any, fit: int, epoch: Epoch) -> None:
        """Each stage has keys and a step of its own. The first fit is also logged under keys that all runs share."""
        place = re.sub(r"[^\w/]+", "_", f"{self.fits[fit]}/{epoch.stage}".rstrip("/"))
        point: dict[str, float] = {f"epoch/{place}": epoch.number}
        is_pretraining = epoch.stage.endswith("pretraining")
        for name, value in epoch.metrics.items():
            part, name = ("val", name[4:]) if name.startswith("val_") else ("train", name)
            point[f"{part}/{place}/{name}"] = value
            if fit == 0 and not (is_pretraining and part == "val"):
                point[f"{'pretrain' if is_pretraining else part}/{name}"] = value
        if fit == 0:
            point["epoch"] = sum(count for (index, _), count in self._epochs.items() if index == 0)
        for key in point.keys() - self._defined - {"epoch", f"epoch/{place}"}:
            run.define_metric(key, step_metric=f"epoch/{place}" if f"/{place}/" in key else "epoch")
            self._defined.add(key)
        run.log(point)

    def _log_metrics(self, run: Any, record: Record) -> None:
        summary = {**record.metrics, "seconds": record.seconds}
        for key in record.metrics if len(record.splits) > 1 else ():
            summary |= {f"{self.fits[fold]}/{key}": split.get(key) for fold, split in enumerate(record.splits)}
            summary[f"{key}_std"] = statistics.stdev(values) if len(values := record.values(key)) > 1 else None
        if (figure := record.metrics.get(objective_key(self.settings))) is not None:
            run.log({"optimized_metric": figure})  # a wandb sweep would take the best point of a curve
        run.summary.update({key: value for key, value in summary.items() if value is not None})

    def _log_tables(self, run: Any, record: Record) -> None:
        rows = [[fold + 1, *map(split.get, record.metrics)] for fold, split in enumerate(record.splits)]
        run.log({"tables/folds": wandb.Table(columns=["fold", *record.metrics], data=rows)})
        for name in TASK_REPORTS[record.task].outputs if self.settings.wandb.share_data else ():
            if name in record.files:
                run.log({f"tables/{Path(name).stem}": wandb.Table(**_read_csv(record.folder / name))})

    def _log_figures(self, run: Any, record: Record) -> None:
        for key, chart in TASK_REPORTS[record.task].run_figures(record).items():
            run.log({key: wandb.Image(chart.figure)})

    def _log_model(self, run: Any, record: Record) -> None:
        if self.settings.wandb.log_model:
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", f"{record.dataset}-{record.method}")[:80]
            artifact = wandb.Artifact(f"{name}-{self.settings.key(record.data_hash)}", type="model")
            artifact.add_dir(str(record.folder / "model"))
            run.log_artifact(artifact)
            if not run.offline:  # a run has only seconds to finish, and a large model needs more
                artifact.wait(timeout=10 + artifact.size // _SLOW_UPLOAD)


@contextmanager
def tracked_job(
    settings: Settings, folder: Path, pipeline: Pipeline, siblings: Siblings, *, announce: bool
) -> Iterator[Tracker]:
    config, differences = asdict(settings), siblings.differences
    if pipeline.datamodule.inputs and not settings.wandb.share_data and "candidates" in config["dataset"]:
        config["dataset"]["candidates"] = "(withheld)"  # yes-or-no columns are named after the classes
        config["dataset"] |= {key: "(withheld)" for key in ("classes", "abstain") if config["dataset"].get(key)}
        withheld = ("dataset.candidates=", "dataset.classes=", "dataset.abstain=")
        differences = [override for override in differences if not override.lstrip("+").startswith(withheld)]
    config = _without_folders({key: value for key, value in config.items() if key != "data_dir"})
    setting = _without_folders(", ".join(override.lstrip("+").removeprefix("method.") for override in differences))
    identity = {
        "name": f"{settings.label} · {setting}"[:128] if setting else settings.label,
        "group": f"{settings.dataset['name']}/{settings.method['name']}",
        "job_type": settings.task,
        "config": config | {"setting": setting},
    }
    with tracked(settings.wandb, folder, announce=announce, grid=siblings.folder, **identity) as mirror:
        yield Tracker(mirror, settings, pipeline.fit_names)


def log_summary(page: Page, settings: WandbSettings, folder: Path, *, with_dashboard: bool) -> None:
    """One run that holds a report's tables and figures."""

    def log(run: Any) -> None:
        for chart in page.parts(Chart):
            run.log({f"figures/{chart.name}": wandb.Image(str(folder / "figures" / f"{chart.name}.png"))})
        for table in page.parts(Table):
            header, rows = table.numbers()
            run.log({f"tables/{table.name}": wandb.Table(**_without_folders({"columns": list(header), "data": rows}))})
        for file in ("results.csv", "splits.csv"):
            run.log({f"tables/{Path(file).stem}": wandb.Table(**_without_folders(_read_csv(folder / file)))})
        if with_dashboard and run.offline:
            warn("The dashboard needs a login and the server. Run `wandb login`, then this command again.")
        elif with_dashboard:
            err.print(f"Dashboard: {dashboard(entity=run.entity, project=run.project).save().url}")

    with tracked(settings, folder, announce=False, grid=folder, group="summary", job_type="summary") as mirror:
        mirror.attempt(log)


def _without_folders(value: Any) -> Any:
    """With each full path cut to its file's name, since folders name people, clients and machines."""
    if isinstance(value, dict):
        return {key: _without_folders(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_without_folders, value))
    if not isinstance(value, str):
        return value
    if _FOLDERS.match(value):  # the whole value is a path
        return PurePath(value).name or value
    return _FOLDERS.sub("", value)


def _read_csv(path: Path) -> dict[str, Any]:
    texts = dict.fromkeys(_NAMES, str)  # an id such as 007 is no number
    frame = pandas.read_csv(path, nrows=_MOST_ROWS, dtype=texts, keep_default_na=False, na_values=[""])
    return {"columns": list(frame), "data": frame.astype(object).where(frame.notna(), None).to_numpy().tolist()}
