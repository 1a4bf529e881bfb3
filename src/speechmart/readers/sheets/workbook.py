"""The rows of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from speechmart.problems import InputError
from speechmart.readers.sheets.native import (
    UnreadableError,
    call_apart,
    list_worksheets,
    read_worksheets,
)
from speechmart.readers.sheets.percentages import scale_zipped
from speechmart.readers.sheets.records import (
    END,
    HEADER_WITHIN,
    check_shape,
    check_size,
    count_named,
)
from speechmart.readers.sheets.sheet import fold_header

ZIP = b"PK\x03\x04"
MAX_CELLS = 30_000_000  # each costs far more memory than in a text file
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def visible_worksheets(data: bytes) -> list[str]:
    with _refusing_damage():
        return [title for title, shown in call_apart(list_worksheets, data).items() if shown]


def workbook_records(data: bytes, expect: Collection[str], worksheet: str | None) -> list[str]:
    tables = _read(data, worksheet)
    found = {
        t: max(count_named(rows[:HEADER_WITHIN], expect)) for t, rows in tables.items() if rows
    }
    best = [title for title, count in found.items() if count == max(found.values())]
    if len(best) > 1 and found[best[0]]:
        message = f"the worksheets {', '.join(best)} all have these columns"
        raise InputError(f'{message}; choose one with sheet = "{best[0]}"', "bad_sheet")
    return tables[best[0]] if best else []


@contextmanager
def _refusing_damage(kinds: type[Exception] = UnreadableError) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        message = f"the workbook is damaged, or locked by a password ({error})"
        raise InputError(message, "bad_sheet") from None


def _read(data: bytes, worksheet: str | None) -> dict[str, list[str]]:
    if data.startswith(ZIP):
        with _refusing_damage(Exception):  # zipfile and ElementTree raise errors of every kind.
            _check_extent(data)
            data = scale_zipped(data)
    with _refusing_damage():
        titles = None if worksheet is None else _titles_like(worksheet, data)
        found = call_apart(read_worksheets, data, titles, END, MAX_CELLS)
    for rows, columns, _ in found.values():
        check_shape(rows, columns, MAX_CELLS)
    return {title: records for title, (_, _, records) in found.items()}


def _titles_like(worksheet: str, data: bytes) -> list[str]:
    known = call_apart(list_worksheets, data)
    if titles := [title for title in known if fold_header(title) == fold_header(worksheet)]:
        return titles
    raise InputError(f"no worksheet {worksheet!r}; it has {', '.join(known)}", "bad_sheet")


def _check_extent(data: bytes) -> None:
    """calamine allocates the whole rectangle, so a stray cell far away is refused here first."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                rows, widest = 0, b""
                for cell in _FILLED_CELL.finditer(archive.read(name)):
                    rows, widest = max(rows, int(cell[2])), max(widest, cell[1].rjust(3, b"@"))
                columns = sum((letter - ord("@")) * 26**n for n, letter in enumerate(widest[::-1]))
                check_shape(rows, columns, MAX_CELLS)
