"""Columns of texts or of picture files, and the encoder that each gets."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pandas import DataFrame, Series

from candor.errors import refusal
from candor.tabular.columns import distinct, factorized, is_blank
from candor.tabular.encoders.files import EncoderUnavailableError
from candor.tabular.encoders.pictures import GreyScale, picture_path
from candor.tabular.encoders.pretrained import DEFAULTS, MULTILINGUAL, Kind, Pretrained
from candor.tabular.source import source_of

if TYPE_CHECKING:
    from candor.tabular.encoders.tfidf import Tfidf

EncoderName = str | Mapping[Kind, str] | None


@dataclass(frozen=True, kw_only=True)
class EmbeddedColumn:
    name: str
    kind: Kind
    encoder: "Pretrained | Tfidf"

    @classmethod
    def fit_all(
        cls, frame: DataFrame, dtypes: Mapping[str, Any], encoder: EncoderName, prefix: str | None, *, tunable: bool
    ) -> list[Self]:
        """For the columns of the types text and image. One `encoder` serves all, but pictures never get TF-IDF."""
        kinds = {name: kind for name, kind in dtypes.items() if kind in ("text", "image")}
        if encoder and not kinds:
            raise refusal(
                "`dataset.encoder` has nothing to encode. Name a column in `dataset.text` or `dataset.image`."
            )
        if prefix and "text" not in kinds.values():
            raise refusal("`dataset.text_prefix` has no text to go before. Name a column in `dataset.text`.")
        found = []
        for name, kind in kinds.items():
            given = encoder.get(kind) if isinstance(encoder, Mapping) else encoder
            if kind == "text":
                fitted = _text_encoder(frame[name], given, prefix, tunable=tunable)
            else:
                fitted = _picture_encoder(frame[name], None if given == "tfidf" and "text" in kinds.values() else given)
            found.append(cls(name=name, kind=kind, encoder=fitted))
            source_of(frame).notices.append(f"{'Text' if kind == 'text' else 'Pictures'}: {name}, by {fitted.title}.")
        return found

    @property
    def width(self) -> int:
        return self.encoder.width

    def write(self, values: Series, features: np.ndarray) -> None:
        """Into `features` (width, n), at about the size of standardised numbers. An empty cell gives zeros."""
        source, (codes, texts) = source_of(values), factorized(values)
        if len(empty := values.index[is_blank(values)]):
            source.notices.append(f"Column {values.name} is empty in {source.at(empty)}.")
        filled = [code for code, text in enumerate(texts) if text]
        items: list = [self._item(texts[code], source.path) for code in filled]
        vectors = np.zeros((len(texts), self.width), dtype=np.float32)
        if filled:
            vectors[filled] = self.encoder(items) * np.sqrt(self.width)
        features[:] = vectors[codes].T

    def items(self, values: Series) -> np.ndarray:
        """(n,) each cell's text or picture file, and None if it is empty."""
        table, (codes, texts) = source_of(values).path, factorized(values)
        return np.array([self._item(text, table) if text else None for text in texts], dtype=object)[codes]

    def _item(self, cell: str, table: Path) -> str | Path:
        return cell if self.kind == "text" else picture_path(cell, table)


def _picture_encoder(values: Series, given: str | None) -> Pretrained:
    if given == "tfidf":
        raise refusal("TF-IDF cannot encode pictures. Leave out `dataset.encoder`, or name a model.")
    paths = [picture_path(cell, source_of(values).path) for cell in distinct(values) if cell]
    return replace(Pretrained.named(given or DEFAULTS["image"], "image"), greys=GreyScale.fit(paths))


def _text_encoder(values: Series, given: str | None, prefix: str | None, *, tunable: bool) -> "Pretrained | Tfidf":
    from candor.tabular.encoders.tfidf import Tfidf

    if given == "tfidf" and prefix:
        raise refusal("TF-IDF takes no prefix. Leave out `dataset.text_prefix`, or name a model.")
    if given == "tfidf" and tunable:
        raise refusal(
            "TF-IDF cannot be fine-tuned. Leave out `dataset.finetune`, or name a model in `dataset.encoder`."
        )
    if given != "tfidf":
        try:
            return Pretrained.named(given or _default_for(distinct(values)), "text", prefix=prefix)
        except EncoderUnavailableError as error:
            if given or tunable:
                raise
            template = "TF-IDF encodes {name}, and is less accurate than the default. {cause}"
            source_of(values).warn(template, name=values.name, cause=error.args[0])
    return Tfidf.fit(distinct(values))


def _default_for(texts: Sequence[str]) -> str:
    """The English model lacks the letters of many scripts: it gives all Thai sentences the same vector."""
    sample = [text for text in texts[:: 1 + len(texts) // 2000] if text]
    return MULTILINGUAL if 10 * sum(map(_is_in_another_script, sample)) > len(sample) else DEFAULTS["text"]


def _is_in_another_script(text: str) -> bool:
    letters = filter(str.isalpha, unicodedata.normalize("NFKC", text[:500]))
    is_latin = Counter(unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return 4 * is_latin[False] > is_latin[True]  # one Chinese character says as much as several letters
