"""What one source lists: an entry for each of its files, or for each row of its sheet."""

import datetime
import math
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from speechmart.clutter import is_clutter
from speechmart.inventory.files import Files
from speechmart.keys import KEYS, canonical_id
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets import Sheet, check_size, fold_header, read_sheet
from speechmart.readers.sheets.dates import parse_dates
from speechmart.settings.patterns import Pattern, tidy_path
from speechmart.settings.sources import WHEN, FileSource, Source
from speechmart.settings.study import Study

# Other headers that are taken for our names.
_ALIASES = {
    "participant": ("participant_id",),
    "session": ("session_id",),
    "date": ("session_date",),
    "path": ("file", "filename"),
    "start": ("start_s", "onset", "tmin"),
    "end": ("end_s", "offset", "tmax"),
    "label": ("text", "phrase"),
}


@dataclass(eq=False)
class Entry:
    keys: dict[str, str]  # only those that the source gives
    path: str  # the file it stands for, or else its sheet
    where: str  # for messages: the file, or the sheet and row
    date: datetime.date | None = None
    day: int | None = None


@dataclass
class Listing:
    source: Source
    path: str  # of the sheet, or the pattern
    entries: list[Entry]
    sheet: Sheet | None = None  # its rows are the entries
    columns: dict[str, str] = field(default_factory=dict)  # our name: the sheet's

    def keep(self, rows: Sequence[int]) -> None:
        if len(rows) < len(self.entries):
            self.entries = [self.entries[row] for row in rows]
            self.sheet = None if self.sheet is None else self.sheet.keep(rows)

    def cell(self, row: int, name: str) -> str:
        if self.sheet is not None and name in self.columns:
            return f"{self.path} cell {self.sheet.cell(row, self.columns[name])}"
        return self.entries[row].where

    def home(self, entry: Entry) -> str:
        """The file to mend if the entry is wrong."""
        return entry.path if self.sheet is None else self.path

    @contextmanager
    def faults(self, problems: list[Problem]) -> Iterator[list[str]]:
        """Gathers a sheet's bad cells as problems."""
        found: list[str] = []
        with naming(self.path):
            yield found
        problems += [Problem("error", "bad_cell", message, self.path) for message in found]

    def read_times(self, problems: list[Problem]) -> None:
        """Parse dates and days. An entry with one that cannot be read is left out."""
        texts = [entry.keys.get("date") for entry in self.entries]
        dates = parse_dates(texts, self.source.date_order, lambda row: self.cell(row, "date"))
        kept = []
        for row, (entry, date, day) in enumerate(
            zip(self.entries, dates, self._days(), strict=True)
        ):
            entry.date, entry.day = date, math.floor(day) if abs(day) < 1e6 else None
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


def list_sheet(
    study: Study, source: Source, path: str, required: Sequence[str] = ("participant",)
) -> Listing:
    """A sheet that cannot be read stops the run, since going on would publish wrong tables."""
    path = tidy_path(path)
    with naming(path):
        expect = [*source.columns.values(), *(n for n in required if n not in source.columns)]
        sheet = read_sheet(path, read_file(study, path), expect=expect, worksheet=source.sheet)
        columns = _find_columns(source, sheet)
        for name in required:
            if name not in columns and name not in source.fixed:
                raise InputError(
                    f'which column is the {name}? Add {name} = "…" to columns in '
                    f"[[{source.section}]]. It has {', '.join(sheet.columns[:30])}",
                    "missing_column",
                )
        texts = {key: _key_column(sheet, key, columns[key]) for key in KEYS if key in columns}
    fixed = source.fixed
    entries = [
        Entry(
            {key: text for key, column in texts.items() if (text := column[row])} | fixed,
            path,
            f"{path} row {number}",
        )
        for row, number in enumerate(sheet.row_numbers)
    ]
    return Listing(source, path, entries, sheet, columns)


def _key_column(sheet: Sheet, key: str, column: str) -> list[str | None]:
    return sheet.text(column, verbatim=key in ("task", "item"))  # "na" is a syllable


def _find_columns(source: Source, sheet: Sheet) -> dict[str, str]:
    columns = {ours: sheet.require(theirs) for ours, theirs in source.columns.items()}
    taken = {*columns.values(), *getattr(source, "ignore", ()), *getattr(source, "assessments", ())}
    taken = set(map(fold_header, taken))
    # Scores and exclusions that say how they find their session need no second way.
    settled = source.section in ("assessments", "exclusions") and columns.keys() & set(WHEN)
    for name in source.known_columns:
        if name in columns or name in source.fixed or (settled and name in WHEN):
            continue
        found = next(filter(None, map(sheet.find, (name, *_ALIASES.get(name, ())))), None)
        if found and fold_header(found) not in taken:
            columns[name] = found
    return columns


def list_pattern(
    study: Study, source: Source, files: Files, refused: dict[str, Problem]
) -> Listing:
    """`refused` gains the files that fit the pattern in more than one way."""
    pattern, fixed = Pattern(source.path or "", study.tasks), source.fixed
    entries, ambiguous = [], []
    for below in files.below(pattern.root):
        path = posixpath.join(pattern.root, below)
        try:
            keys = pattern.match(below)
        except InputError as error:
            refused[path] = error.as_problem(path)
            ambiguous.append(f"{path}: {error}")
            continue
        if keys is not None and all(keys.values()) and is_printable(path):
            entries.append(Entry(keys | fixed, path, path))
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


def list_manifest(study: Study, source: FileSource) -> Listing:
    """Its paths start from its own folder or from the study's, whichever holds the files."""
    listing = list_sheet(study, source, source.manifest or "", ("path", "participant"))
    assert listing.sheet is not None
    named = [tidy_path(path or ".") for path in listing.sheet.text(listing.columns["path"])]
    options = [
        [posixpath.normpath(posixpath.join(base, path)) for path in named]
        for base in dict.fromkeys([posixpath.dirname(listing.path), ""])
    ]
    paths = max(options, key=lambda paths: sum(exists(study, path) for path in paths[:200]))
    for entry, path in zip(listing.entries, paths, strict=True):
        entry.path = path
    names = [posixpath.basename(path) for path in paths]
    listing.keep([row for row, name in enumerate(names) if name == "." or not is_clutter(name)])
    return listing


def exists(study: Study, path: str) -> bool:
    return posixpath.isfile(study.folder / path)


def agree(given: dict[str, str], keys: dict[str, str]) -> bool:
    """Whether every given key has that value among `keys`."""
    return all(canonical_id(text) == canonical_id(keys.get(key, "")) for key, text in given.items())
