"""Reads partial-label data that is stored as named matrices, in a MATLAB or .npz file.

Variables are found by their usual names. A label matrix may be stored either way round, and classes are numbered from
1. A variable `L`, `votes` or `counts` may hold votes. The rows of a `test_data` follow those of `train_data`, and may
be of any class. A file with only true labels needs `generator=flip`.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pandas import DataFrame
from scipy import sparse

from candor.errors import CandorError, names, suggest
from candor.readers.formats.matlab import read_arrays
from candor.readers.partial_labels.answers import read_sets, votes_to_weigh
from candor.readers.partial_labels.options import TableOptions
from candor.readers.partial_labels.rows import matrix_data
from candor.readers.partial_labels.tables import in_layout, settled
from candor.readers.partial_labels.true_labels import class_numbers
from candor.readers.user_file import UserFile
from candor.tabular.data import UNKNOWN, LabelData, Reading
from candor.tabular.frames import new_frame
from candor.tabular.limits import check_size
from candor.tabular.schema import BY_NAME, ColumnRole, Schema
from candor.tabular.source import option

SUFFIXES = (".mat", ".npz", ".npy")
_USUAL_NAMES = {
    "features": ("data", "features", "x", "train_data"),
    "candidates": (
        "partial_target",
        "candidates",
        "p_labels",
        "y_p",
        "train_p_target",
        "votes",
        "counts",
        "l",
        "l_train",
    ),
    "label": ("target", "labels", "label", "logitlabels", "y", "train_target"),
}
_ROLES = {"features": ("feature", "number"), "candidates": ("candidates", "yes or no"), "label": ("label", "number")}


class Matrices:
    """The variables of one file."""

    def __init__(self, file: UserFile, *, keeps_pictures: bool = False) -> None:
        self.source, self.keeps_pictures = file.source, keeps_pictures
        self.path, self.arrays, self.is_matlab = file.path, read_arrays(file), file.suffix == ".mat"
        self.first_class = int(self.is_matlab)  # until labels show how they count
        self.struct = ""  # that of the features, where the other variables are sought first

    def name_of(self, role: str, given: str | None = None) -> str | None:
        spelling = {name.casefold(): name for name in self.arrays} | {name: name for name in self.arrays}
        if given is not None and given not in spelling:
            raise CandorError(f"{self.path} has no variable {given}. {suggest(given, self.arrays)}")
        for name in [given] if given else _USUAL_NAMES[role]:
            if name in spelling:
                return spelling[name]
            if rivals := [key for key in self.arrays if key.casefold().endswith(f".{name}")]:
                if beside := [key for key in rivals if self.struct and key.startswith(self.struct)]:
                    return beside[0]
                if not self.struct:
                    template = "{path} has {rivals}. Which should be read? Set {key}."
                    raise self.source.error(template, rivals=names(rivals), key=option(role))
        return None

    def features(self, given: str | None = None) -> np.ndarray:
        if (name := self.name_of("features", given)) is None:
            template = "Which variable of {path} holds the features? Set `dataset.features`. {choices}"
            raise self.source.error(template, choices=suggest("", self.arrays))
        self.struct = name[: name.rfind(".") + 1]
        matrix = self._dense(name)
        return matrix if self.keeps_pictures else matrix.reshape(len(matrix), -1)

    def by_row(self, name: str, rows: int) -> np.ndarray:
        """A label matrix as (n, K). A square one is taken as (K, n) from MATLAB, as in the benchmarks."""
        matrix = np.atleast_2d(self._dense(name))
        turned = matrix.shape[1] == rows and (len(matrix) != rows or self.is_matlab)
        return matrix.T if turned else matrix

    def holds_ticks(self, name: str) -> bool:
        """Whether it says only yes and no, which MATLAB files often give as 1 and −1."""
        matrix = self._dense(name)
        return bool(np.isin(matrix, (0, 1)).all() or np.isin(matrix, (-1, 1)).all())

    def columns(self, name: str, rows: int) -> DataFrame:
        matrix = self.by_row(name, rows).astype(float)
        columns = {str(number): values for number, values in enumerate(matrix.T, start=1)}
        return new_frame(columns, np.arange(len(matrix)) + 1, self.source)

    def labels(self, name: str | None, rows: int, candidates: np.ndarray | None) -> np.ndarray:
        """Class numbers from 0, from a one-hot matrix or from numbers that count from 0 or from 1."""
        if name is None:
            return np.full(rows, UNKNOWN)
        matrix = self.by_row(name, rows)
        if matrix.shape[1] > 1:
            if ((matrix > 0).sum(axis=1) > 1).any():
                template = "{name} in {path} gives a row several labels. Set `dataset.candidates={name}`."
                raise self.source.error(template, name=name)
            return np.where((matrix > 0).any(axis=1), matrix.argmax(axis=1), UNKNOWN)
        numbers = np.nan_to_num(matrix[:, 0].astype(float), nan=UNKNOWN).astype(int)
        if candidates is not None and len(candidates) == len(numbers):
            fits = [
                (candidates & (numbers[:, None] - first == np.arange(candidates.shape[1]))).sum() for first in (0, 1)
            ]
            self.first_class = int(np.argmax(fits))
        elif 0 in numbers:
            self.first_class = 0
        return np.maximum(numbers - self.first_class, UNKNOWN)

    def _dense(self, name: str) -> np.ndarray:
        if not sparse.issparse(matrix := self.arrays[name]):
            return np.asarray(matrix)
        check_size(*matrix.shape, source=f"{name} in {self.path}", unit="columns")
        return matrix.toarray()


def read_matrices(
    path: Path | UserFile,
    *,
    features: str | None = None,
    candidates: str | None = None,
    label: str | None = None,
    options: TableOptions | None = None,
    generate: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
) -> LabelData:
    """Variables are found by their usual names unless given. `generate` makes sets of true labels and rows."""
    options = options or TableOptions()
    file = Matrices(UserFile.open(path) if isinstance(path, Path) else path, keeps_pictures=options.pixels)
    source, given = file.source, {"features": features, "candidates": candidates, "label": label}
    x = (
        file.features(features)
        if file.name_of("features", features) or not file.name_of("candidates", candidates)
        else None
    )
    found = {role: name for role in given if (name := file.name_of(role, given[role]))}
    if (name := found.get("candidates")) and not generate and _may_hold_votes(file, name, x, options):
        return _of_votes(file, found, x, options)
    x = file.features(features) if x is None else x
    sets = file.by_row(name, len(x)) > 0 if name else None
    labels = file.labels(found.get("label"), len(x), sets)
    if generate is not None:
        sets = generate(labels, x) if (labels != UNKNOWN).all() else None
        source.note("Generated the candidate sets from the true labels.")
    if sets is None:
        raise source.error(
            "{path} has no candidate sets to use. Name their variable with `dataset.candidates`, or, if every row has "
            "a true label, hide those in generated sets with `generator=flip`. {choices}",
            choices=suggest("", file.arrays),
        )
    x, sets, labels = _with_test_rows(file, found, x, sets, labels)
    if labels.max() >= sets.shape[1]:
        template = "The true labels in {path} name more than the {count} classes. Check `dataset.label`."
        raise source.error(template, count=sets.shape[1])
    data = matrix_data(x, sets, labels, source=str(file.path), empty_sets=options.empty_sets or "unlabelled")
    roles = [
        ColumnRole.named(name, *_ROLES[key]) if given[key] else ColumnRole(name, *_ROLES[key], BY_NAME)
        for key, name in found.items()
    ]
    columns = {role: [name] for role, name in found.items()}
    return replace(data, columns=columns, schema=Schema(roles), notices=source.notices + data.notices)


def _may_hold_votes(file: Matrices, name: str, x: np.ndarray | None, options: TableOptions) -> bool:
    if options.layout:
        return options.layout != "indicators"
    return x is None or not file.holds_ticks(name) or name.casefold() in ("votes", "l", "l_train")


def _of_votes(file: Matrices, found: dict[str, str], x: np.ndarray | None, options: TableOptions) -> LabelData:
    """A column for each annotator, as in Snorkel's label matrix, or for each class's count."""
    name, source = found["candidates"], file.source
    said = file.columns(name, max(file.arrays[name].shape) if x is None else len(x))
    columns = {column: column for column in said}
    layout = options.layout or ("votes" if name.casefold() in ("l", "l_train") else None)
    sets, layout = read_sets(said, columns, layout, None)
    sets, reading, _ = settled(sets, Reading(layout=layout, columns=columns), options, source, {})
    classes, x = sorted(sets.classes or sets.names, key=float), np.empty((len(said), 0)) if x is None else x
    if (votes := votes_to_weigh(sets, classes, options)) is None and not x.size:
        file.features()  # which asks for them
    labels = None
    if "label" in found and sets.classes:
        labels = file.labels(found["label"], len(x), sets.indicators(classes))
    elif "label" in found:
        truth = file.columns(found["label"], len(x))["1"]
        labels = class_numbers(truth if "-1" in classes else truth.where(truth != UNKNOWN), classes)
    empty_sets = options.empty_sets or "unlabelled"
    data = matrix_data(x, sets.indicators(classes), labels, source=str(file.path), empty_sets=empty_sets)
    roles = [ColumnRole(variable, *_ROLES[key], BY_NAME) for key, variable in found.items()]
    return replace(
        data,
        classes=classes,
        votes=votes and votes.take(data.kept),
        reading=reading,
        columns={role: [variable] for role, variable in found.items()},
        schema=Schema([in_layout(role, layout, 2) if role.role == "candidates" else role for role in roles]),
        notices=source.notices + data.notices,
    )


def _with_test_rows(
    file: Matrices, found: dict[str, str], x: np.ndarray, sets: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    if found["features"] != "train_data" or "test_data" not in file.arrays:
        if unread := [n for n, array in file.arrays.items() if n not in found.values() and _is_like(array, x, n)]:
            file.source.warn(
                "The rows of {name} in {file} were not read. To use them, stack the parts.", name=unread[0]
            )
        return x, sets, labels
    test = file.features("test_data")
    known = file.labels("test_target" if "test_target" in file.arrays else None, len(test), None)
    template = "The {count:,} rows of test_data follow. Having no candidate sets, they may be of any class."
    file.source.note(template, count=len(test))
    any_class = np.ones((len(test), sets.shape[1]), dtype=bool)
    return np.concatenate([x, test]), np.concatenate([sets, any_class]), np.concatenate([labels, known])


def _is_like(array: Any, features: np.ndarray, name: str) -> bool:
    """Whether it holds further rows of a split."""
    return array.shape[1:] == features.shape[1:] and any(part in name.casefold() for part in ("train", "test", "val"))
