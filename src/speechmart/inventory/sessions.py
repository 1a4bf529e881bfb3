"""Sessions: their labels, their dates or days, and their order."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from speechmart.inventory.listing import Entry, Listing
from speechmart.inventory.values import Claim, disagreement, distinct
from speechmart.keys import DEFAULTS, canonical_id, natural_order, number_sessions, spellings
from speechmart.problems import Problem

SessionKey = tuple[str, str]  # participant and label


@dataclass
class Session:
    date: datetime.date | None = None
    day: int | None = None
    device: str | None = None


class Calendar:
    """Labels every recorded entry with its session, and learns when each session was."""

    def __init__(
        self, recorded: Sequence[Listing], sheets: Sequence[Listing], problems: list[Problem]
    ) -> None:
        self._labels: dict[str, dict[str, str]] = defaultdict(dict)
        self._on: dict[tuple[str, datetime.date | int], set[str]] = defaultdict(set)
        for listings in (recorded, sheets):
            self._learn([e for listing in listings for e in listing.entries if "session" in e.keys])
        for listing in recorded:
            for entry in listing.entries:
                entry.keys["session"] = self.label(entry) or DEFAULTS["session"]
        claims: dict[SessionKey, list[tuple[Listing, int]]] = defaultdict(list)
        for listing in [*recorded, *sheets]:
            for row, entry in enumerate(listing.entries):
                key = entry.keys["participant"], self.label(entry) or DEFAULTS["session"]
                if key not in claims and "session" not in {*listing.columns, *entry.keys}:
                    key = key[0], DEFAULTS["session"]  # the date of a participant's only session
                claims[key].append((listing, row))
        self.sessions = {key: _settle(key, rows, problems) for key, rows in claims.items()}

    def label(self, entry: Entry) -> str | None:
        """The session that an entry names: by its label, or else by its date or day."""
        person = entry.keys.get("participant", "")
        if text := entry.keys.get("session"):
            return self._labels[person].get(canonical_id(text)) or self._dated(person, text)
        when = entry.date or entry.day
        if when is None:
            return None
        labels = self._on.get((person, when), set())
        return next(iter(labels)) if len(labels) == 1 else str(when)

    def _dated(self, person: str, text: str) -> str:
        date = iso_date(text)
        labels = self._on.get((person, date), set()) if date else set()
        return next(iter(labels)) if len(labels) == 1 else str(date or text)

    def _learn(self, entries: list[Entry]) -> None:
        texts = defaultdict(list)
        for entry in entries:
            texts[entry.keys["participant"]].append(entry.keys["session"])
        for person, labels in texts.items():
            self._labels[person] = spellings(labels) | self._labels[person]
        for entry in entries:
            person = entry.keys["participant"]
            label = self._labels[person][canonical_id(entry.keys["session"])]
            for when in (entry.date or iso_date(label), entry.day):
                if when is not None:
                    self._on[person, when].add(label)

    def table(self, used: Iterable[SessionKey], problems: list[Problem]) -> pd.DataFrame:
        labels = defaultdict(set)
        for person, label in used:
            labels[person].add(label)
        rows = [
            row
            for person in sorted(labels, key=natural_order)
            for row in self._rows(person, sorted(labels[person], key=natural_order))
        ]
        if any(day is not None for _, _, _, day, _ in rows):
            for person, label, _, day, _ in rows:
                if day is None:
                    message = f"session {label} of {person} has no date or day, unlike the others"
                    problems.append(Problem("warning", "undated_session", message))
        names = ["participant_id", "session_id", "session_date", "day", "occasion"]
        types = ["str", "str", "datetime64[s]", "float64", "int32"]
        return pd.DataFrame(rows, columns=names).astype(dict(zip(names, types, strict=True)))

    def _rows(self, person: str, labels: list[str]) -> list[tuple[Any, ...]]:
        sessions = {label: self.sessions[person, label] for label in labels}
        days = {label: s.day for label, s in sessions.items() if s.day is not None}
        dates = {label: s.date for label, s in sessions.items() if s.date}
        if len(dates) > len(days):
            first = min(dates.values())
            days = {label: (date - first).days for label, date in dates.items()}
        return [
            (person, label, dates.get(label), days.get(label), occasion)
            for label, occasion in number_sessions(dict.fromkeys(labels) | days).items()
        ]


@lru_cache(maxsize=100_000)
def iso_date(label: str) -> datetime.date | None:
    if found := re.fullmatch(r"(\d{4}-\d\d-\d\d|(?:19|20)\d{6})([T _]\d[-\d:.Z+]*)?", label):
        with suppress(ValueError):
            return datetime.date.fromisoformat(found[1])
    return None


def _settle(key: SessionKey, rows: list[tuple[Listing, int]], problems: list[Problem]) -> Session:
    """The recordings' own earliest date or day; or else the sheets', if they agree."""
    said = {(li.source.section, li.entries[row].date, li.entries[row].day) for li, row in rows}
    if len(said) == 1 and (only := said.pop())[0] != "sessions":  # there is nothing to settle
        return Session(only[1] or iso_date(key[1]), only[2])
    session = Session()
    for name in ("date", "day", "device"):
        own: list[tuple[Any, Claim]] = []
        listed: list[tuple[Any, Claim]] = []
        for listing, row in rows:
            entry = listing.entries[row]
            is_sheet = listing.source.section == "sessions"
            value = entry.keys.get(name) if name == "device" else getattr(entry, name)
            if name == "date" and not is_sheet:
                value = value or iso_date(key[1])
            if value is not None and (is_sheet or name != "device"):
                (listed if is_sheet else own).append((value, Claim(str(value), listing, row, name)))
        own.sort(key=lambda pair: pair[0])
        claims = distinct([claim for _, claim in own + listed])
        if own or len(claims) == 1:
            setattr(session, name, (own + listed)[0][0])
        if len(claims) > 1:
            outcome = "The first is used" if own else "It is left empty until they agree"
            problem = disagreement(f"{name} of session {key[1]} of {key[0]}", claims, outcome)
            problems.append(problem._replace(severity="warning") if own else problem)
    return session
