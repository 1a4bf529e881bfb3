"""Tables whose columns have types: SPSS, Stata, SAS and Parquet files."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from speechmart.problems import InputError
from speechmart.readers.sheets.native import UnreadableError, call_apart, read_statistical
from speechmart.readers.sheets.records import check_shape
from speechmart.readers.sheets.sheet import Sheet

# Each suffix's program, and the function of pyreadstat that reads it.
_STATISTICAL = {
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
}
TYPED_SUFFIXES = (*_STATISTICAL, ".parquet")


def read_typed_file(name: str, data: bytes, catalog: bytes | None = None) -> Sheet:
    """Rows are numbered from 1, as these programs show them. `catalog` holds SAS's value labels."""
    suffix = PurePath(name).suffix.lower()
    return _read_parquet(data) if suffix == ".parquet" else _read_statistical(suffix, data, catalog)


def _read_parquet(data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)  # Reading does not check that text is UTF-8.
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"not a readable Parquet file ({error})", "bad_sheet") from None
    return _as_sheet(
        {
            name: column.combine_chunks()
            for name, column in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")  # These are pandas' row numbers.
        }
    )


def _read_statistical(suffix: str, data: bytes, catalog: bytes | None) -> Sheet:
    """pyreadstat gives None for every value that the file declares missing."""
    program, function = _STATISTICAL[suffix]
    try:
        columns, metadata = call_apart(read_statistical, data, function, catalog)
    except UnreadableError as error:
        raise InputError(f"not a readable {program} file ({error})", "bad_sheet") from None
    if not all(columns) or len(set(map(len, columns.values()))) > 1:
        raise InputError(f"not a readable {program} file (its columns are damaged)", "bad_sheet")
    about = SimpleNamespace(**metadata)
    formats = about.value_labels
    # Widening Stata's single precision would turn 157.3 into 157.300003.
    single = {name for name, kind in about.readstat_variable_types.items() if kind == "float"}
    sheet = _as_sheet(
        {
            name: pa.array(cells, pa.float32() if name in single else None, from_pandas=True)
            for name, cells in columns.items()
        }
    )
    labels = {
        name: {_code_text(code): str(label).strip() for code, label in formats[used].items()}
        for name, used in about.variable_to_label.items()
        if used in formats
    }
    titles = {title: name for name, title in about.column_names_to_labels.items() if title}
    ordinal = {name for name, level in about.variable_measure.items() if level == "ordinal"}
    return replace(sheet, value_labels=labels, titles=titles, ordinal=ordinal)


def _code_text(code: Any) -> str:
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code).strip()


def _as_sheet(columns: dict[str, pa.Array]) -> Sheet:
    if not columns:
        raise InputError("the sheet is empty", "bad_sheet")
    rows = len(next(iter(columns.values())))
    check_shape(rows, len(columns))
    texts = {name: _as_text(cells) for name, cells in columns.items()}
    return Sheet.from_columns(texts, np.arange(1, rows + 1))


def _as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type) or pa.types.is_boolean(cells.type):
        with suppress(pa.ArrowException):  # A long ID must not be written with an exponent.
            cells = cells.cast(pa.int64())
    try:
        return pc.utf8_trim_whitespace(cells.cast(pa.large_string()).fill_null(""))
    except pa.ArrowException:  # Lists and raw bytes are listed as text, and never used.
        return pa.array(["(not a number)"] * len(cells), pa.large_string())
