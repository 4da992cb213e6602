"""Tells which fits a further round would only repeat."""

from collections.abc import Mapping

import numpy as np

from candor.datamodules.partial_labels.datamodule import Fold
from candor.labels.classical import one_hot
from candor.labels.noise import has_single_labels
from candor.labels.options import ResolveOptions
from candor.labels.supervision import is_untaught, known_miss_rate
from candor.readers.fingerprint import fingerprint
from candor.reporting.records import Record
from candor.tabular.data import NO_CLASS, UNKNOWN, LabelData
from candor.tabular.inputs import identities_of


def fit_inputs(data: LabelData, folds: Mapping[int, Fold], options: ResolveOptions) -> dict[int, str]:
    """A hash of what each fit is given. A verified label changes it only if it trains and says something new."""
    votes, groups = data.votes.arrays if data.votes else [], [] if data.groups is None else [data.groups]
    table = fingerprint(identities_of(data.rows.features), data.rows.candidates, *votes, *groups)
    answers, aggregator = data.training_labels, f"{type(options.chosen_aggregator)} {vars(options.chosen_aggregator)}"
    answers = np.where(is_untaught(data), NO_CLASS, answers)
    narrows = (data.rows.candidates != one_hot(answers, len(data.classes))).any(axis=1)

    def of(index: int, fold: Fold) -> str:
        rate = known_miss_rate(data, options.miss_rate, fold.train)
        told = np.where(narrows | bool(rate or data.votes) | has_single_labels(data.rows.candidates), answers, UNKNOWN)[
            fold.train
        ]
        return fingerprint(np.array([table, index, str(rate), aggregator]), *fold, told)[:16]

    return {index: of(index, fold) for index, fold in folds.items()}


def stored_fold(record: Record, index: int) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The rows and probabilities of one fold, in each part that has any."""
    parts = {}
    for part, stored in (("val", record.validation_predictions()), ("test", record.predictions())):
        if stored:
            in_fold = stored["fold"] == index
            parts[part] = stored["row"][in_fold], stored["probability"][in_fold]
    return parts
