"""A REDCap export, reduced to what may be published: numbers, choices and dates.

No message quotes a cell, since a cell that does not fit its field may hold anything.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from speechmart.keys import canonical_id
from speechmart.problems import InputError, Problem
from speechmart.readers.redcap.dictionary import Field, without_markup
from speechmart.readers.redcap.headers import is_bookkeeping, name_columns
from speechmart.readers.sheets import Sheet
from speechmart.readers.sheets.dates import is_date
from speechmart.readers.sheets.numbers import MISSING

# REDCap's own codes for why a value is missing. A labelled export has "Unknown (UNK)".
_MISSING_CODE = re.compile(
    r"(.*\()?(NI|INV|UNK|NASK|ASKU|NAV|MSK|NA|NAVU|NP|QS|QI|TRC|UNC|DER|PINF|NINF|OTH)\)?"
)
_LARGEST_UNVALIDATED = 1000  # Scores are smaller, and postcodes and record numbers are larger.


class Export:
    """`columns` holds the cells that may be published, with codes for choices and "" for none."""

    def __init__(self, sheet: Sheet, fields: Sequence[Field]) -> None:
        names, has_labelled_header = name_columns(sheet.header, fields)
        if fields[0].name not in names:
            raise InputError(
                f"it has no column for the dictionary's first field, {fields[0].name}; give the "
                "export and the dictionary of one project",
                "missing_column",
            )
        self.unknown = [
            header
            for header, name in zip(sheet.header, names, strict=True)
            if header and not name and not is_bookkeeping(header)
        ]
        self._sheet = replace(sheet, header=names)
        self._places = {name: place for place, name in enumerate(names) if name}
        self._is_labelled = self._holds_labels(fields, has_labelled_header)
        self.columns: dict[str, list[str]] = {}
        self.fields: dict[str, Field] = {}  # by column
        self.labels: dict[str, dict[str, str]] = {}
        self.withheld: list[str] = []
        self._bad_rows: dict[str, list[int]] = {}
        for field in fields[1:]:
            self._read(field)

    def __len__(self) -> int:
        return len(self._sheet)

    def text(self, name: str) -> list[str]:
        """A column as it was exported, which may hold anything. It is empty if there is none."""
        if name not in self._places:
            return [""] * len(self)
        cells = self._sheet.text(name, verbatim=True)
        # An export that has been through pandas has 1.0 for 1.
        return [c.removesuffix(".0") if c and c.lower() not in MISSING else "" for c in cells]

    def sheet(self, columns: dict[str, list[str]], rows: Sequence[int]) -> Sheet:
        """A sheet of some rows of these columns, whose cells keep their addresses."""
        cells = {name: [column[row] for row in rows] for name, column in columns.items()}
        return replace(
            Sheet.from_columns(cells, self._sheet.row_numbers[list(rows)]),
            value_labels=self.labels,
            column_numbers=[self._places.get(name, 0) for name in columns],
        )

    def problems(self, used: Collection[str]) -> list[Problem]:
        found = [
            Problem(
                "error",
                "bad_cell",
                f"cell {self._sheet.cell(row, name)} ({name}) does not fit its field in the data "
                "dictionary, so it is read as empty",
            )
            for name, rows in self._bad_rows.items()
            if name in used
            for row in rows
        ]
        if self.unknown:
            message = (
                "not read, because they fit no single field of the dictionary: "
                f"{', '.join(self.unknown[:20])}. Download the dictionary again, or export raw data"
            )
            found.append(Problem("warning", "unknown_fields", message))
        if self.withheld:
            message = f"never published, as identifiers or free text: {', '.join(self.withheld)}"
            found.append(Problem("info", "withheld_fields", message))
        return found

    def _holds_labels(self, fields: Sequence[Field], default: bool) -> bool:
        """A label can look like another choice's code, so the whole export is judged at once."""
        votes = 0
        for field in fields:
            if field.kind == "choice":
                cells, labels = set(self.text(field.name)), set(field.choices.values())
                votes += len(cells & labels) - len(cells & field.choices.keys())
        return votes > 0 if votes else default

    def _read(self, field: Field) -> None:
        boxes = {field.checkbox_column(code): text for code, text in field.choices.items()}
        if not any(name in self._places for name in [field.name, *boxes]):
            return
        if field.is_identifier or field.kind == "other" or self._is_free_text(field):
            self.withheld.append(field.name)
        elif field.kind == "checkbox":
            self._read_boxes(field, {name: boxes[name] for name in boxes if name in self._places})
        elif field.kind == "choice":
            self._read_choice(field)
        elif field.kind == "date":
            self._add(field, [cell if is_date(cell) else "" for cell in self.text(field.name)])
        else:
            self._add(field, self._numbers(field))

    def _numbers(self, field: Field) -> list[str]:
        # A comma in an export's number is a decimal mark, since REDCap allows no other.
        cells = {field.name: [cell.replace(",", ".") for cell in self.text(field.name)]}
        numbers = Sheet.from_columns(cells, self._sheet.row_numbers).numbers(field.name, [])
        return ["" if np.isnan(number) else f"{number:.15g}" for number in numbers]

    def _is_free_text(self, field: Field) -> bool:
        """Scores are often typed into fields with no validation, so small numbers are read."""
        if field.kind != "unvalidated":
            return False
        numbers = [abs(float(cell)) for cell in self._numbers(field) if cell]
        filled = sum(
            bool(cell) and not _MISSING_CODE.fullmatch(cell) for cell in self.text(field.name)
        )
        return len(numbers) <= 0.75 * filled or median(numbers) >= _LARGEST_UNVALIDATED

    def _read_choice(self, field: Field) -> None:
        choices = field.choices
        codes = {
            canonical_id(label if self._is_labelled else code): code
            for code, label in choices.items()
        }
        cells = [cell or "" for cell in self._sheet.text(field.name, verbatim=True)]
        meant = {cell: codes.get(canonical_id(without_markup(cell)), "") for cell in set(cells)}
        if all(re.fullmatch(r"-?\d+(\.\d+)?", label) for label in choices.values()):
            meant = {cell: choices.get(code, "") for cell, code in meant.items()}
        else:
            self.labels[field.name] = choices
        self._add(field, [meant[cell] for cell in cells])

    def _read_boxes(self, field: Field, boxes: dict[str, str]) -> None:
        """REDCap exports an unanswered question as boxes that are all clear, which is no answer."""
        ticks = {
            name: [
                cell.lower() in ("1", "checked", label.lower()) and cell != "0"
                for cell in self.text(name)
            ]
            for name, label in boxes.items()
        }
        is_answered = [any(row) for row in zip(*ticks.values(), strict=True)]
        for name, label in boxes.items():
            pairs = zip(ticks[name], is_answered, strict=True)
            self.columns[name] = [str(int(tick)) if answered else "" for tick, answered in pairs]
            self.fields[name], self.labels[name] = field, {"1": label, "0": f"not {label}"}

    def _add(self, field: Field, cells: list[str]) -> None:
        self.columns[field.name], self.fields[field.name] = cells, field
        self._bad_rows[field.name] = [
            row
            for row, (given, read) in enumerate(zip(self.text(field.name), cells, strict=True))
            if given and not read and not _MISSING_CODE.fullmatch(given)
        ]
