"""Columns of texts or of picture files, and the encoder that each gets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from candor.errors import CandorError, Caution, listed
from candor.readers.encoders.pictures import ENDINGS, picture_path
from candor.readers.encoders.pretrained import EncoderUnavailableError, Kind, Pretrained
from candor.readers.sheets.column import Column, NumberColumn
from candor.readers.sheets.sheet import Sheet

if TYPE_CHECKING:
    from candor.readers.encoders.tfidf import Tfidf

EncoderName = str | Mapping[Kind, str] | None

DEFAULTS = {"text": "sentence-transformers/all-MiniLM-L6-v2", "image": "facebook/dinov2-small"}


@dataclass(frozen=True, kw_only=True)
class EmbeddedColumn:
    name: str
    kind: Kind
    encoder: "Pretrained | Tfidf"

    def features(self, sheet: Sheet, spelling: str) -> np.ndarray:
        """(n, width), of about the size of standardised numbers. An empty cell gives zeros."""
        cells = sheet.columns[spelling]
        if len(empty := np.flatnonzero(cells.blank())):
            sheet.remarks.append(f"Column {spelling} is empty in {listed(sheet.lines[empty], 'line')}.")
        filled = [code for code, text in enumerate(cells.texts) if text]
        texts = [cells.texts[code] for code in filled]
        items: list = texts if self.kind == "text" else [picture_path(text, sheet.path) for text in texts]
        vectors = np.zeros((len(cells.texts), self.encoder.width), dtype=np.float32)
        if filled:
            vectors[filled] = self.encoder(items) * np.sqrt(self.encoder.width)
        return vectors[cells.codes]


def embedded_columns(sheet: Sheet, columns: Mapping[str, Kind], encoder: EncoderName) -> list[EmbeddedColumn]:
    """One name for `encoder` serves every column, except that pictures never get TF-IDF."""
    found = []
    for name, kind in columns.items():
        if sheet.columns[name].blank().all():
            raise CandorError(f"Column {name} of {sheet.path} is empty. Leave it out of dataset.{kind}.")
        if kind == "text" and names_pictures(sheet.columns[name]):
            raise CandorError(f"Column {name} of {sheet.path} holds the names of pictures. Give it as dataset.image.")
        given = encoder.get(kind) if isinstance(encoder, Mapping) else encoder
        given = None if (given, kind) == ("tfidf", "image") and "text" in columns.values() else given
        found.append(EmbeddedColumn(name=name, kind=kind, encoder=_encoder(given, kind, sheet, name)))
        sheet.remarks.append(f"{'Text' if kind == 'text' else 'Pictures'}: {name}, by {found[-1].encoder.title}.")
    return found


def _encoder(given: str | None, kind: Kind, sheet: Sheet, column: str) -> "Pretrained | Tfidf":
    from candor.readers.encoders.tfidf import Tfidf

    if given == "tfidf" and kind == "image":
        raise CandorError("TF-IDF cannot encode pictures. Leave out dataset.encoder, or name a model.")
    if given != "tfidf":
        try:
            return Pretrained.named(given or DEFAULTS[kind], kind)
        except EncoderUnavailableError as error:
            if given or kind == "image":
                raise
            sheet.remarks.append(Caution(f"TF-IDF encodes {column}, and is less accurate than the default. {error}"))
    return Tfidf.fit(sheet.columns[column].texts)


def names_pictures(column: Column) -> bool:
    return _most(column, lambda cell: cell[1:].casefold().endswith(ENDINGS))  # an ending alone is a category


def holds_prose(column: Column) -> bool:
    return _most(column, lambda cell: len(cell.split()) > 2)


def _most(column: Column, holds: Callable[[str], bool]) -> bool:
    cells = [] if isinstance(column, NumberColumn) else list(filter(None, column.sample[:200]))
    return 2 * sum(map(holds, cells)) > len(cells)
