"""The rows that a person is asked to check next, as a table and as a page."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from candor.contracts import derive_seed
from candor.pipelines.partial_labels.options import ResolveOptions
from candor.readers.partial_labels.checked_rows import heading
from candor.readers.partial_labels.checks import DOUBTFUL, RANDOM
from candor.readers.partial_labels.row_keys import row_keys
from candor.reporting.review import review_page
from candor.tabular.columns import as_text
from candor.tabular.data import UNKNOWN, LabelData
from candor.tabular.encoders.pictures import picture_path, thumbnail

_OWN_COLUMNS = ("id", "candidates", "label", "sample", "guess", "row_key")


@dataclass(frozen=True)
class Batch:
    rows: np.ndarray
    earlier: np.ndarray  # the rows that have an answer
    chosen: np.ndarray  # (n,) bool: no part of the random sample

    @property
    def with_earlier(self) -> np.ndarray:
        return np.concatenate([self.rows, self.earlier])


def shuffled(rows: int, seed: int) -> np.ndarray:
    """Not the folds' own shuffle, whose first rows would all be judged by one fit."""
    return np.random.default_rng(derive_seed(seed, 2**31)).permutation(rows)


def next_batch(
    data: LabelData, probabilities: np.ndarray, options: ResolveOptions, *, seed: int, all_random: bool
) -> Batch:
    """The random rows go on down one shuffle of all rows, and the rest are those that the model is least sure of.

    A doubtful row that the shuffle reaches joins the random sample, which would otherwise hold only easy rows.
    The rows stay shuffled, so that whoever stops halfway has still checked a random sample.
    """
    count = len(data.rows)
    answered = np.zeros(count, dtype=bool) if data.checks is None else data.checks.labels != UNKNOWN
    chosen = np.zeros(count, dtype=bool) if data.checks is None else data.checks.chosen.copy()
    wanted = options.batch if all_random else round(options.batch * options.random_share)
    shuffle = shuffled(count, seed)
    reached = shuffle[: np.searchsorted(np.cumsum(~answered[shuffle]), wanted, side="right")]
    chosen[reached], random = False, reached[~answered[reached]]
    doubt = np.where(answered, 0, 1 - probabilities.max(axis=1))
    doubt[random] = 0
    doubtful = np.argsort(-doubt, kind="stable")[: min(options.batch - wanted, np.count_nonzero(doubt))]
    chosen[doubtful] = True
    return Batch(np.concatenate([random, doubtful]), np.flatnonzero(answered), chosen)


def to_check_columns(data: LabelData, batch: Batch, probabilities: np.ndarray) -> dict[str, list[str]]:
    """The earlier answers follow the new rows, so that one file holds all rounds.

    A random row has no guess, which would sway whoever checks.
    """
    rows, names = batch.with_earlier, np.array(data.classes, dtype=object)
    earlier = [] if data.checks is None else names[data.checks.labels[batch.earlier]].tolist()
    guesses = np.where(batch.chosen[batch.rows], names[probabilities[batch.rows].argmax(axis=1)], "").tolist()
    shown = {} if data.shown is None else data.shown.values
    return {
        "id": [data.ids[place] for place in data.kept[rows]],
        "candidates": ["|".join(names[its]) for its in data.rows.candidates[rows]],
        "label": [""] * len(batch.rows) + earlier,
        "sample": [DOUBTFUL if its else RANDOM for its in batch.chosen[rows]],
        "guess": guesses + [""] * len(earlier),
        **{heading(name): list(map(as_text, values[data.kept[rows]].tolist())) for name, values in shown.items()},
        "row_key": row_keys(data, rows),
    }


def review_html(data: LabelData, form: dict[str, list[Any]], places: np.ndarray, *, title: str) -> str:
    """`places` are those of the form's rows in the input."""
    pictures, shown = [] if data.shown is None else data.shown.pictures, [n for n in form if n not in _OWN_COLUMNS]
    rows = []
    for number, row in enumerate(np.searchsorted(data.kept, places)):
        cells = {name: column[number] for name, column in form.items()}
        entry: dict[str, Any] = {name: cells[name] for name in _OWN_COLUMNS}
        if not cells["label"]:
            files = [cells[heading(name)] for name in pictures]
            entry |= {
                "classes": np.flatnonzero(data.rows.candidates[row]).tolist(),
                "pictures": [thumbnail(picture_path(name, data.shown.table)) for name in files if name],  # type: ignore[union-attr]
                # Not a picture's name, which often gives a class away.
                "values": [[name, cells[name]] for name in shown if name not in map(heading, pictures)],
            }
        rows.append(entry)
    return review_page(rows, data.classes, title=title)
