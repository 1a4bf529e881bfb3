"""The sheets in a folder, and what their columns say about people, sessions and files."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from speechmart.inventory.files import is_audio
from speechmart.inventory.headers import guess_column, is_life_event, plain
from speechmart.inventory.sheets import open_sheet, unmapped_time_columns
from speechmart.keys import IDENTITY, canonical_id
from speechmart.problems import InputError
from speechmart.proposal import words
from speechmart.proposal.names import Evidence, loose
from speechmart.readers.redcap.dictionary import Field, read_dictionary
from speechmart.readers.redcap.headers import name_columns
from speechmart.readers.sheets import Sheet
from speechmart.readers.sheets.dates import is_date
from speechmart.readers.sheets.workbook import visible_worksheets
from speechmart.settings.patterns import tidy_path
from speechmart.settings.sources import Source
from speechmart.settings.study import Study

_LARGEST_BYTES = 300_000_000
_KEY_COLUMNS = 60  # Keys are among a sheet's first columns, however many features follow.
_FILE_KEYS = (*IDENTITY, "date")
_ID_HEADER = r"(?!.*(session|visit|site|task|rater|event|device)).*(id|code|name|number|no|nr)"


@dataclass(eq=False)
class Table:
    path: str
    worksheet: str | None
    sheet: Sheet

    def __str__(self) -> str:
        return f"{self.path} ({self.worksheet})" if self.worksheet else self.path

    @property
    def title(self) -> str:
        return self.worksheet or posixpath.splitext(posixpath.basename(self.path))[0]

    @cached_property
    def cells(self) -> dict[str, list[str]]:
        """The text of the columns that could be keys. An empty cell is an empty string."""
        names = self.sheet.columns
        names = names[:_KEY_COLUMNS] + [n for n in names[_KEY_COLUMNS:] if self._may_be_key(n)]
        return {name: [text or "" for text in self.sheet.text(name)] for name in names}

    @cached_property
    def named(self) -> dict[str, str]:
        """The column for each of our names, going by the headers."""
        found = {ours: name for name in reversed(self.cells) if (ours := guess_column(name))}
        found |= unmapped_time_columns(self.sheet, [*self.id_columns[:1], *self._measurements])
        ends_so = [name for name in self.cells if plain(name).endswith("sessionid")]
        return found | ({"session": min(ends_so, key=len)} if ends_so else {})

    @cached_property
    def id_columns(self) -> list[str]:
        """The columns that may hold participants' IDs, the likeliest first."""

        def rank(name: str) -> int:
            guess, values = guess_column(name), self.values(name)
            if guess == "participant" or not values:
                return 3 if values else 0
            if guess not in (None, "path") or re.search(words.SCORE, plain(name)):
                return 0
            if guess or words.is_like(rf"{_ID_HEADER}|{words.PERSON}", plain(name)):
                return 2
            is_code = all(re.search(r"[^\W\d]", v) and not is_date(v) for v in values)
            is_varied = 12 * len(values) > len(self.sheet) and len(values) > 2
            return int(is_varied and (is_code or name == self.sheet.columns[0]))

        return sorted(filter(rank, self.cells), key=rank, reverse=True)

    @cached_property
    def date_columns(self) -> list[str]:
        """The columns that could say when a row's scores were taken."""
        return [
            name
            for name, cells in self.cells.items()
            if not is_life_event(name)
            and ("date" in plain(name) or not all(re.fullmatch(r"[\d.,]*", c) for c in cells))
            and 2 * sum(map(is_date, filled := [c for c in cells if c][:50])) > len(filled)
        ]

    def values(self, column: str) -> set[str]:
        return set(self.cells[column]) - {""}

    def has_one_row_each(self, column: str) -> bool:
        return len(self.values(column)) >= 0.9 * len(self.sheet)

    def is_constant(self, column: str, *within: str) -> bool:
        """Whether rows that agree in the other columns have one value in this one."""
        rows = zip(self.sheet.text(column), *(self.cells[name] for name in within), strict=True)
        filled = {tuple(map(canonical_id, row)) for row in rows if row[0] and row[1]}
        counts = Counter(row[1:] for row in filled)
        return sum(count > 1 for count in counts.values()) <= 0.1 * len(counts)

    def column_of(self, wanted: Collection[str]) -> str | None:
        """The column that best matches these canonical IDs, if any matches a fair share."""

        def matches(name: str) -> int:
            own = set(map(canonical_id, self.values(name)))
            count = len(own.intersection(wanted))
            return count if 3 * count >= min(len(own), len(wanted)) else 0

        return max(filter(matches, self.id_columns), key=matches, default=None)

    @cached_property
    def _measurements(self) -> list[str]:
        return [name for name in self.sheet.columns if name not in self.cells]

    @staticmethod
    def _may_be_key(name: str) -> bool:
        return bool(guess_column(name) or re.search(r"date|id$|label|class", plain(name)))


def read_tables(folder: Path, paths: Sequence[str], doubts: list[str]) -> Iterator[Table]:
    """Reads each sheet, and each of a workbook's worksheets, as a run would."""
    study = Study(folder=folder, name="new")
    for path in paths:
        try:
            if (folder / path).stat().st_size > _LARGEST_BYTES:
                raise InputError(f"{path}: too large to look at")
            for worksheet in _worksheets(folder / path):
                with suppress(InputError) if worksheet else nullcontext():  # It may be empty.
                    sheet = open_sheet(study, Source(sheet=worksheet), path, ())
                    # A run cannot name a column whose header comes twice.
                    uses = Counter(sheet.header)
                    header = [name if uses[name] == 1 else "" for name in sheet.header]
                    if len(sheet) and any(header):
                        yield Table(path, worksheet, replace(sheet, header=header))
        except (InputError, OSError) as error:
            doubts.append(f"Not used: {error}.")


def _worksheets(file: Path) -> Sequence[str | None]:
    if file.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        with suppress(InputError):  # Reading it will give the cause.
            if len(titles := visible_worksheets(file.read_bytes())) > 1:
                return titles
    return [None]


def pair_redcap(tables: Sequence[Table]) -> list[tuple[list[Table], Table]]:
    """Each REDCap project's exports and data dictionary. The last by name is the newest."""
    projects: dict[tuple[Table, ...], Table] = {}
    for dictionary in sorted(tables, key=str):
        with suppress(InputError):
            fields = read_dictionary(dictionary.sheet)
            exports = [table for table in sorted(tables, key=str) if _is_export(table, fields)]
            home = posixpath.dirname(dictionary.path)
            beside = [table for table in exports if posixpath.dirname(table.path) == home]
            projects[tuple(beside or exports)] = dictionary
    return [(list(exports), dictionary) for exports, dictionary in projects.items() if exports]


def _is_export(table: Table, fields: Sequence[Field]) -> bool:
    names, _ = name_columns(table.sheet.columns, fields)
    return names[0] == fields[0].name and sum(map(bool, names)) > 0.75 * len(names)


def gather_evidence(
    tables: Sequence[Table], redcap: Collection[Table], recordings: Sequence[str]
) -> Evidence:
    """A REDCap export does not respell sessions, since a run adapts its events to the files."""
    evidence = Evidence()
    everyone: dict[str, str] = {}
    for table in tables:
        for place, column in enumerate(table.id_columns[:4]):
            ids = _spellings(table.values(column))
            if re.search("file|path|recording|wav", plain(column)) or any(
                map(is_audio, ids.values())
            ):
                evidence.file_ids.append(ids)
                continue
            evidence.ids.append(ids)
            if place == 0:  # Each cohort may have a sheet of its own.
                everyone |= ids
        if (session := table.named.get("session")) and table.id_columns and table not in redcap:
            for text in sorted(table.values(session)):
                evidence.sessions[loose(re.sub(r"_arm_\d+$| \(Arm \d.*", "", text))] = text
        evidence.listed |= listed_files(table, recordings)
    if everyone not in evidence.ids:
        evidence.ids.append(everyone)
    return evidence


def _spellings(ids: Collection[str]) -> dict[str, str]:
    """IDs by their loose form, and also without a prefix that they all share."""
    forms = {loose(text): text for text in sorted(ids)}
    prefixes = {form.rstrip("0123456789") for form in forms}
    if len(prefixes) == 1 and (prefix := prefixes.pop()):
        forms |= {form.removeprefix(prefix): text for form, text in forms.items()}
    return forms


def listed_files(table: Table, recordings: Sequence[str]) -> dict[str, dict[str, str]]:
    """The keys of each recording, if the sheet has a row for each file that says whose it is."""
    if not (person := table.named.get("participant")):
        return {}
    by_name = defaultdict(set)
    home = posixpath.join(posixpath.dirname(table.path), "")
    for path in recordings:
        for name in (path, path.removeprefix(home), posixpath.basename(path)):
            by_name[name.casefold()].add(path)
            by_name[posixpath.splitext(name)[0].casefold()].add(path)
    for column, cells in table.cells.items():
        # Files called 1.wav and 2.wav would be found in any column of small numbers.
        is_numbers = all(map(str.isdigit, table.values(column))) and guess_column(column) != "path"
        if is_numbers or cells == table.cells[person]:
            continue
        files = [by_name.get(tidy_path(cell).casefold(), set()) for cell in cells]
        rows = {min(found): row for row, found in enumerate(files) if len(found) == 1}
        if 2 * len(rows) > min(len(files), len(recordings)) > 0:
            keys = {k: c for k, c in table.named.items() if k in _FILE_KEYS and c != column}
            return {
                path: {key: text for key, c in keys.items() if (text := table.cells[c][row])}
                for path, row in rows.items()
                if table.cells[person][row]
            }
    return {}
