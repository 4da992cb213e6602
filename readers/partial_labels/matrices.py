"""Reads partial-label data that is stored as named matrices, in a MATLAB or .npz file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from candor.errors import CandorError, names, suggest, warning
from candor.readers.matlab import read_arrays
from candor.readers.partial_labels.rows import checked_data
from candor.readers.user_file import UserFile
from candor.tabular.data import UNKNOWN, EmptySets, LabelData
from candor.tabular.limits import check_size

SUFFIXES = (".mat", ".npz")
_USUAL_NAMES = {
    "features": ("data", "features", "x", "train_data"),
    "candidates": ("partial_target", "candidates", "p_labels", "y_p", "train_p_target"),
    "label": ("target", "labels", "label", "logitlabels", "y", "train_target"),
}


class Matrices:
    def __init__(self, source: Path | UserFile) -> None:
        file = UserFile.open(source) if isinstance(source, Path) else source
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
            if rivals := [its for its in self.arrays if its.casefold().endswith(f".{name}")]:
                if beside := [its for its in rivals if self.struct and its.startswith(self.struct)]:
                    return beside[0]
                if not self.struct:
                    raise CandorError(f"{self.path} has {names(rivals)}. Which should be read? Set dataset.{role}.")
        return None

    def features(self, given: str | None = None) -> np.ndarray:
        if (name := self.name_of("features", given)) is None:
            raise CandorError(
                f"Which variable of {self.path} holds the features? Set dataset.features. {suggest('', self.arrays)}"
            )
        self.struct = name[: name.rfind(".") + 1]
        matrix = self._dense(name)
        return matrix.reshape(len(matrix), -1)

    def by_row(self, name: str, rows: int) -> np.ndarray:
        """A label matrix as (n, K). A square one is taken as (K, n) from MATLAB, as in the benchmarks."""
        matrix = np.atleast_2d(self._dense(name))
        turned = matrix.shape[1] == rows and (len(matrix) != rows or self.is_matlab)
        return matrix.T if turned else matrix

    def labels(self, name: str | None, rows: int, candidates: np.ndarray | None) -> np.ndarray:
        """Class numbers from 0, from a one-hot matrix or from numbers that count from 0 or from 1."""
        if name is None:
            return np.full(rows, UNKNOWN)
        matrix = self.by_row(name, rows)
        if matrix.shape[1] > 1:
            if ((matrix > 0).sum(axis=1) > 1).any():
                raise CandorError(f"{name} in {self.path} gives a row several labels. Set dataset.candidates={name}.")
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
    file = Matrices(path)
    x, path = file.features(features), file.path
    found = {"features": file.name_of("features", features), "candidates": file.name_of("candidates", candidates)}
    found["true labels"] = file.name_of("label", label)
    sets = None if found["candidates"] is None else file.by_row(found["candidates"], len(x)) > 0
    labels = file.labels(found["true labels"], len(x), sets)
    remarks = [f"Read {', '.join(f'the {role} from {name}' for role, name in found.items() if name)}."]
    if found["candidates"] is not None and file.arrays[found["candidates"]].max() > 1:
        remarks.append(
            warning(
                f"{found['candidates']} in {path.name} has values above 1, and each was taken as a yes for its "
                "column's class. If they are class numbers, give a matrix of 0 and 1 with a column for each class."
            )
        )
    if generate is not None and (labels != UNKNOWN).all():
        sets = generate(labels)
        remarks.append("Generated the candidate sets from the true labels.")
    if sets is None or (generate is not None and (labels == UNKNOWN).any()):
        raise CandorError(
            f"{path} has no candidate sets to use. Name their variable with dataset.candidates, or, if every row has a "
            f"true label, hide those in generated sets with generator=flip. {suggest('', file.arrays)}"
        )
    if found["features"] == "train_data" and "test_data" in file.arrays:
        test = file.features("test_data")
        known = file.labels("test_target" if "test_target" in file.arrays else None, len(test), None)
        x, labels = np.concatenate([x, test]), np.concatenate([labels, known])
        sets = np.concatenate([sets, np.ones((len(test), sets.shape[1]), dtype=bool)])
        remarks.append(
            f"The {len(test):,} rows of test_data follow. Having no candidate sets, they may be of any class."
        )
    elif unread := [
        name for name in file.arrays if name not in found.values() and _is_like(file.arrays[name], x, name)
    ]:
        remarks.append(warning(f"The rows of {unread[0]} in {path.name} were not read. To use them, stack the parts."))
    if labels.max() >= sets.shape[1]:
        raise CandorError(f"The true labels in {path} name more than the {sets.shape[1]} classes. Check dataset.label.")
    data = matrix_data(x, sets, labels, source=str(path), empty_sets=empty_sets)
    columns = {role: [name] for role, name in found.items() if name}
    return replace(data, columns=columns, notices=remarks + data.notices)


def matrix_data(
    features: np.ndarray, sets: np.ndarray, labels: np.ndarray | None, *, source: str, empty_sets: EmptySets
) -> LabelData:
    """Like `checked_data`, but a gap is filled with its column's median."""
    gaps, remarks = np.isnan(features), []
    medians = np.nanmedian(np.where(gaps.all(axis=0), 0, features), axis=0)
    if gaps.any():
        features = np.where(gaps, medians, features)
        remarks.append(f"Filled {gaps.sum():,} missing values with their column's median.")
    data = checked_data(features, sets, labels, source=source, empty_sets=empty_sets)
    filled = {int(n): np.flatnonzero(gaps[data.kept, n]) for n in np.flatnonzero(gaps.any(axis=0))}
    return replace(data, medians=medians, gaps=filled, notices=remarks + data.notices)


def _is_like(array: Any, features: np.ndarray, name: str) -> bool:
    """Whether it holds further rows of a split."""
    return array.shape[1:] == features.shape[1:] and any(part in name.casefold() for part in ("train", "test", "val"))
