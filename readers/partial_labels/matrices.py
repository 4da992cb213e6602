"""Reads partial-label data that is stored as named matrices, in a MATLAB or .npz file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError, names, suggest
from candor.readers.formats.matlab import read_arrays
from candor.readers.partial_labels.rows import checked_data
from candor.readers.user_file import UserFile
from candor.tabular.data import UNKNOWN, EmptySets, LabelData
from candor.tabular.limits import check_size
from candor.tabular.schema import BY_NAME, ColumnRole, Schema
from candor.tabular.source import option

SUFFIXES = (".mat", ".npz")
_USUAL_NAMES = {
    "features": ("data", "features", "x", "train_data"),
    "candidates": ("partial_target", "candidates", "p_labels", "y_p", "train_p_target"),
    "label": ("target", "labels", "label", "logitlabels", "y", "train_target"),
}
_ROLES = {"features": ("feature", "number"), "candidates": ("candidates", "yes or no"), "label": ("label", "number")}


class Matrices:
    """The variables of one file."""

    def __init__(self, file: UserFile) -> None:
        self.source = file.source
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
        return matrix.reshape(len(matrix), -1)

    def by_row(self, name: str, rows: int) -> np.ndarray:
        """A label matrix as (n, K). A square one is taken as (K, n) from MATLAB, as in the benchmarks."""
        matrix = np.atleast_2d(self._dense(name))
        turned = matrix.shape[1] == rows and (len(matrix) != rows or self.is_matlab)
        return matrix.T if turned else matrix

    def sets(self, name: str, rows: int) -> np.ndarray:
        if self.arrays[name].max() > 1:
            self.source.warn(
                "{name} in {file} has values above 1, and each was taken as a yes for its column's class. If they are "
                "class numbers, give a matrix of 0 and 1 with a column for each class.",
                name=name,
            )
        return self.by_row(name, rows) > 0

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
    empty_sets: EmptySets = "error",
    generate: Callable[[np.ndarray], np.ndarray] | None = None,
) -> LabelData:
    """Variables are found by their usual names unless given. `generate` makes sets from true labels."""
    file = Matrices(UserFile.open(path) if isinstance(path, Path) else path)
    x, source = file.features(features), file.source
    given = {"features": features, "candidates": candidates, "label": label}
    found = {role: name for role in given if (name := file.name_of(role, given[role]))}
    sets = file.sets(found["candidates"], len(x)) if "candidates" in found else None
    labels = file.labels(found.get("label"), len(x), sets)
    if generate is not None:
        sets = generate(labels) if (labels != UNKNOWN).all() else None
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
    data = matrix_data(x, sets, labels, source=str(file.path), empty_sets=empty_sets)
    roles = [
        ColumnRole.named(name, *_ROLES[key]) if given[key] else ColumnRole(name, *_ROLES[key], BY_NAME)
        for key, name in found.items()
    ]
    columns = {role: [name] for role, name in found.items()}
    return replace(data, columns=columns, schema=Schema(roles), notices=source.notices + data.notices)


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


def matrix_data(
    features: np.ndarray, sets: np.ndarray, labels: np.ndarray | None, *, source: str, empty_sets: EmptySets
) -> LabelData:
    """Like `checked_data`, but a missing value is filled with its column's median."""
    missing, notices = np.isnan(features), []
    medians = np.nanmedian(np.where(missing.all(axis=0), 0, features), axis=0)
    if missing.any():
        features = np.where(missing, medians, features)
        notices.append(f"Filled {missing.sum():,} missing values with their column's median.")
    data = checked_data(features, sets, labels, source=source, empty_sets=empty_sets)
    filled = {int(n): np.flatnonzero(missing[data.kept, n]) for n in np.flatnonzero(missing.any(axis=0))}
    return replace(data, medians=medians, missing_rows=filled, notices=notices + data.notices)


def _is_like(array: Any, features: np.ndarray, name: str) -> bool:
    """Whether it holds further rows of a split."""
    return array.shape[1:] == features.shape[1:] and any(part in name.casefold() for part in ("train", "test", "val"))
