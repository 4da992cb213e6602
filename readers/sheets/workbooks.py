"""Excel and OpenDocument spreadsheets."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from candor.errors import CandorError, names, suggest
from candor.readers.sheets.delimited import Row
from candor.readers.user_file import UserFile, check_bytes
from candor.tabular.columns import as_text

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_MOST_EMPTY_CELLS = 5_000_000


def workbook_rows(file: UserFile, sheet: str | None) -> list[Row]:
    """Those of the sheet named, or of the longest one that is not hidden."""
    try:
        _check_size(file)
        with CalamineWorkbook.from_filelike(io.BytesIO(file.content)) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise CandorError(f"{file.path} has no sheet {sheet}. {suggest(sheet, book.sheet_names)}")
            listed = [its for its in book.sheets_metadata if its.typ == SheetTypeEnum.WorkSheet]
            visible = [its.name for its in listed if its.visible == SheetVisibleEnum.Visible]
            sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else visible)}
            if not sheets:
                return []
            name = max(sheets, key=lambda name: sheets[name].height)
            values = sheets[name].to_python(skip_empty_area=False)
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error) as error:
        raise CandorError(f"Cannot read {file.path} as a spreadsheet ({error}). Save it again, or as CSV.") from error
    if len(sheets) > 1:
        remedy = file.settable.remedy("To read another, save it alone", "sheet")
        file.remarks.append(f"Read the longest sheet of {file.path.name}, {name}. {remedy}")
    if sheet is None and (hidden := [its.name for its in listed if its.name not in visible]):
        file.remarks.append(f"Passed over the hidden sheets of {file.path.name}: {names(hidden)}.")
    return [Row(line, list(map(as_text, row))) for line, row in enumerate(values, start=1)]


def _check_size(file: UserFile) -> None:
    """calamine allocates the whole rectangle around a sheet's cells, and aborts the process if it cannot."""
    if not zipfile.is_zipfile(io.BytesIO(file.content)):
        return
    with zipfile.ZipFile(io.BytesIO(file.content)) as parts:
        check_bytes(file.path, sum(part.file_size for part in parts.infolist()))
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, parts.namelist()):
            letters, rows, filled = b"A", 0, 0
            for cell in _FILLED_CELL.finditer(parts.read(name)):
                letters = cell[1] if (len(cell[1]), cell[1]) > (len(letters), letters) else letters
                rows, filled = max(rows, int(cell[2])), filled + 1
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
            if rows * columns > _MOST_EMPTY_CELLS + 50 * filled:
                raise CandorError(
                    f"A sheet of {file.path} has only {filled:,} filled cells, yet reaches to column "
                    f"{letters.decode()} and row {rows:,}. Delete the stray cells far from the table, and save again."
                )
