"""A row as a page shows it to a person: its values as text, and thumbnails of its pictures."""

from typing import TypedDict

from candor.readers.partial_labels.checked_rows import heading
from candor.tabular.columns import as_text
from candor.tabular.data import LabelData
from candor.tabular.encoders.pictures import as_url, picture_path, thumbnail
from candor.tabular.pixels.pictures import Pictures


class ShownRow(TypedDict):
    pictures: list[str]  # URLs that hold the pictures themselves
    values: list[tuple[str, str]]  # each column's name and cell, texts first


def shown_row(data: LabelData, row: int, *, pixels: int = 640) -> ShownRow:
    """`row` counts in `data.rows`, and `pixels` limits a thumbnail's longer side.

    A picture's file name is left out, because it often gives the class away.
    """
    if data.shown is None:
        features = data.rows.features
        return ShownRow(
            pictures=[as_url(features.image(row), pixels)] if isinstance(features, Pictures) else [], values=[]
        )
    cells = {name: as_text(column.item(data.kept[row])) for name, column in data.shown.values.items()}
    files = [cells.pop(name) for name in data.shown.pictures]
    return ShownRow(
        pictures=[thumbnail(picture_path(file, data.shown.table), pixels) for file in files if file],
        values=[(heading(name), cell) for name, cell in cells.items()],
    )
