"""Columns of texts or of picture files, and the encoder that each gets."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from candor.errors import CandorError, listed, warning
from candor.readers.sheets.sheet import Sheet
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.encoders.files import EncoderUnavailableError
from candor.tabular.encoders.pictures import ENDINGS, GreyScale, picture_path
from candor.tabular.encoders.pretrained import DEFAULTS, MULTILINGUAL, Kind, Pretrained

if TYPE_CHECKING:
    from candor.tabular.encoders.tfidf import Tfidf

EncoderName = str | Mapping[Kind, str] | None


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


def embedded_columns(
    sheet: Sheet, columns: Mapping[str, Kind], encoder: EncoderName, text_prefix: str | None = None
) -> list[EmbeddedColumn]:
    """One name for `encoder` serves every column, except that pictures never get TF-IDF."""
    if text_prefix and "text" not in columns.values():
        raise CandorError("dataset.text_prefix has no text to go before. Name a column in dataset.text.")
    found = []
    for name, kind in columns.items():
        if sheet.columns[name].blank().all():
            raise CandorError(f"Column {name} of {sheet.path} is empty. Leave it out of dataset.{kind}.")
        if kind == "text" and names_pictures(sheet.columns[name]):
            raise CandorError(f"Column {name} of {sheet.path} holds the names of pictures. Give it as dataset.image.")
        given = encoder.get(kind) if isinstance(encoder, Mapping) else encoder
        given = None if (given, kind) == ("tfidf", "image") and "text" in columns.values() else given
        found.append(EmbeddedColumn(name=name, kind=kind, encoder=_encoder(given, kind, sheet, name, text_prefix)))
        sheet.remarks.append(f"{'Text' if kind == 'text' else 'Pictures'}: {name}, by {found[-1].encoder.title}.")
    return found


def _encoder(given: str | None, kind: Kind, sheet: Sheet, column: str, prefix: str | None) -> "Pretrained | Tfidf":
    from candor.tabular.encoders.tfidf import Tfidf

    if given == "tfidf" and kind == "image":
        raise CandorError("TF-IDF cannot encode pictures. Leave out dataset.encoder, or name a model.")
    if kind == "image":
        encoder = Pretrained.named(given or DEFAULTS[kind], kind)
        paths = [picture_path(cell, sheet.path) for cell in sheet.columns[column].texts if cell]
        return replace(encoder, greys=GreyScale.fit(paths))
    if given == "tfidf" and prefix:
        raise CandorError("TF-IDF takes no prefix. Leave out dataset.text_prefix, or name a model.")
    if given != "tfidf":
        try:
            return Pretrained.named(given or _default_for(sheet.columns[column].texts), kind, prefix=prefix)
        except EncoderUnavailableError as error:
            if given:
                raise
            sheet.remarks.append(warning(f"TF-IDF encodes {column}, and is less accurate than the default. {error}"))
    return Tfidf.fit(sheet.columns[column].texts)


def _default_for(texts: Sequence[str]) -> str:
    """The English model lacks the letters of many scripts: it gives all Thai sentences the same vector."""
    sample = [text for text in texts[:: 1 + len(texts) // 2000] if text]
    return MULTILINGUAL if 10 * sum(map(_is_in_another_script, sample)) > len(sample) else DEFAULTS["text"]


def _is_in_another_script(text: str) -> bool:
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text[:500]))
    is_latin = Counter(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return 4 * is_latin[False] > is_latin[True]  # one Chinese character says as much as several letters


def names_pictures(column: Column) -> bool:
    return _most(column, lambda cell: cell[1:].casefold().endswith(ENDINGS))  # an ending alone is a category


def holds_prose(column: Column) -> bool:
    return _most(column, lambda cell: len(cell.split()) > 2)


def _most(column: Column, holds: Callable[[str], bool]) -> bool:
    cells = [] if isinstance(column, NumberColumn) else list(filter(None, column.sample[:200]))
    return 2 * sum(map(holds, cells)) > len(cells)
