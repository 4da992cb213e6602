"""Which of a table's columns become features, and which a person is shown to judge a row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from candor.errors import CandorError, names
from candor.readers.partial_labels import leaks
from candor.readers.partial_labels.candidate_text import Sets
from candor.readers.partial_labels.row_keys import hash_cells
from candor.readers.sheets.sheet import Sheet
from candor.tabular.columns import NumberColumn
from candor.tabular.data import Shown
from candor.tabular.encoders.columns import EmbeddedColumn, EncoderName, embedded_columns, holds_prose, names_pictures
from candor.tabular.encoders.pretrained import Kind
from candor.tabular.encodings import FeatureEncoding
from candor.tabular.numbers import Decimal

_RESET_INDEX = ("index", "level_0")  # pandas' names for it
_MOST_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class FeatureOptions:
    """conf/dataset/table.yaml explains them."""

    features: str | list[str] | None = None
    ignore: str | Sequence[str] = ()
    categorical: str | Sequence[str] = ()
    text: str | Sequence[str] | None = None
    image: str | Sequence[str] | None = None
    encoder: EncoderName = None
    text_prefix: str | None = None
    decimal: Decimal | None = None

    def encoding(self, sheet: Sheet, sets: Sets, *, taken: set[str]) -> FeatureEncoding:
        """It may have no column if there are votes, which can be weighed without features."""
        features, ignore, categorical, text, image = (
            list(sheet.spellings(as_list(getattr(self, option)), f"named in dataset.{option}").values())
            for option in ("features", "ignore", "categorical", "text", "image")
        )
        embedded: dict[str, Kind] = {name: "text" if name in text else "image" for name in (*text, *image)}
        apart = {*taken, *ignore, *embedded}
        columns = [name for name in sheet.columns if name not in apart and (not features or name in features)]
        files = [name for name in columns if names_pictures(sheet.columns[name])]
        left_out = _giving_away(sheet, [] if features else columns, sets) | {"asked": sorted(ignore)}
        sheet.remarks.extend(f"Left out, as {reason}: {names(same)}." for reason, same in left_out.items() if same)
        columns = [name for name in columns if not any(name in same for same in (files, *left_out.values()))]
        trial = replace(sheet, remarks=[])
        encoding = FeatureEncoding.fit(trial, columns, categorical=categorical, decimal=self.decimal)
        if not encoding.columns and not embedded:  # there is no other reading to mistake this for
            embedded = dict.fromkeys((name for name in columns if holds_prose(sheet.columns[name])), "text")
            embedded |= dict.fromkeys(files, "image")
            # For its remarks on the columns that remain.
            FeatureEncoding.fit(sheet, [name for name in columns if name not in embedded], categorical=categorical)
        else:
            sheet.remarks.extend(trial.remarks)
            used = {column.name for column in encoding.columns}
            if prose := [name for name in columns if name not in used and holds_prose(sheet.columns[name])]:
                sheet.remarks.append(f"To learn from the text in {names(prose)}, name it in dataset.text.")
        if files := [name for name in files if name not in embedded]:
            sheet.remarks.append(f"Left out, as they name files (dataset.image uses the pictures): {names(files)}.")
        if self.encoder and not embedded:
            raise CandorError("dataset.encoder has nothing to encode. Name a column in dataset.text or dataset.image.")
        encoded = embedded_columns(sheet, embedded, self.encoder, self.text_prefix)
        return replace(encoding, columns=[*encoding.columns, *encoded])


def _giving_away(sheet: Sheet, columns: list[str], sets: Sets) -> dict[str, list[str]]:
    repeats = leaks.repeating_the_sets(sheet, columns, sets)
    return {
        "they only name the rows": [
            name
            for name in columns
            if name in sheet.index
            or (name in _RESET_INDEX and sheet.columns[name].never_repeats and sheet.columns[name].integers is not None)
        ],
        "they repeat the candidates": repeats,
        "they look like true labels (see dataset.label)": leaks.true_label_columns(
            sheet, [name for name in columns if name not in repeats], sets
        ),
    }


def shown_columns(sheet: Sheet, encoding: FeatureEncoding, *, apart: set[str]) -> Shown:
    """Texts and pictures first, with any that are no feature, and then the first other features."""
    embedded = {column.name: column.kind for column in encoding.columns if isinstance(column, EmbeddedColumn)}
    plain = [column.name for column in encoding.columns if column.name not in embedded]
    unused = {name: its for name, its in sheet.columns.items() if name not in {*apart, *embedded, *plain}}
    prose = [name for name, its in unused.items() if its.never_repeats and holds_prose(its)]

    def values(name: str) -> np.ndarray:
        column = sheet.columns[name]
        return column.numbers if isinstance(column, NumberColumn) else np.array(list(column), dtype=object)

    return Shown(
        values={name: values(name) for name in [*embedded, *prose, *plain][:_MOST_SHOWN]},
        pictures=[name for name, kind in embedded.items() if kind == "image"],
        table=sheet.path,
        hashes=hash_cells(sheet, [*embedded, *prose, *plain], encoding),
    )


def as_list(value: str | Sequence[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])
