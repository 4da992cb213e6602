"""Reads delimited text, spreadsheets and Parquet as rows of text, so that `007` and `NA` stay as typed."""

import codecs
import csv
import gzip
import io
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from candor.errors import CandorError, MissingDataError, suggest

MOST_BYTES = 1_000_000_000
_SEPARATORS = "\t;,|"  # on a tie the earlier wins: a file with semicolons may well hold decimal commas
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
_COMMENT = re.compile(r"\s*(#|%|//)")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(kw_only=True)
class Cells:
    path: Path
    rows: list[Row]  # without the empty ones
    separator: str | None = None  # None for a file that is not text
    remarks: list[str] = field(default_factory=list)


def require_file(path: Path) -> None:
    if not path.is_file():
        raise MissingDataError(f"There is no file {path}. Check the path, which counts from {Path.cwd()}.")
    if path.stat().st_size > MOST_BYTES:
        raise CandorError(f"{path} is larger than the limit of {MOST_BYTES / 1e9:g} GB. Use a part of it.")


def read_cells(
    path: Path, *, separator: str | None = None, sheet: str | None = None, encoding: str | None = None
) -> Cells:
    require_file(path)
    cells = Cells(path=path, rows=[])
    rows: Iterable[Row]
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        rows = _spreadsheet(path, sheet, cells.remarks)
    elif path.suffix.lower() in (".parquet", ".pq"):
        rows = _parquet(path)
    else:
        text = read_text(path, encoding, cells.remarks)
        if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's hint
            separator, text = separator or declared[1], text[declared.end() - 1 :]
        cells.separator = _SEPARATOR_NAMES.get(separator or "", separator) or _find_separator(text)
        if len(cells.separator) != 1:
            raise CandorError(f"The separator should be one character, or one of {', '.join(_SEPARATOR_NAMES)}.")
        rows = _delimited(text, cells.separator, path)
    cells.rows = [row for row in rows if any(row.cells)]
    if not cells.rows:
        raise CandorError(f"{path} is empty. Check that it was saved.")
    return cells


def read_text(path: Path, encoding: str | None = None, remarks: list[str] | None = None) -> str:
    """The file's text with plain line ends, from UTF-8, UTF-16 or Windows-1252 unless told otherwise."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise CandorError(f"{path} unpacks to more than the limit of {MOST_BYTES / 1e9:g} GB. Use a part of it.")
        guess = encoding or _guess_encoding(content)
        text = content.decode(guess)
    except EOFError as error:
        raise CandorError(f"{path} is cut short. Get a whole copy of it.") from error
    except (OSError, UnicodeError, LookupError) as error:
        raise CandorError(
            f"Cannot read {path} as text ({error}). Save it as UTF-8, or set dataset.encoding."
        ) from error
    if "\0" in text:
        raise CandorError(f"{path} is not a text file. Give it its format's usual ending, or save it as CSV.")
    if guess == "cp1252" and not encoding and remarks is not None:
        remarks.append(f"{path.name} is not UTF-8 and was read as Windows-1252; dataset.encoding changes that.")
    text = unicodedata.normalize("NFC", text)  # an accent may be saved as one character or as two
    return text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def is_comment(row: Row) -> bool:
    return _COMMENT.match(row.cells[0]) is not None


def _guess_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for start, name in ((1, "utf-16-le"), (0, "utf-16-be")):
        if content[start:200:2].count(0) > len(content[:200]) / 4:
            return name
    try:
        content.decode()
    except UnicodeError:
        return "cp1252"
    return "utf-8"


# csv.Sniffer and clevercsv judge the whole text, titles and comments included; the bulk of the rows should decide.
def _find_separator(text: str) -> str:
    lines = [line for line in text[:1_000_000].split("\n")[:300] if line.strip()]
    lines = [re.sub(r"\{'.*\}$", "{}", line) for line in lines if not _COMMENT.match(line)] or lines

    def agreement(separator: str) -> int:
        """How many rows have the commonest width, if that is 2 or more."""
        try:
            widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            return 0
        split = [count for width, count in widths.items() if width > 1]
        return max(split) if 2 * sum(split) > widths.total() else 0

    best = max(_SEPARATORS, key=agreement)
    weighted_edge = re.compile(r"[^\s,]+\s+[^\s,]+(\s+-?\d+(,\d+)?)+\s*")  # its commas are decimal ones
    if best == "," and all(map(weighted_edge.fullmatch, lines[1:-1] or lines)):
        return " "
    return best if agreement(best) else " " if 2 * sum(len(line.split()) > 1 for line in lines) > len(lines) else ","


def _delimited(text: str, separator: str, path: Path) -> Iterator[Row]:
    if separator == " ":
        text = re.sub(r"(?m)^ +| +$", "", text.replace("\t", " "))
    # A quote in a comment, or spaces after a closing one, should not upset the parser.
    text = re.sub(r"(?m)^[#%]+ .*$", lambda line: "#" if line[0].count('"') % 2 else line[0], text)
    text = re.sub(rf'(?m)" +(?={re.escape(separator)}|$)', '"', text) if separator != " " else text
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise CandorError(f"Line {line} of {path} cannot be split into cells ({error}). Check its quotes.") from error


def _spreadsheet(path: Path, sheet: str | None, remarks: list[str]) -> list[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise CandorError(f"{path} has no sheet {sheet}. {suggest(sheet, book.sheet_names)}")
            sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else book.sheet_names)}
            name = max(sheets, key=lambda name: sheets[name].height)
            if len(sheets) > 1:
                remarks.append(f"Read the longest sheet of {path.name}, {name}; dataset.sheet picks another.")
            values = sheets[name].to_python(skip_empty_area=False)
    except (CalamineError, OSError) as error:
        raise CandorError(f"Cannot read {path} as a spreadsheet ({error}). Save it again, or as CSV.") from error
    return [Row(line, list(map(as_text, row))) for line, row in enumerate(values, start=1)]


def _parquet(path: Path) -> list[Row]:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError as error:
        raise CandorError("Parquet needs an extra. In Candor's folder: pip install '.[parquet]'") from error
    try:
        table = parquet.read_table(path)
    except (ArrowException, OSError) as error:
        raise CandorError(f"Cannot read {path} as Parquet ({error}). Save it again.") from error
    values = [table.column_names, *zip(*(column.to_pylist() for column in table.columns), strict=True)]
    return [Row(line, list(map(as_text, row))) for line, row in enumerate(values, start=1)]


def as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return json.dumps(list(map(as_text, value)))
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return unicodedata.normalize("NFC", str(value)).strip()
