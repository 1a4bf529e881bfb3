"""The rows of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Collection

from speechmart.problems import InputError
from speechmart.readers.sheets.percentages import scale_zipped, xls_percentages
from speechmart.readers.sheets.records import (
    END,
    HEADER_WITHIN,
    check_shape,
    check_size,
    count_named,
)
from speechmart.readers.sheets.sheet import fold_header

ZIP, OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_CELLS = 30_000_000  # each costs far more memory than in a text file
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def workbook_records(data: bytes, expect: Collection[str], worksheet: str | None) -> list[str]:
    try:
        tables = _read(data, worksheet)
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        message = f"the workbook is damaged, or locked by a password ({error})"
        raise InputError(message, "bad_sheet") from None
    found = {
        t: max(count_named(rows[:HEADER_WITHIN], expect)) for t, rows in tables.items() if rows
    }
    best = [title for title, count in found.items() if count == max(found.values())]
    if len(best) > 1 and found[best[0]]:
        message = f"the worksheets {', '.join(best)} all have these columns"
        raise InputError(f'{message}; choose one with sheet = "{best[0]}"', "bad_sheet")
    return tables[best[0]] if best else []


def _read(data: bytes, worksheet: str | None) -> dict[str, list[str]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if data.startswith(ZIP):
        _check_extent(data)
        data = scale_zipped(data)
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    titles = [
        sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
    ]
    if worksheet is not None:
        titles = [
            title for title in book.sheet_names if fold_header(title) == fold_header(worksheet)
        ]
        if not titles:
            has = ", ".join(book.sheet_names)
            raise InputError(f"no worksheet {worksheet!r}; it has {has}", "bad_sheet")
    percentages = list(xls_percentages(data)) if data.startswith(OLE) else []
    tables = {}
    for title in titles:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        rows = sheet.to_python(skip_empty_area=False)
        for name, number, column, shown in percentages:
            if name == title:
                rows[number][column] = shown
        tables[title] = [END.join(map(_cell_text, row)) for row in rows]
    return tables


def _check_extent(data: bytes) -> None:
    """calamine allocates the whole rectangle, so one stray cell far away would end the process."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                rows, widest = 0, b""
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    rows, widest = max(rows, int(cell[2])), max(widest, cell[1].rjust(3, b"@"))
                columns = sum((letter - ord("@")) * 26**n for n, letter in enumerate(widest[::-1]))
                check_shape(rows, columns, MAX_CELLS)


def _cell_text(value: object) -> str:
    text = str(value)
    return text.removesuffix(".0") if isinstance(value, float) else text.replace(END, " ")
