"""The rows that the user is asked to verify next: to_check.csv and review.html."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from candor.contracts import derive_seed
from candor.labels.noise import has_single_labels
from candor.labels.options import ResolveOptions
from candor.labels.resolution import Resolution
from candor.pipelines.pipeline import Result
from candor.readers.fingerprint import fingerprint
from candor.readers.partial_labels.checked_rows import heading
from candor.readers.partial_labels.checks import DOUBTFUL, RANDOM
from candor.readers.partial_labels.other_answers import other_answers
from candor.readers.partial_labels.row_keys import row_keys
from candor.reporting.label_statements import NextBatch
from candor.reporting.review import review_page
from candor.reporting.shown import shown_row
from candor.tabular.columns import as_text
from candor.tabular.data import UNKNOWN, LabelData

_FORM = "to_check.csv"
_HASHED_ROWS = 1000


@dataclass(frozen=True)
class Batch:
    rows: np.ndarray  # to verify next
    earlier: np.ndarray  # the rows that have an answer
    chosen: np.ndarray  # (n,) bool: picked for doubt, and so no part of the random sample

    @property
    def with_earlier(self) -> np.ndarray:
        return np.concatenate([self.rows, self.earlier])


def add_rows_to_check(
    result: Result,
    data: LabelData,
    resolution: Resolution,
    options: ResolveOptions,
    *,
    seed: int,
    page_name: str | None,
) -> None:
    """Unless the true labels in the table already serve every purpose. Without a `page_name` there is no page."""
    could_promise_more = (options.precision or options.coverage) and not data.random_sample.all()
    if data.checks is None and resolution.calibrated and not could_promise_more:
        return
    all_random = not resolution.calibrated or not data.random_sample.any()
    batch = _next_batch(data, resolution, options, seed=seed, all_random=all_random)
    if not len(batch.rows):
        return
    form, random = _form(data, batch, resolution.probabilities), int((~batch.chosen[batch.rows]).sum())
    result.add_table(_FORM, form)
    result.table_rows[_FORM] = data.kept[batch.with_earlier]
    result.findings["to_check"] = NextBatch(file=_FORM, rows=len(batch.rows), random=random)
    if page_name is not None:
        result.pages["review.html"] = review_page(
            form,
            [_shown(data, row) for row in batch.rows],
            places=batch.with_earlier.tolist(),
            classes=data.classes,
            other_answers=list(other_answers(data.classes).values()),
            name=page_name,
            table_hash=_table_hash(data),
        )


def shuffled(rows: int, seed: int) -> np.ndarray:
    """The order of the random checks. It is not the folds' shuffle, whose first rows all lie in one fold."""
    return np.random.default_rng(derive_seed(seed, 2**31)).permutation(rows)


def _next_batch(
    data: LabelData, resolution: Resolution, options: ResolveOptions, *, seed: int, all_random: bool
) -> Batch:
    """The random rows go on down one shuffle of all rows, and the rest are those that the model is least sure of.

    A doubtful row that the shuffle reaches joins the random sample, which would otherwise hold only easy rows.
    The random rows stay shuffled, so that whoever stops halfway has still checked a random sample. Where each row has
    one label, the likely errors come first.
    """
    count, answered = len(data.rows), data.answers != UNKNOWN
    chosen = np.zeros(count, dtype=bool) if data.checks is None else data.checks.chosen.copy()
    doubt, wanted = 1 - resolution.probabilities.max(axis=1), round(options.batch * options.random_share)
    if is_single := data.votes is None and has_single_labels(data.rows.candidates):
        doubt = np.maximum(doubt, resolution.suspicion)
    if all_random:
        errors = int(np.count_nonzero(~answered & (resolution.suspicion > 0.5))) if is_single else 0
        wanted = max(wanted, options.batch - errors)
    shuffle = shuffled(count, seed)
    reached = shuffle[: np.searchsorted(np.cumsum(~answered[shuffle]), wanted, side="right")]
    chosen[reached], random = False, reached[~answered[reached]]
    doubt[answered], doubt[random] = 0, 0
    doubtful = np.argsort(-doubt, kind="stable")[: min(options.batch - wanted, np.count_nonzero(doubt))]
    chosen[doubtful] = True
    return Batch(
        np.concatenate([doubtful, random] if is_single else [random, doubtful]), np.flatnonzero(answered), chosen
    )


def _form(data: LabelData, batch: Batch, probabilities: np.ndarray) -> dict[str, list[str]]:
    """The earlier answers follow the new rows, so that one file holds all rounds.

    A random row has no guess, which would sway whoever checks.
    """
    rows, names = batch.with_earlier, np.array(data.classes, dtype=object)
    written = dict(enumerate(data.classes)) | other_answers(data.classes)
    earlier = [written[answer] for answer in data.answers[batch.earlier].tolist()]
    guesses = np.where(batch.chosen[batch.rows], names[probabilities[batch.rows].argmax(axis=1)], "").tolist()
    shown = {} if data.shown is None else data.shown.values
    return {
        "id": [data.ids[place] for place in data.kept[rows]],
        "candidates": ["|".join(names[members]) for members in _given(data, rows)],
        "label": [""] * len(batch.rows) + earlier,
        "sample": [DOUBTFUL if chosen else RANDOM for chosen in batch.chosen[rows]],
        "guess": guesses + [""] * len(earlier),
        **{heading(name): list(map(as_text, values[data.kept[rows]].tolist())) for name, values in shown.items()},
        "row_key": row_keys(data, rows),
    }


def _table_hash(data: LabelData) -> str:
    """The same in every round. The candidates tell apart two questions about the same rows."""
    keys = row_keys(data, np.arange(min(len(data.rows), _HASHED_ROWS)))
    return fingerprint(np.array([*data.classes, *data.ids]), np.array(keys), data.kept, data.rows.candidates)[:16]


def _shown(data: LabelData, row: int) -> dict[str, Any]:
    return {"classes": np.flatnonzero(_given(data, row)).tolist(), **shown_row(data, row)}


def _given(data: LabelData, rows: np.ndarray | int) -> np.ndarray:
    """The candidates of those rows. An unlabelled row has none."""
    return data.rows.candidates[rows] & (data.is_blank is None or ~data.is_blank[rows, None])
