"""Resolves the rows of a file with a saved model."""

from contextlib import suppress
from itertools import filterfalse, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from candor.errors import CandorError, Notice, names, suggest, warning
from candor.models.labels import LabelModel, label_columns
from candor.readers.partial_labels import matrices
from candor.readers.partial_labels.candidate_columns import read_sets
from candor.readers.partial_labels.candidate_text import Sets, sets_in_cells
from candor.readers.partial_labels.tables import USUAL_CANDIDATES
from candor.readers.partial_labels.votes import is_annotator, one_row_for_each_item, without_abstentions
from candor.readers.sheets.cells import cells_of
from candor.readers.sheets.sheet import Sheet
from candor.readers.user_file import UserFile
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.encodings import FeatureEncoding, NumericColumn
from candor.tabular.numbers import Decimal, is_missing, parse_numbers
from candor.tabular.votes import Votes

_OPTIONS = ("separator", "decimal", "encoding", "sheet")


def label_rows(
    model: LabelModel, path: Path, remarks: list[str], *, decimal: Decimal | None = None, **reading: Any
) -> dict[str, Any]:
    """A row without candidates may be of any class."""
    file = UserFile.open(path, encoding=reading.pop("encoding", None), options=_OPTIONS)
    if model.encoding is None and file.suffix in matrices.SUFFIXES:
        ids, votes, (features, candidates) = None, None, _read_matrices(model, file, remarks)
    else:
        expected = [] if model.encoding is None else [column.name for column in model.encoding.columns]
        sheet = Sheet.of(cells_of(file, **reading), expected=expected)
        id_column = sheet.find(*model.columns.get("id", []), "id")
        sheet, candidates, votes = _what_was_said(model, sheet, id_column)
        ids = list(sheet.columns[id_column]) if id_column else None
        encoding = model.encoding or _by_position(model, sheet, id_column)
        features = encoding(sheet, decimal=decimal)
        remarks += sheet.remarks
    candidates[~candidates.any(axis=1)] = True
    probabilities, confined = model.within_sets(features, candidates, votes), model.likelihood.confines(votes)
    columns = label_columns(probabilities, candidates, model.classes, confined=confined)
    if not confined:
        columns["outside"] = ~candidates[np.arange(len(candidates)), probabilities.argmax(axis=1)]
    return {"id": ids or range(1, len(features) + 1), **columns}


def _by_position(model: LabelModel, sheet: Sheet, id_column: str | None) -> FeatureEncoding:
    """A model that was fitted on a matrix knows no names, so a table must have just its features, in their order."""
    if not model.features:
        return FeatureEncoding(columns=[])
    said = [*model.columns.get("candidates", []), *model.columns.get("votes", []), *USUAL_CANDIDATES]
    taken = {id_column, *map(sheet.find, said)}
    columns = [name for name in sheet.columns if name not in taken and not name.startswith("Unnamed: ")]
    # A first row of measurements is no header. pandas names the columns of an array 0, 1, 2 and so on.
    is_headless = np.isfinite(parse_numbers(columns, "point")).any() and columns != list(map(str, range(len(columns))))
    if len(columns) != model.features or is_headless:
        raise CandorError(
            f"This model was fitted on a matrix without column names. {sheet.path} should be .mat or .npz, or have a "
            f"header and just the {model.features} features in their order, beside any id and candidates."
        )
    sheet.remarks.append(f"The model knows no column names, and takes these in order: {names(columns)}.")
    fills = np.zeros(len(columns)) if model.medians is None else model.medians
    return FeatureEncoding(
        columns=[NumericColumn(name=n, fill=float(f), marks_missing=False) for n, f in zip(columns, fills, strict=True)]
    )


def _what_was_said(model: LabelModel, sheet: Sheet, id_column: str | None) -> tuple[Sheet, np.ndarray, Votes | None]:
    """With the sheet, in which a row for each vote has become one for each item."""
    if (sets := _sets(model, sheet)) is None:
        return sheet, np.ones((len(sheet), len(model.classes)), dtype=bool), None
    if id_column and (person := sheet.find(*model.columns.get("annotator", []))):
        answers = list(filter(None, map(sheet.find, model.columns.get("candidates", []))))
        sheet, sets = one_row_for_each_item(sheet, sets, item=id_column, annotator=person, apart=answers) or (
            sheet,
            sets,
        )
    if model.likelihood.vote_model is None or sets.ballots is None:
        return sheet, sets.indicators(model.classes), None
    votes = sets.ballots.votes(model.classes, rows=len(sets))
    if strangers := model.likelihood.vote_model.unknown_annotators(votes):
        sheet.remarks.append(f"New to the model, and so taken to be of average reliability: {names(strangers)}.")
    return sheet, sets.indicators(model.classes), votes


def _sets(model: LabelModel, sheet: Sheet) -> Sets | None:
    votes = model.columns.get("votes", [])
    wanted = [name for name in votes if sheet.find(name)] or model.columns.get("candidates", votes)
    if votes and model.likelihood.vote_model is not None:
        known = set(map(sheet.find, [*votes, *(column.name for column in getattr(model.encoding, "columns", ()))]))
        others = [name for name, its in sheet.columns.items() if name not in known and _holds_classes(its, model)]
        wanted = [name for name in wanted if sheet.find(name)] + list(filter(is_annotator, others)) or wanted
        if unread := [name for name in others if not is_annotator(name) and name not in map(sheet.find, wanted)]:
            sheet.remarks.append(warning(f"Not read as votes: {names(unread)}. Name a new person's column rater_NAME."))
    if not sheet.find(*wanted) and (renamed := _renamed_sets(model, sheet)):
        sheet.remarks.append(f"The candidates are read from the column {renamed}.")
        wanted, votes = [renamed], []
    if not sheet.find(*wanted):
        sheet.remarks.append(_all_allowed(sheet.path, wanted, "column"))
        return None
    found = sheet.spellings(wanted, "though it has the model's other candidate columns", by_number=False).values()
    columns = dict(zip_longest(found, model.classes[: len(found)], fillvalue=""))
    sets = read_sets(sheet, columns, model.candidate_separator, [*model.classes, *model.leaves], votes=bool(votes))
    sets = sets.replaced(lambda name: model.leaves.get(name, [name]))
    is_long = sheet.find(*model.columns.get("annotator", []))
    named = without_abstentions(sets, [], known=model.classes) if is_long else sets
    for name in sorted(filterfalse(is_missing, named.names.difference(model.classes))):
        line = sheet.lines[sets.indicators([name]).argmax()]
        raise CandorError(
            f"Line {line} of {sheet.path} names the class {name!r}, new to the model. {suggest(name, model.classes)}"
        )
    return sets


def _renamed_sets(model: LabelModel, sheet: Sheet) -> str | None:
    """The column of a usual name, or the one with sets of several classes. Single classes may be true labels."""
    features = {sheet.find(column.name) for column in getattr(model.encoding, "columns", ())}
    if (usual := sheet.find(*USUAL_CANDIDATES)) and usual not in features:
        return usual
    known, found = {*model.classes, *model.leaves}, []
    for name, column in sheet.columns.items():
        if name not in features and not isinstance(column, NumberColumn):
            with suppress(CandorError):
                sets = sets_in_cells(column.sample, model.candidate_separator, list(known))
                found += [name] * (sets.names <= known and any(len(its) > 1 for its in sets.distinct))
    if len(found) > 1:
        raise CandorError(f"In {sheet.path}, {names(found)} all hold sets of classes. Name the right one candidates.")
    return found[0] if found else None


def _holds_classes(column: Column, model: LabelModel) -> bool:
    answers = list(filterfalse(is_missing, column.sample))
    return 2 * sum(cell.partition("|")[0] in (*model.classes, *model.leaves) for cell in answers) > len(answers)


def _all_allowed(path: Path, wanted: list[str], unit: str) -> Notice:
    lacking = f"no {unit} {names(wanted, most=3)}" if wanted else "no candidates"
    return warning(f"{path.name} has {lacking}, so all classes were allowed for every row.")


def _read_matrices(model: LabelModel, source: UserFile, remarks: list[str]) -> tuple[np.ndarray, np.ndarray]:
    file, path = matrices.Matrices(source), source.path
    given = {role: next((name for name in its if name in file.arrays), None) for role, its in model.columns.items()}
    if file.name_of("features", given.get("features")) is None:
        raise CandorError(f"{path} should hold the rows in a variable named {model.columns.get('features', ['X'])[0]}.")
    features, name = file.features(given.get("features")), file.name_of("candidates", given.get("candidates"))
    if features.shape == (model.features, 1):  # one row, which MATLAB files squeeze
        features = features.T
    if model.medians is not None and features.shape[1] == model.features:
        features = np.where(np.isnan(features), model.medians, features)
    if name is None:
        remarks.append(_all_allowed(path, model.columns.get("candidates", []), "variable"))
    shape = (len(features), len(model.classes))
    candidates = np.ones(shape, dtype=bool) if name is None else file.by_row(name, len(features)) > 0
    if features.shape[1] != model.features or candidates.shape != shape or not np.isfinite(features).all():
        raise CandorError(
            f"The rows of {path} should have {model.features} finite features, and sets over {shape[1]} classes."
        )
    return features.astype(np.float32), candidates
