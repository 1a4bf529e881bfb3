"""Printing rows, so that users' text stays text in a terminal and in a spreadsheet."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TextIO

from speechmart.cells import as_cell

if TYPE_CHECKING:
    import pandas as pd

TABLE_ROWS = 200
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Format(StrEnum):
    table = "table"
    csv = "csv"


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(as_cell, columns))
    writer.writerows(map(as_cell, row) for row in rows)


def write_frame(file: BinaryIO, frame: "pd.DataFrame") -> None:
    """As `write_csv`, but through Arrow, which prints numbers several times as fast."""
    import pyarrow as pa
    import pyarrow.csv

    header = io.StringIO()
    write_csv(header, list(frame.columns), [])
    file.write(header.getvalue().encode())
    names = frame.select_dtypes(["object", "str"]).columns
    safe = {
        c: frame[c].map({text: as_cell(text) for text in frame[c].dropna().unique()}) for c in names
    }
    table = pa.Table.from_pandas(frame.assign(**safe), preserve_index=False)
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def printable(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else "NULL" if value is None else str(value)
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: str) -> None:
    print(printable(text))


def print_rows(
    columns: Sequence[str], rows: Iterable[Sequence[object]], format: str = Format.table
) -> None:
    if format == Format.csv:
        write_csv(sys.stdout, columns, rows)
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = list(islice(rows, TABLE_ROWS + 1))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, column in enumerate(columns):
        is_number = any(isinstance(row[position], int | float) for row in shown)
        justify = "right" if is_number else "left"
        table.add_column(Text(printable(column)), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in shown[:TABLE_ROWS]:
        table.add_row(*(Text(printable(value), "dim" if value is None else "") for value in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
    if len(shown) > TABLE_ROWS:
        print(f"These are the first {TABLE_ROWS} rows. --format csv prints them all.")


def show_frame(
    frame: "pd.DataFrame", output: Path | None, format: Format, brief: list[str] | None = None
) -> None:
    """Write a frame to a CSV file or print it. A terminal gets only the `brief` columns."""
    if output:
        with output.open("wb") as file:
            write_frame(file, frame)
        print(printable(f"Wrote {len(frame):,} rows to {output}."), file=sys.stderr)
    elif format == Format.csv:
        write_frame(sys.stdout.buffer, frame)
    else:
        shown = (frame.filter(brief) if brief else frame).head(TABLE_ROWS + 1).astype(object)
        print_rows(list(shown.columns), shown.where(shown.notna(), None).itertuples(index=False))
