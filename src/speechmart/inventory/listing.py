"""What one source lists: an entry for each of its files, or for each row of its sheet."""

import datetime
import math
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from speechmart.inventory.files import Files
from speechmart.keys import KEYS, SITE_NAMES, canonical_id
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets import Sheet, check_size
from speechmart.readers.sheets.dates import parse_dates
from speechmart.settings.patterns import Pattern
from speechmart.settings.sources import Source
from speechmart.settings.study import Study

_KEYS = frozenset(KEYS)


@dataclass(eq=False, slots=True)
class Entry:
    keys: dict[str, str]  # only those that the source gives
    path: str  # the file it stands for, or else its sheet
    where: str  # for messages: the file, or the sheet and row
    date: datetime.date | None = None
    day: int | None = None
    traits: dict[str, str] = field(default_factory=dict)  # a path's further placeholders
    site: str | None = None
    repeat: str | None = None  # which instance of a repeating REDCap form

    @classmethod
    def from_path(cls, path: str, placeholders: dict[str, str]) -> "Entry":
        if placeholders.keys() <= _KEYS:
            return cls(placeholders, path, path)
        keys = {name: text for name, text in placeholders.items() if name in KEYS}
        traits = {name: text for name, text in placeholders.items() if name not in KEYS}
        site = next((text for name, text in traits.items() if name.lower() in SITE_NAMES), None)
        return cls(keys, path, path, traits=traits, site=site)

    @property
    def has_time(self) -> bool:
        return "session" in self.keys or self.date is not None or self.day is not None


@dataclass
class Listing:
    source: Source
    path: str  # of the sheet, or the pattern
    entries: list[Entry]
    sheet: Sheet | None = None  # its rows are the entries
    columns: dict[str, str] = field(default_factory=dict)  # our name: the sheet's
    needs_time: bool = False  # whether its scores belong to visits, even where a row names none

    def only(self, rows: Sequence[int]) -> "Listing":
        """A copy with only these rows."""
        copy = replace(self, columns=dict(self.columns))
        copy.keep(rows)
        return copy

    def keep(self, rows: Sequence[int]) -> None:
        if len(rows) < len(self.entries):
            self.entries = [self.entries[row] for row in rows]
            self.sheet = None if self.sheet is None else self.sheet.keep(rows)

    def cell(self, row: int, name: str) -> str:
        if self.sheet is not None and name in self.columns:
            cell = f"cell {self.sheet.cell(row, self.columns[name])}"
            return cell if self.sheet.files else f"{self.path} {cell}"
        return self.entries[row].where

    def home(self, entry: Entry) -> str:
        """The file to mend if the entry is wrong."""
        return entry.path if self.sheet is None or self.sheet.files else self.path

    @contextmanager
    def faults(self, problems: list[Problem]) -> Iterator[list[str]]:
        """Gathers a sheet's bad cells as problems."""
        found: list[str] = []
        with naming(self.path):
            yield found
        problems += [Problem("error", "bad_cell", message, self.path) for message in found]

    def read_times(self) -> None:
        """Parse the entries' dates and days. Raises InputError if the dates' order is in doubt."""
        texts = [entry.keys.get("date") for entry in self.entries]
        if not any(texts) and not any("day" in entry.keys for entry in self.entries):
            return
        dates = parse_dates(texts, self.source.date_order, lambda row: self.cell(row, "date"))
        for entry, date, day in zip(self.entries, dates, self._days(), strict=True):
            entry.date, entry.day = date, math.floor(day) if abs(day) < 1e6 else None

    def drop_bad_times(self, problems: list[Problem]) -> None:
        """Leave out each entry whose date or day could not be read."""
        kept = []
        for row, entry in enumerate(self.entries):
            if "date" in entry.keys and entry.date is None:
                key, why = "date", "is not a date; write it as 2024-03-31"
            elif "day" in entry.keys and entry.day is None:
                key, why = "day", "is not a number of days"
            else:
                kept.append(row)
                continue
            message = f"{self.cell(row, key)}: {entry.keys[key][:40]!r} {why}"
            problems.append(Problem("error", f"bad_{key}", message, self.home(entry)))
        self.keep(kept)

    def _days(self) -> list[float]:
        if self.sheet is not None and "day" in self.columns:
            return list(self.sheet.numbers(self.columns["day"], []))
        return [_number(entry.keys.get("day", "nan")) for entry in self.entries]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Puts the file's name on an error from its reader."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}", error.code) from None


def read_file(study: Study, path: str) -> bytes:
    file = study.folder / path
    try:
        check_size(file.stat().st_size)
        return file.read_bytes()
    except FileNotFoundError:
        message = f"no such file as {file}; mount it, or correct the path in study.toml"
        raise InputError(message, "missing_file") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def list_pattern(
    study: Study, source: Source, files: Files, refused: dict[str, Problem]
) -> Listing:
    """`refused` gains the files that fit the pattern in more than one way."""
    pattern, fixed = Pattern(source.path or "", study.tasks), source.fixed
    entries, ambiguous, root = [], [], posixpath.join(pattern.root, "")
    for below in files.below(pattern.root):
        path = root + below
        try:
            keys = pattern.match(below)
        except InputError as error:
            refused[path] = error.as_problem(path)
            ambiguous.append(f"{path}: {error}")
            continue
        if keys is not None and all(keys.values()) and is_printable(path):
            entries.append(Entry.from_path(path, keys | fixed))
    if not entries:
        there = [posixpath.join(pattern.root, path) for path in files.below(pattern.root)]
        suffix = posixpath.splitext(pattern.text)[1].lower()
        there.sort(key=lambda path: not path.lower().endswith(suffix))
        hint = (
            f"The folder has {', '.join(there[:3])}"
            if there
            else "The folder is empty; is it mounted?"
        )
        message = f"[[{source.section}]] path {source.path!r} matches no file"
        raise InputError(f"{message}. {ambiguous[0] if ambiguous else hint}", "no_match")
    return Listing(source, pattern.text, entries)


def is_printable(path: str) -> bool:
    """False for a name that is not valid in the system's encoding, which no table can hold."""
    return path.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in path)


def exists(study: Study, path: str) -> bool:
    return posixpath.isfile(study.folder / path)


def agree(given: dict[str, str], keys: dict[str, str]) -> bool:
    """Whether every given key has that value among `keys`."""
    return all(canonical_id(text) == canonical_id(keys.get(key, "")) for key, text in given.items())
