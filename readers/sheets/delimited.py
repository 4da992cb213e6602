"""Delimited text. The csv module splits the first rows, which show the layout, and pandas the rest, in columns."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas
from pandas.api.types import is_string_dtype

from candor.errors import CandorError
from candor.readers.user_file import MOST_BYTES
from candor.tabular.columns import Column, NumberColumn
from candor.tabular.numbers import MISSING

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_SEPARATORS = "\t;,|"  # on a tie the earlier wins: a file with semicolons may well hold decimal commas
COMMENT_MARKS = ("#", "%", "//")
_GAPS = sorted({spell(gap) for gap in MISSING for spell in (str.lower, str.upper, str.title)} | {"NaN"})
_BLOCK = 2**18  # bytes that fit the cache
_MOST_READ_AGAIN = 3  # columns
_PLAIN_NUMBER = re.compile(r"[+-]?(\d{1,18}\.?\d*|\.\d+)([eE][+-]?\d+)?")

csv.field_size_limit(MOST_BYTES)  # the module has one limit for the process, by default 131,072 characters


class Row(NamedTuple):
    line: int
    cells: list[str]


# csv.Sniffer and clevercsv judge the whole text, titles and comments included; the bulk of the rows should decide.
def find_separator(text: str, *, ragged: bool = False) -> str:
    """With `ragged`, many lines may hold a single cell."""
    lines = [line for line in text[:1_000_000].split("\n")[:300] if line.strip()]
    lines = [line for line in lines if not line.lstrip().startswith(COMMENT_MARKS)] or lines
    lines = [line.partition("{'")[0] + "{}" if "{'" in line and '"' not in line else line for line in lines]

    def agreement(separator: str) -> int:
        """How many rows have the commonest width, if that is 2 or more."""
        widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        split = [count for width, count in widths.items() if width > 1]
        return max(split) if 2 * sum(split) > widths.total() else 0

    best = max(_SEPARATORS, key=agreement)
    weighted_edge = re.compile(r'[^\s,"]+\s+[^\s,"]+(\s+-?\d+(,\d+)?)+\s*')  # its commas are decimal ones
    if best == "," and all(map(weighted_edge.fullmatch, lines[1:-1] or lines)):
        return " "
    if agreement(best) < 0.9 * len(lines) <= agreement(" ") and len(lines[-1].split()) > 2:  # it joins sets, say
        return " "
    if agreement(best):
        return best
    if any(" " not in line for line in lines) and all("::" in line.split()[0] for line in lines):  # as MovieLens has it
        return "::"
    spaced = sum(len(line.split()) > 1 for line in lines)
    return " " if 2 * spaced > len(lines) or (ragged and spaced > sum("," in line for line in lines)) else ","


def split_rows(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    """Takes no more lines than its rows need."""
    held: list[str] = []  # the lines of the row that is being read

    def feed() -> Iterator[str]:
        for text in lines:
            if not held and text.count('"') % 2:
                text = "#" if text.startswith(("#", "%")) and text.lstrip("#%").startswith(" ") else text
            elif not held and separator == " ":
                text = text.replace("\t", " ").strip()
            held.append(text)
            yield text
        held.append("")

    line, reader = 1, partial(csv.reader, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader(feed()):
            if len(held) > 1:  # a stray quote must not swallow the rows below it
                list(reader(held, strict=True))
            yield Row(line, [cell.strip() for cell in cells])
            line += len(held)
            held.clear()
    except csv.Error as error:
        raise CandorError(f"Line {line} of {path} cannot be split into cells ({error}). Check its quotes.") from error


def regular_columns(data: bytes, lines: int, separator: str, like: list[Row]) -> list[Column] | None:
    """The columns of `data`, if each of its `lines` is a row of the same shape as those `like` it.

    pandas pads a short row and numbers no lines, so anything less regular has to be read row by row.
    """
    width = len(like[0].cells)
    if any(len(row.cells) != width for row in like):
        return None
    samples = zip(*(row.cells for row in like), strict=True)
    numeric = {n for n, cells in enumerate(samples) if _are_numbers(set(cells).difference(_GAPS))}
    read = partial(_read, data, separator)
    try:
        frame = read(na_values=dict.fromkeys(numeric, _GAPS))  # to ask for text would be many times slower
    except (ValueError, OverflowError):
        return None
    if frame.shape != (lines, width) or sum(frame.dtypes[n].kind not in "if" for n in numeric) > _MOST_READ_AGAIN:
        return None
    is_plain = cache(partial(_has_plain_integers, data, separator))

    def typed(number: int) -> Column:
        return _stripped(read(dtype=str, usecols=[number])[number])

    def column(number: int) -> Column:
        values = frame[number]
        if number in numeric and values.dtype.kind in "if":
            plain = values.dtype.kind == "i" and is_plain()
            return NumberColumn(values.to_numpy(), partial(typed, number), sample=[], plain=plain)
        return _stripped(values) if number not in numeric and is_string_dtype(values) else typed(number)

    columns = list(map(column, range(width)))
    return columns if _are_all_rows(columns, data, separator) else None


def count_of(mark: str, data: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    codes = np.frombuffer(data, dtype=np.uint8)
    return sum(int(np.count_nonzero(codes[n : n + _BLOCK] == ord(mark))) for n in range(0, len(codes), _BLOCK))


def _are_numbers(cells: set[str]) -> bool:
    return bool(cells) and all(map(_PLAIN_NUMBER.fullmatch, cells))


def _read(data: bytes, separator: str, **options: Any) -> pandas.DataFrame:
    with warnings.catch_warnings(action="ignore", category=pandas.errors.DtypeWarning):
        return pandas.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            keep_default_na=False,
            skipinitialspace=b'"' in data,  # it costs time, and matters only before a quote
            **options,
        )


def _stripped(values: pandas.Series) -> Column:
    codes, texts = values.factorize(use_na_sentinel=False)
    return Column(codes, texts.fillna("").to_numpy(dtype=object).tolist()).map(str.strip)


def _has_plain_integers(data: bytes, separator: str) -> bool:
    """Whether no cell starts as 007 or +7 does, so that a whole number's value tells how it was typed."""
    if b"+" in data or (data.startswith(b"0") and data[1:2].isdigit()):
        return False
    codes, before_a_cell = np.frombuffer(data, dtype=np.uint8), list(f'\n\t "{separator}'.encode())
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK + 2]
        is_digit = block - ord("0") <= 9
        if np.isin(block[:-2][(block[1:-1] == ord("0")) & ~is_digit[:-2] & is_digit[2:]], before_a_cell).any():
            return False
    return True


def _are_all_rows(columns: list[Column], data: bytes, separator: str) -> bool:
    """None is short, empty or a comment."""

    def gaps(column: Column) -> np.ndarray:
        return np.isnan(column.numbers) if isinstance(column, NumberColumn) else column.blank()

    first, texts = columns[0], [column for column in columns if not isinstance(column, NumberColumn)]
    marks = tuple(mark for mark in COMMENT_MARKS if mark[0].encode() in data)
    if marks and not isinstance(first, NumberColumn) and any(text.startswith(marks) for text in first.texts):
        return False
    if not (in_last := gaps(columns[-1])).any():
        return True
    if separator == " " or np.logical_and.reduce([gaps(column)[in_last] for column in columns]).any():
        return False
    texts *= b'"' in data
    quoted = sum(np.array([text.count(separator) for text in column.texts])[column.codes].sum() for column in texts)
    return count_of(separator, data) - quoted == len(first) * (len(columns) - 1)
