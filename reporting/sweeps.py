"""A sweep's folder: which jobs belong to it, and their results as a DataFrame."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from candor.errors import CandorError, CandorWarning, refusal
from candor.reporting.records import RESULT, DamagedRecordError, Record, flatten
from candor.reporting.results import SELECTS, ReportOptions, gather_results, group, varying
from candor.reporting.spelling import python_errors
from candor.reporting.terminal import warn
from candor.runtime.files import write_json
from candor.runtime.ownership import STAGING, Outputs

if TYPE_CHECKING:
    import pandas

_OPTIONS = ("dataset.", "method.", "callbacks.", "shortlist.", "resolve.", "calibration", "probe")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """`sweep.json`: which of a folder's jobs belong to the grid that was last run there."""

    title: str
    description: str = ""
    jobs: list[str]  # folders, relative to the sweep's
    missing: dict[str, str] = field(default_factory=dict)  # the task of each data set that could not be had

    def write(self, folder: Path) -> None:
        with Outputs(folder, "manifest", tell=warn).replacing() as staging:
            write_json(staging / "sweep.json", asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Without a readable manifest, as after `train.py -m`, every record below the folder counts."""
        try:
            return cls(**json.loads((folder / "sweep.json").read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            jobs = sorted(path.parent.relative_to(folder).as_posix() for path in folder.rglob(RESULT))
            return cls(title=folder.name, jobs=[job for job in jobs if STAGING not in job])

    def records(self, folder: Path) -> tuple[list[Record], list[str]]:
        """The finished jobs, and a message for each way in which the others are lacking."""
        records, lacking = [], []
        for job in (job for job in self.jobs if (folder / job / RESULT).exists()):
            try:
                records.append(Record.read_whole(folder / job))
            except DamagedRecordError as error:
                lacking.append(str(error))
        if not records:
            template = "{folder} holds no finished job to report on. Run the grid first, or set `hydra.sweep.dir`."
            raise refusal(template, python="{folder} holds no finished job.", folder=folder)
        if self.missing:
            lacking.append(f"Left out, because the data could not be had: {', '.join(self.missing)}.")
        if unfinished := len(self.jobs) - len(records):
            lacking.append(f"{unfinished} of {len(self.jobs)} jobs failed or have not finished.")
        return records, lacking


def read_sweep(folder: str | Path, *, select_by: str | None = None) -> "pandas.DataFrame":
    """Read a sweep's results, with one row for each fold of each finished job. It warns of unfinished jobs.

    Args:
        folder: The output folder of `sweep.py`, of `train.py -m` or of a single job, from any release.
        select_by: The validation metric that chooses among settings. By default, `covering_rate` or `aupr`.

    Returns:
        The columns `dataset`, `method`, `seed` and `fold` (from 0); one for each option that varies among a method's
        jobs on a data set, such as `method.optimizer.lr`; `chosen`, which is true where the setting won its split;
        every metric, such as `test/accuracy`; and the job's `seconds` and `folder`.
    """
    import pandas

    folder = Path(folder).expanduser()
    with python_errors():
        records, lacking = Manifest.read(folder).records(folder)
    for message in lacking:
        warnings.warn(message, CandorWarning, stacklevel=2)
    metrics = list(dict.fromkeys(key for record in records for key in record.metrics))
    if select_by and f"val/{select_by.removeprefix('val/')}" not in metrics:
        raise CandorError(f"No job in {folder} has a validation figure named {select_by}.")
    selecting: dict[str, Any] = dict.fromkeys(SELECTS.values(), select_by) if select_by else {}
    results = gather_results(records, ReportOptions(**selecting))
    chosen = {(split.record.folder, split.fold) for result in results for split in result.chosen.values()}
    rows = [
        {"dataset": record.dataset, "method": record.method, "seed": record.seed, "fold": fold, **options}
        | {"chosen": (record.folder, fold) in chosen, **{key: split.get(key) for key in metrics}}
        | {"seconds": record.seconds, "folder": str(record.folder)}
        for record, options in zip(records, _varying_options(records), strict=True)
        for fold, split in enumerate(record.splits)
    ]
    return pandas.DataFrame(rows).astype(dict.fromkeys(metrics, float))


def _varying_options(records: Sequence[Record]) -> list[dict[str, Any]]:
    """Each record's value of those options. A list becomes text, so that pandas can group by it."""
    rivals = group(records, lambda record: (record.dataset, record.method)).values()
    keys = dict.fromkeys(key for same in rivals for key in varying(same, lambda key: key.startswith(_OPTIONS)))
    options = [{key: config.get(key) for key in keys} for config in (flatten(record.config) for record in records)]
    return [{key: str(value) if isinstance(value, list) else value for key, value in row.items()} for row in options]
