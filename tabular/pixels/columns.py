"""A table's column of picture files, read as pixels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pandas import DataFrame, Series

from candor.errors import names
from candor.tabular.columns import cells_of, is_blank
from candor.tabular.encoders.pictures import picture_path
from candor.tabular.feature_roles import names_pictures
from candor.tabular.frames import find
from candor.tabular.pixels.formats import PictureFormat
from candor.tabular.pixels.pictures import Pictures, format_of_files
from candor.tabular.source import source_of


@dataclass(frozen=True, kw_only=True)
class PixelEncoding:
    """Takes the place of a `FeatureEncoding` for a method that learns from pixels."""

    names: list[str]  # the column; none if the model was fitted on arrays
    format: PictureFormat

    @classmethod
    def fit(cls, values: Series, longest_side: int | None) -> Self:
        return cls(names=[str(values.name)], format=format_of_files(_paths(values), longest_side))

    def __call__(self, frame: DataFrame, *, decimal: object = None) -> Pictures:
        return Pictures.of_files(_paths(frame[find(frame, *self.names) or picture_column(frame)]), self.format)

    def missing_rows(self, features: Pictures) -> dict[int, np.ndarray]:
        """No row is filled in, since a missing picture is refused."""
        return {}


def picture_column(frame: DataFrame) -> str:
    found, source = [name for name in frame if names_pictures(frame[name])], source_of(frame)
    if len(found) == 1:
        return found[0]
    if not found:
        problem = "This method learns from pictures, and no column of {path} names picture files. {remedy}"
        raise source.error(problem, remedy=source.remedy("Add such a column", "image"))
    doubt = "This method learns from one picture in each row, and {path} has them in {found}."
    if source.options is not None and "image" not in source.options:
        raise source.error(doubt + " Keep one of those columns.", found=names(found))
    raise source.error(doubt + " Choose one, as with `dataset.image={first}`.", found=names(found), first=found[0])


def _paths(values: Series) -> list[Path]:
    source = source_of(values)
    if len(empty := values.index[is_blank(values)]):
        template = "Column {name} of {path} names no picture in {at}. Name one, or remove the row."
        raise source.error(template, name=values.name, at=source.at(empty))
    return [picture_path(cell, source.path) for cell in cells_of(values).tolist()]
