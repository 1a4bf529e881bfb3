"""Calls calamine, xlrd and ReadStat in a child process, with limits on its memory and time.

One wrong byte can crash such a library, or make it ask for all the memory there is. The child runs
this file as a script, and starts quickly because nothing here imports the rest of speechmart.
"""

import importlib
import io
import os
import pickle
import re
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

Result = TypeVar("Result")
Worksheet = tuple[int, int, list[str]]  # its numbers of rows and columns, and its records

OLE = b"\xd0\xcf\x11\xe0"  # how an xls file starts

# Each limit is a fixed allowance, and a further one for each byte of the file.
MEMORY_BYTES, MEMORY_PER_BYTE = 3_000_000_000, 200
CPU_S, CPU_S_PER_BYTE = 30, 5e-6


class UnreadableError(Exception):
    """The library refused the file, or did not survive it."""


def call_apart(function: Callable[..., Result], data: bytes, *arguments: object) -> Result:
    """`function(data, *arguments)` in a child process, for a function of this module."""
    child = subprocess.run(
        [sys.executable, "-P", __file__, function.__name__],
        input=pickle.dumps((data, *arguments)),
        capture_output=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # Each thread would reserve memory.
        check=False,
    )
    if child.returncode < 0:
        raise UnreadableError("its reader crashed, or ran out of memory or time")
    if child.returncode:
        raise RuntimeError(child.stderr.decode(errors="replace"))
    result: Result
    result, failure = pickle.loads(child.stdout)
    if failure:
        raise UnreadableError(failure)
    return result


def list_worksheets(data: bytes) -> dict[str, bool]:
    """Each worksheet's title, and whether it is visible."""
    from python_calamine import CalamineWorkbook

    return _visibility(CalamineWorkbook.from_filelike(io.BytesIO(data)))


def read_worksheets(
    data: bytes, titles: Sequence[str] | None, separator: str, max_cells: int
) -> dict[str, Worksheet]:
    """These worksheets, or else the visible ones. One with over `max_cells` has no records."""
    from python_calamine import CalamineWorkbook

    def as_text(value: object) -> str:
        text = str(value)
        return text.removesuffix(".0") if isinstance(value, float) else text.replace(separator, " ")

    book, found = CalamineWorkbook.from_filelike(io.BytesIO(data)), {}
    percentages = list(_xls_percentages(data)) if data.startswith(OLE) else []
    for title in titles or [name for name, is_visible in _visibility(book).items() if is_visible]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        height, width = (last + 1 for last in sheet.end or (-1, -1))
        rows = sheet.to_python(skip_empty_area=False) if height * width <= max_cells else []
        for name, row, column, value in percentages if rows else ():
            if name == title:
                rows[row][column] = value
        found[title] = height, width, [separator.join(map(as_text, row)) for row in rows]
    return found


def _xls_percentages(data: bytes) -> Iterator[tuple[str, int, int, float]]:
    """The worksheet, row, column and shown value of each percentage in an xls file."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    keys = {key for key, kind in book.format_map.items() if is_percent(kind.format_str or "")}
    styles = {number for number, style in enumerate(book.xf_list) if style.format_key in keys}
    for sheet in book.sheets() if styles else ():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                    yield sheet.name, row, column, float(f"{cell.value * 100:.15g}")


def is_percent(number_format: str) -> bool:
    """A percent sign that is quoted or escaped is only text, and scales nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format)


def _visibility(book: Any) -> dict[str, bool]:
    from python_calamine import SheetVisibleEnum

    return {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in book.sheets_metadata}


def read_statistical(
    data: bytes, function: str, catalog: bytes | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns and the metadata that this function of pyreadstat gives."""
    import pyreadstat

    columns, about = getattr(pyreadstat, function)(io.BytesIO(data), output_format="dict")
    if catalog:
        about.value_labels = pyreadstat.read_sas7bcat(io.BytesIO(catalog))[1].value_labels
    return columns, vars(about)


def _answer(function: str) -> None:
    arguments = pickle.load(sys.stdin.buffer)
    # A library that cannot be imported is a fault of the installation, and not of the file.
    importlib.import_module("pyreadstat" if function == "read_statistical" else "python_calamine")
    for kind, limit in (
        (resource.RLIMIT_AS, MEMORY_BYTES + MEMORY_PER_BYTE * len(arguments[0])),
        (resource.RLIMIT_CPU, CPU_S + round(CPU_S_PER_BYTE * len(arguments[0]))),
        (resource.RLIMIT_CORE, 0),  # A core dump would hold the patients' data.
    ):
        with suppress(ValueError):  # The limit may be lower already.
            resource.setrlimit(kind, (limit, limit))
    try:
        answer = pickle.dumps((globals()[function](*arguments), None))
    except BaseException as error:  # A panic in calamine's Rust is no Exception.
        answer = pickle.dumps((None, str(error)[:200] or type(error).__name__))
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    _answer(sys.argv[1])
