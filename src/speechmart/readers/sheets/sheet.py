"""A sheet's cells, by column, as text, numbers or dates."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from speechmart.problems import InputError
from speechmart.readers.sheets.dates import DateOrder, parse_dates
from speechmart.readers.sheets.numbers import MISSING, Decimal, find_decimal, parse_numbers

Faults = list[str] | None  # where to list bad cells, which then read as missing; None raises
_BLOCK = 100_000  # cells parsed at once: one odd cell slows only its own block


def fold_header(name: str) -> str:
    """The form in which headers are compared: case, spaces and underscores aside."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def name_words(name: str) -> str:
    """A header's words in lower case, with spaces between: `OnsetSite_2` is "onset site 2"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return " ".join(re.findall(r"[^\W\d_]+|\d+|%", spaced))


@dataclass(frozen=True, eq=False)
class Sheet:
    header: list[str]  # an unnamed column is ""
    row_numbers: NDArray[np.int64]  # as a spreadsheet shows them
    cells: pa.Array  # trimmed text, row after row
    separator: str | None  # None for a workbook
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column, code
    titles: Mapping[str, str] = field(default_factory=dict)  # SPSS's variable labels, to columns
    column_numbers: Sequence[int] | None = None  # in the file, if only some columns are here
    files: Sequence[str] | None = None  # each row's own, if several files are stacked
    ordinal: Collection[str] = ()  # the columns whose codes an SPSS file declares to be in order

    @classmethod
    def from_columns(cls, columns: Mapping[str, pa.Array], rows: NDArray[np.int64]) -> "Sheet":
        """A sheet of these columns of text, whose rows have these numbers."""
        order = np.arange(len(rows) * len(columns)).reshape(len(columns), len(rows)).T.ravel()
        texts = [pa.array(cells, pa.large_string()) for cells in columns.values()]
        return cls(list(columns), rows, pa.concat_arrays(texts).take(order), None)

    @classmethod
    def stack(cls, sheets: Mapping[str, "Sheet"]) -> "Sheet":
        """One sheet of the rows of several files that have the same header."""
        return replace(
            next(iter(sheets.values())),
            row_numbers=np.concatenate([sheet.row_numbers for sheet in sheets.values()]),
            cells=pa.concat_arrays([sheet.cells for sheet in sheets.values()]),
            files=[file for file, sheet in sheets.items() for _ in range(len(sheet))],
        )

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.header if name]

    def find(self, name: str) -> str | None:
        """The column's name as the sheet spells it, if it has one."""
        found = self._places.get(name) or self._folded_places.get(fold_header(name))
        found = found or self._places.get(self.titles.get(name, ""))
        if found and len(found) > 1:
            letters = " and ".join(map(_letters, found))
            raise InputError(f"columns {letters} are both named {name!r}; rename one", "bad_sheet")
        return self.header[found[0]] if found else None

    def require(self, name: str) -> str:
        if found := self.find(name):
            return found
        close = difflib.get_close_matches(name, self.columns, 1)
        hint = f"did you mean {close[0]!r}? It" if close else "it"
        has = ", ".join(self.columns[:30]) + (", …" if len(self.columns) > 30 else "")
        raise InputError(f"no column {name!r}; {hint} has {has}", "missing_column")

    def cell(self, row: int, column: str) -> str:
        """A cell's address, such as B7. `row` counts the data's rows from 0."""
        place = self._place(column)
        letters = _letters(self.column_numbers[place] if self.column_numbers else place)
        return f"{letters}{self.row_numbers[row]}" + (
            f" of {self.files[row]}" if self.files else ""
        )

    def keep(self, rows: Sequence[int]) -> "Sheet":
        """Only these rows, which keep their addresses."""
        chosen, width = np.asarray(rows, dtype=np.int64), len(self.header)
        cells = self.cells.take((chosen[:, None] * width + np.arange(width)).ravel())
        files = self.files and [self.files[row] for row in rows]
        return replace(self, row_numbers=self.row_numbers[chosen], cells=cells, files=files)

    def blank(self, codes: Collection[float | str], spared: Collection[str]) -> "Sheet":
        """This sheet with every cell that holds one of the codes emptied, outside `spared`."""
        if not codes:
            return self
        is_code = pc.match_substring_regex(
            self.cells, f"^({'|'.join(map(_code_pattern, codes))})$", ignore_case=True
        )
        applies = np.tile([name not in spared for name in self.header], len(self))
        return replace(self, cells=pc.if_else(pc.and_(is_code, applies), "", self.cells))

    def text(self, column: str, *, verbatim: bool = False, coded: bool = False) -> list[str | None]:
        """A column's cells, with labels in place of codes unless `coded`.

        An empty cell is None and so, unless `verbatim`, are NA and its like.
        """
        missing = {""} if verbatim else MISSING
        cells = self._take([self._place(column)]).to_pylist()
        labels = {} if coded else self.value_labels.get(self.require(column), {})
        return [None if cell.lower() in missing else labels.get(cell, cell) for cell in cells]

    def numbers(self, column: str, faults: Faults = None) -> NDArray[np.float64]:
        """NaN for a missing cell."""
        return self.matrix([column], faults)[:, 0]

    def matrix(self, columns: Sequence[str], faults: Faults = None) -> NDArray[np.float64]:
        """Rows × columns, with NaN for a missing cell."""
        values, bad = self._parse(columns)
        self._report_numbers(columns, bad, faults)
        return values

    def numeric(
        self, columns: Sequence[str] | None = None, faults: Faults = None
    ) -> tuple[list[str], NDArray[np.float64]]:
        """The columns that hold mostly numbers, and their `matrix`. The others are left out."""
        columns = self.columns if columns is None else columns
        values, bad = self._parse(columns)
        mostly = np.count_nonzero(~np.isnan(values), axis=0) >= bad.sum(axis=0)
        kept = [
            index
            for index, name in enumerate(columns)
            # A column of 1,234s holds numbers too, though in doubt.
            if mostly[index] or all(_GROUPED.fullmatch(cell or "0") for cell in self.text(name))
        ]
        names = [columns[index] for index in kept]
        if len(kept) < len(columns):
            values, bad = values[:, kept], bad[:, kept]
        self._report_numbers(names, bad, faults)
        return names, values

    def dates(
        self, column: str, faults: Faults = None, order: DateOrder | None = None
    ) -> list[date | None]:
        """None for a missing cell. Day and month that could be either always raise."""
        cells = self.text(column)
        dates = parse_dates(cells, order, lambda row: f"cell {self.cell(row, column)}")
        for row, (cell, parsed) in enumerate(zip(cells, dates, strict=True)):
            if cell and not parsed:
                self._report(row, column, "is not a date; write it as 2024-03-31", faults)
        return dates

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        return _index(self.header)

    @cached_property
    def _folded_places(self) -> dict[str, list[int]]:
        return _index([fold_header(name) for name in self.header])

    @cached_property
    def _decimal(self) -> Decimal:
        return find_decimal(self.cells, self.separator)

    def _place(self, column: str) -> int:
        return self._places[self.require(column)][0]

    def _take(self, places: Sequence[int]) -> pa.Array:
        starts = np.arange(len(self))[:, None] * len(self.header)
        return self.cells.take((starts + np.asarray(places, dtype=np.int64)).ravel())

    def _parse(self, columns: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        places = [self._place(column) for column in columns]
        values = np.empty((len(self), len(places)))
        bad = np.empty(values.shape, dtype=bool)
        step = max(1, _BLOCK // max(1, len(self)))
        for start in range(0, len(places), step):
            block = places[start : start + step]
            parsed = parse_numbers(self._take(block), self._decimal)
            for whole, part in zip((values, bad), parsed, strict=True):
                whole[:, start : start + step] = part.reshape(len(self), len(block))
        return values, bad

    def _report_numbers(self, names: Sequence[str], bad: NDArray[np.bool_], faults: Faults) -> None:
        for row, index in np.argwhere(bad).tolist():
            in_doubt = _GROUPED.fullmatch(self._value(row, names[index]))
            why = "could be thousands or a decimal; write it as 1234 or 1.2340"
            self._report(row, names[index], why if in_doubt else "is not a number", faults)

    def _value(self, row: int, column: str) -> str:
        return str(self.cells[row * len(self.header) + self._place(column)].as_py())

    def _report(self, row: int, column: str, why: str, faults: Faults) -> None:
        value = self._value(row, column)[:40]
        message = f"cell {self.cell(row, column)} ({column}): {value!r} {why}"
        if faults is None:
            raise InputError(message, "bad_cell")
        faults.append(message)


_GROUPED = re.compile(r"[+-]?\d{1,3}([.,]\d{3})?")


def _code_pattern(code: float | str) -> str:
    """-99 is also written -99.0, -99,00 and with a typographic minus."""
    if isinstance(code, str):
        return re.escape(code.strip())
    whole, _, decimals = f"{abs(code):.15g}".partition(".")
    sign = "[-−–]" if code < 0 else r"\+?"
    return sign + whole + (f"[.,]{decimals}0*" if decimals else "([.,]0*)?")


def _index(names: list[str]) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        if name:
            places.setdefault(name, []).append(place)
    return places


@cache
def _letters(place: int) -> str:
    before, last = divmod(place, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
