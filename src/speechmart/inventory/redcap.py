"""A REDCap project as sheets of participants, sessions and scores."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from speechmart.inventory.headers import plain
from speechmart.inventory.listing import Entry, Listing, exists, naming
from speechmart.inventory.redcap_fields import FieldRoles, is_visit_date
from speechmart.inventory.sessions import iso_date
from speechmart.inventory.sheets import open_sheet
from speechmart.keys import canonical_id, fold_case
from speechmart.problems import Problem
from speechmart.readers.redcap.dictionary import EXPECTED_HEADERS, read_dictionary
from speechmart.readers.redcap.export import Export
from speechmart.readers.redcap.headers import EVENT, INSTANCE, INSTRUMENT, SITE, read_event, shorten
from speechmart.settings.patterns import tidy_path
from speechmart.settings.sources import (
    AssessmentsSource,
    ParticipantsSource,
    RedcapSource,
    SessionsSource,
    Source,
)
from speechmart.settings.study import Study


class RedcapListings(NamedTuple):
    participants: Listing
    sessions: Listing
    scores: list[Listing]  # one for each form
    problems: list[Problem]


def list_redcap(study: Study, source: RedcapSource, recorded: Sequence[Listing]) -> RedcapListings:
    """`recorded` lists the recordings, whose sessions say how the events are to be named."""
    project = _Project(study, source, [e for listing in recorded for e in listing.entries])
    roles = project.roles
    used = {
        *roles.traits.values(),
        *roles.dates.values(),
        *(c for f in roles.scores.values() for c in f),
    }
    return RedcapListings(
        project.participants(),
        project.sessions(),
        [project.scores(form) for form in roles.scores],
        [problem._replace(path=project.path) for problem in project.export.problems(used)],
    )


class _Project:
    def __init__(self, study: Study, source: RedcapSource, recorded: Sequence[Entry]) -> None:
        self.study, self.source, self.path = study, source, tidy_path(source.data)
        dictionary = tidy_path(source.dictionary)
        sheet = open_sheet(study, Source(), dictionary, EXPECTED_HEADERS)
        with naming(dictionary):
            fields = read_dictionary(sheet)
        expect = [text for field in fields[:20] for text in (field.name, field.label) if text]
        sheet = open_sheet(study, source, self.path, expect)
        with naming(self.path):
            self.export = export = Export(sheet, fields)
            records = export.text(fields[0].name)
            self.roles = FieldRoles(source, fields, export, records)
        self.sessions_of: dict[str, set[str]] = defaultdict(set)  # the labels that files give
        for entry in recorded:
            if "session" in entry.keys:
                self.sessions_of[self._person(entry.keys.get("participant", ""))].add(
                    entry.keys["session"]
                )
        self.files_have_dates = any(
            entry.keys.keys() & {"date", "day"} or iso_date(entry.keys.get("session", ""))
            for entry in recorded
        )
        # The participant's code may be a field that only one of a record's rows fills.
        id_field = source.columns.get("participant", fields[0].name).lower()
        given = {r: code for r, code in zip(records, export.text(id_field), strict=True) if code}
        self.codes = [given.get(record, "") for record in records]
        self.rows = list(range(len(export)))
        if any(field.name == id_field and field.is_identifier for field in fields):
            # Such a code is published only where the recordings' own names already show it.
            shown = {self._person(entry.keys.get("participant", "")) for entry in recorded}
            self.rows = [row for row in self.rows if self._person(self.codes[row]) in shown]
        self.instances = export.text(INSTANCE)
        self.repeats_form = [bool(name) for name in export.text(INSTRUMENT)]
        self.events = self._name_events()
        self.event_dates = self._date_events()

    def participants(self) -> Listing:
        traits, cells = dict(self.roles.traits), {}
        for ours, column, texts in (
            ("arm", EVENT, self._arms()),
            ("site", SITE, self.export.text(SITE)),
        ):
            if ours not in traits and any(texts):
                traits[ours], cells[column] = column, texts
        listing = self._listing(ParticipantsSource, traits, self.rows, cells)
        # Age and cohort may be asked at every event, and then the first counts.
        varying = [
            self.export.columns[traits[name]] for name in ("age", "cohort") if name in traits
        ]
        counts = Counter(
            (n, self.codes[r]) for n, c in enumerate(varying) for r in self.rows if c[r]
        )
        if max(counts.values(), default=0) > 1:
            for entry, row in zip(listing.entries, self.rows, strict=True):
                entry.keys |= self._event_keys(row)
        return listing

    def sessions(self) -> Listing:
        """Events date the sessions that are named after them, and name those filed by date."""
        rows = [row for row in self.rows if not self.repeats_form[row]]
        keys = {row: self._event_keys(row) for row in rows}
        numbered = {
            (self.codes[row], label): (row, _keys(session=label, date=self._date(form, row)))
            for form in reversed(self.roles.dates)  # The first form has the last word.
            for row, label in self._instances_as_sessions(form).items()
        }
        keys |= numbered.values()
        if self.files_have_dates and self.sessions_of:
            keys = {}  # The files have both, and a form may have been filled in on another day.
        rows = [row for row, found in keys.items() if len(found) == 2]
        listing = self._listing(SessionsSource, {}, rows)
        for entry, row in zip(listing.entries, rows, strict=True):
            entry.keys |= keys[row]
        return listing

    def scores(self, form: str) -> Listing:
        columns = self.roles.scores[form]
        rows = [row for row in self.rows if any(self.export.columns[c][row] for c in columns)]
        settings: dict[str, Any] = {
            "match_days": self.source.match_days,
            "totals": self.source.totals,
        }
        listing = self._listing(AssessmentsSource, {c: c for c in columns}, rows, **settings)
        counts = Counter(self.codes[row] for row in rows)
        if not self.files_have_dates and not self.sessions_of and len(counts) == len(rows):
            return listing  # Each person has one session and one such form.
        numbered = self._instances_as_sessions(form)
        for entry, row in zip(listing.entries, rows, strict=True):
            entry.keys |= self._score_keys(form, row) | _keys(session=numbered.get(row, ""))
            entry.repeat = self.instances[row] or None
        listing.needs_time = form in self.roles.dated_forms or any(self.instances[r] for r in rows)
        return listing

    def _score_keys(self, form: str, row: int) -> dict[str, str]:
        """A form's own date decides, unless the recordings are filed under its event."""
        date, event = self._date(form, row), self.events[row]
        if not date:
            lacks_date = form in self.roles.dated_forms and (self.repeats_form[row] or not event)
            return {} if lacks_date else self._event_keys(row)
        labels = self.sessions_of.get(self._person(self.codes[row]), ())
        is_filed = canonical_id(event) in map(canonical_id, labels)
        is_own_visit = self.repeats_form[row] and self.files_have_dates
        return _keys(date=date, session=event if is_filed and not is_own_visit else "")

    def _event_keys(self, row: int) -> dict[str, str]:
        is_loose = self.repeats_form[row] and not self.events[row]
        date = "" if is_loose else self.event_dates.get((self.codes[row], self.events[row]), "")
        return _keys(session=self.events[row], date=date)

    def _date(self, form: str, row: int) -> str:
        return self.export.columns[self.roles.dates[form]][row] if form in self.roles.dates else ""

    def _date_events(self) -> dict[tuple[str, str], str]:
        """An event's date is its visit date, or else the date of its first dated form."""
        is_visit = {f: is_visit_date(self.export.fields[c]) for f, c in self.roles.dates.items()}
        dates: dict[tuple[str, str], str] = {}
        for form in sorted(is_visit, key=lambda form: not is_visit[form]):
            for row in self.rows:
                date = self._date(form, row)
                if date and not self.repeats_form[row] and (self.events[row] or is_visit[form]):
                    dates.setdefault((self.codes[row], self.events[row]), date)
        return dates

    def _name_events(self) -> list[str]:
        """Each row's event, spelt as the recordings spell it if they do."""
        labels = sorted({label for found in self.sessions_of.values() for label in found})
        filed = {read_event(canonical_id(label)).name: label for label in labels}
        filed |= {read_event(event).name: label for event, label in self.source.events.items()}
        spelt = {plain(short): filed[name] for name, short in shorten(filed).items()}
        spelt |= {plain(name): label for name, label in filed.items()}
        texts = self.export.text(EVENT)
        events = {text: read_event(text) for text in set(texts)}
        short = shorten({event.name for event in events.values()})
        names = []
        for row, text in enumerate(texts):
            event = events[text]
            name = event.name if plain(event.name) in spelt else short[event.name]
            if text and self.instances[row] and not self.repeats_form[row]:  # The event repeats.
                name = f"{name}_{self.instances[row]}"
            in_full = f"{name}_arm_{event.arm or 1}"
            own = self.sessions_of.get(self._person(self.codes[row]), ())
            names.append(text and (in_full if in_full in own else spelt.get(plain(name), name)))
        return names

    def _instances_as_sessions(self, form: str) -> dict[int, str]:
        """With no events or dates to go by, a repeating form's nth instance is session n."""
        if self.files_have_dates or any(self.events):
            return {}
        columns = [c for c, field in self.export.fields.items() if field.form == form]
        by_person: dict[str, dict[str, int]] = defaultdict(dict)
        for row in self.rows:
            if self.instances[row] and any(self.export.columns[c][row] for c in columns):
                by_person[self._person(self.codes[row])][canonical_id(self.instances[row])] = row
        found: dict[int, str] = {}
        for person, rows in by_person.items():
            labels = self.sessions_of.get(person, set())
            numbers = {canonical_id(re.sub(r"^\D+", "", label)): label for label in labels}
            if len(numbers) == len(labels) and numbers.keys() <= rows.keys():
                found |= {rows[number]: label for number, label in numbers.items()}
        return found

    def _arms(self) -> list[str]:
        """Each row's arm, by name if the export or a sheet of arms gives it."""
        events = [read_event(text) for text in self.export.text(EVENT)]
        names: dict[str | None, str | None] = {}
        if self.source.arms or exists(self.study, self.source.arms_path):
            path = tidy_path(self.source.arms_path)
            sheet = open_sheet(self.study, Source(), path, ["arm_num", "name"])
            with naming(path):
                names = dict(zip(sheet.text("arm_num"), sheet.text("name"), strict=True))
        if len({event.arm for event in events if event.arm}) < 2:
            return []
        return [e.arm_name or names.get(e.arm) or (f"Arm {e.arm}" if e.arm else "") for e in events]

    def _person(self, code: str) -> str:
        aliases = self.study.ids.aliases.items()
        return canonical_id(next((b for a, b in aliases if fold_case(a) == fold_case(code)), code))

    def _listing(
        self,
        kind: type[Source],
        columns: dict[str, str],
        rows: Sequence[int],
        extra_cells: dict[str, list[str]] | None = None,
        **settings: Any,
    ) -> Listing:
        export, source = self.export, self.source
        cells = {c: export.columns[c] for c in columns.values() if c in export.columns}
        ranges = {c: (export.fields[c].low, export.fields[c].high) for c in cells}
        ranges = {c: ends for c, ends in ranges.items() if not all(map(math.isinf, ends))}
        ranges |= {c.lower(): ends for c, ends in source.ranges.items() if c.lower() in cells}
        sheet = export.sheet(cells | (extra_cells or {}) or {"": self.codes}, rows)
        sheet = sheet.blank(source.missing or [], ())
        groups = {
            name: sheet.text(columns[name]) if name in columns else [None] * len(rows)
            for name in ("cohort", "site")
        }
        entries = [
            Entry(
                _keys(participant=self.codes[row], cohort=groups["cohort"][n] or "") | source.fixed,
                self.path,
                f"{self.path} row {sheet.row_numbers[n]}",
                site=groups["site"][n],
            )
            for n, row in enumerate(rows)
        ]
        settings |= {"missing": source.missing, "date_order": source.date_order, "ranges": ranges}
        as_sheet = kind.model_construct(path=self.path, columns=columns, **settings)
        return Listing(as_sheet, self.path, entries, sheet, columns)


def _keys(**texts: str) -> dict[str, str]:
    return {key: text for key, text in texts.items() if text}
