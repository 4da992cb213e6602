"""Resolves the rows of a file with a saved model."""

from pathlib import Path
from typing import Any

import numpy as np
from pandas import DataFrame

from candor.errors import names
from candor.models.labels import LabelModel, label_columns
from candor.readers.exports import unpack_new_rows
from candor.readers.formats import parse
from candor.readers.headers import with_header_or_numbers
from candor.readers.partial_labels import matrices
from candor.readers.partial_labels.new_rows import allow_all
from candor.readers.partial_labels.roles import USUAL_CANDIDATES
from candor.readers.user_file import UserFile
from candor.tabular.columns import cells_of
from candor.tabular.encodings import FeatureEncoding, NumericColumn
from candor.tabular.frames import UNNAMED, find, find_all
from candor.tabular.numbers import Decimal, parse_numbers
from candor.tabular.pixels.columns import PixelEncoding
from candor.tabular.source import source_of
from candor.tabular.votes import Votes

_OPTIONS = ("separator", "decimal", "encoding", "sheet")


def label_rows(
    model: LabelModel, path: Path, notices: list[str], *, decimal: Decimal | None = None, **reading: Any
) -> dict[str, Any]:
    """A row without candidates may be of any class."""
    file = UserFile.open(path, options=_OPTIONS, **reading)
    takes_pixels = isinstance(model.encoding, PixelEncoding)
    features: Any
    if (model.encoding is None or takes_pixels) and file.suffix in matrices.SUFFIXES:
        arrays = matrices.Matrices(file, keeps_pictures=takes_pixels)
        ids, (features, candidates, votes) = None, _read_matrices(model, arrays)
    else:
        needed = model.encoding.names if model.encoding else []
        named = [name for names in model.columns.values() for name in names]
        frame = unpack_new_rows(with_header_or_numbers(parse(file), expected=[*needed, *named]), model.columns, needed)
        id_column = find(frame, *model.columns.get("id", []), "id")
        frame, candidates, votes = _what_was_said(model, frame, id_column)
        ids = cells_of(frame[id_column]).tolist() if id_column else None
        features = (model.encoding or _by_position(model, frame, id_column))(frame, decimal=decimal)
    notices += file.source.notices
    candidates[~candidates.any(axis=1)] = True
    probabilities, confined = model.within_sets(features, candidates, votes), model.likelihood.confines(votes)
    columns = label_columns(probabilities, candidates, model.classes, confined=confined)
    if not confined:
        columns["outside"] = ~candidates[np.arange(len(candidates)), probabilities.argmax(axis=1)]
    return {"id": ids or range(1, len(features) + 1), **columns}


def _by_position(model: LabelModel, frame: DataFrame, id_column: str | None) -> FeatureEncoding:
    """A model that was fitted on a matrix knows no names, so a table must have just its features, in their order."""
    if not model.features:
        return FeatureEncoding(columns=[])
    said = find_all(frame, *model.columns.get("candidates", []), *model.columns.get("votes", []), *USUAL_CANDIDATES)
    columns = [name for name in frame if name not in (id_column, *said) and not name.startswith(UNNAMED)]
    # A first row of measurements is no header. pandas names the columns of an array 0, 1, 2 and so on.
    is_headless = np.isfinite(parse_numbers(columns, "point")).any() and columns != list(map(str, range(len(columns))))
    if len(columns) != model.features or is_headless:
        raise source_of(frame).error(
            "This model was fitted on a matrix without column names. {path} should be .mat or .npz, or have a header "
            "and just the {count} features in their order, beside any id and candidates.",
            count=model.features,
        )
    source_of(frame).notices.append(f"The model knows no column names, and takes these in order: {names(columns)}.")
    fills = np.zeros(len(columns)) if model.medians is None else model.medians
    return FeatureEncoding(
        columns=[NumericColumn(name=n, fill=float(f), marks_missing=False) for n, f in zip(columns, fills, strict=True)]
    )


def _what_was_said(model: LabelModel, frame: DataFrame, item: str | None) -> tuple[DataFrame, np.ndarray, Votes | None]:
    """With the frame, in which a row for each vote has become one for each item."""
    vote_model = model.likelihood.vote_model
    frame, sets = model.known_columns.read(frame, item, takes_new_annotators=vote_model is not None)
    if sets is None:
        return frame, np.ones((len(frame), len(model.classes)), dtype=bool), None
    candidates, votes = model.evidence(sets)
    if vote_model and votes and (strangers := names(list(filter(None, vote_model.unknown_annotators(votes))))):
        source_of(frame).notices.append(f"New to the model, and so taken to be of average reliability: {strangers}.")
    return frame, candidates, votes


def _read_matrices(model: LabelModel, file: matrices.Matrices) -> tuple[np.ndarray, np.ndarray, Votes | None]:
    given = {role: next(filter(file.arrays.__contains__, names), None) for role, names in model.columns.items()}
    features = _features_in(model, file, given.get("features")) if model.features else None
    name, votes = file.name_of("candidates", given.get("candidates")), None
    if features is None:  # a model of votes alone
        if name is None:
            raise file.source.error("{path} should hold the votes in a variable named votes.")
        features = np.empty((len(np.atleast_2d(file.arrays[name])), 0))
    shape = (len(features), len(model.classes))
    if name is None:
        allow_all(file.source, model.columns.get("candidates", []), "variable")
        candidates = np.ones(shape, dtype=bool)
    elif model.reading and model.reading.layout != "indicators":
        candidates, votes = model.said(file.by_row(name, len(features)))
    else:
        candidates = file.by_row(name, len(features)) > 0
    if file.keeps_pictures and candidates.shape == shape:
        return model.encoded(features), candidates, votes
    if features.shape[1] != model.features or candidates.shape != shape or not np.isfinite(features).all():
        template = "The rows of {path} should have {features} finite features, and sets over {classes} classes."
        raise file.source.error(template, features=model.features, classes=shape[1])
    return features.astype(np.float32), candidates, votes


def _features_in(model: LabelModel, file: matrices.Matrices, name: str | None) -> np.ndarray:
    if file.name_of("features", name) is None:
        template = "{path} should hold the rows in a variable named {name}."
        raise file.source.error(template, name=model.columns.get("features", ["X"])[0])
    features = file.features(name)
    if features.shape == (model.features, 1):  # one row, which MATLAB files squeeze
        features = features.T
    if model.medians is not None and features.shape[1] == model.features:
        return np.where(np.isnan(features), model.medians, features)
    return features
