"""Excel and OpenDocument spreadsheets."""

import io
import re
import zipfile

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from candor.errors import CandorError, names, suggest
from candor.readers.raw_table import RawTable, Row
from candor.readers.user_file import UserFile, check_bytes
from candor.tabular.columns import as_text

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_MOST_EMPTY_CELLS = 5_000_000


def parse(file: UserFile) -> RawTable:
    """The sheet that is named, or the longest one that is not hidden."""
    source, wanted = file.source, file.sheet
    with file.parsing("a spreadsheet", "Save it again, or as CSV"):
        _check_size(file)
        with CalamineWorkbook.from_filelike(io.BytesIO(file.content)) as book:
            if wanted is not None and wanted not in book.sheet_names:
                raise CandorError(f"{file.path} has no sheet {wanted}. {suggest(wanted, book.sheet_names)}")
            listed = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            visible = [sheet.name for sheet in listed if sheet.visible == SheetVisibleEnum.Visible]
            sheets = [book.get_sheet_by_name(name) for name in ([wanted] if wanted else visible)]
            longest = max(sheets, key=lambda sheet: sheet.height, default=None)
            values = [] if longest is None else longest.to_python(skip_empty_area=False)
    if longest is not None and len(sheets) > 1:
        remedy = source.remedy("To read another, save it alone", "sheet")
        source.note("Read the longest sheet of {file}, {name}. {remedy}", name=longest.name, remedy=remedy)
    if wanted is None and (hidden := [sheet.name for sheet in listed if sheet.name not in visible]):
        source.note("Passed over the hidden sheets of {file}: {hidden}.", hidden=names(hidden))
    rows = (Row(line, list(map(as_text, row))) for line, row in enumerate(values, start=1))
    return RawTable.of_rows([row for row in rows if any(row.cells)], source)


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
