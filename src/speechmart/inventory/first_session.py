"""A participant's age and cohort are those of their first session."""

import datetime
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from speechmart.inventory.listing import Entry
from speechmart.inventory.sessions import Calendar, Session
from speechmart.inventory.values import Claim
from speechmart.keys import natural_order

DAYS_A_YEAR = 365.25


class FirstSessions:
    """Chooses, among values given at several times, those nearest to a person's first session."""

    def __init__(self, sessions: pd.DataFrame, calendar: Calendar) -> None:
        self._calendar = calendar
        keys = zip(sessions["participant_id"], sessions["session_id"], strict=True)
        self._occasions = dict(zip(keys, sessions["occasion"], strict=True))
        self._first = {person: label for (person, label), n in self._occasions.items() if n == 1}
        self.people = set(self._first)

    def ages(self, claims: Sequence[Claim]) -> list[Claim]:
        """The ages that claim to be the one at the first session. They may still disagree."""
        nearest = [self._at_first_session(claim) for claim in self._nearest(claims)]
        timeless = [claim for claim in claims if not claim.entry.has_time]
        if not nearest:
            return timeless
        # One source may round, and a birthday may fall between enrolment and the first session.
        age = float(nearest[0].value)
        return [nearest[0], *(c for c in nearest + timeless if abs(float(c.value) - age) > 1)]

    def earliest_of_each_kind(self, claims: Sequence[Claim]) -> list[Claim]:
        """What each kind of source says first, in the order of those kinds."""
        by_kind = defaultdict(list)
        for claim in claims:
            by_kind[claim.listing.source.section].append(claim)
        return [
            claim
            for found in by_kind.values()
            for claim in self._nearest(found) + [c for c in found if not c.entry.has_time]
        ]

    def _nearest(self, claims: Sequence[Claim]) -> list[Claim]:
        timed = [(self._distance(claim.entry), claim) for claim in claims if claim.entry.has_time]
        least = min((distance for distance, _ in timed), default=None)
        return [claim for distance, claim in timed if distance == least]

    def _at_first_session(self, age: Claim) -> Claim:
        years = (self._days_after_first(age.entry) or 0) / DAYS_A_YEAR
        return age._replace(value=round(float(age.value) - years, 1)) if abs(years) > 0.5 else age

    def _distance(self, entry: Entry) -> tuple[Any, ...]:
        """A sort key: by days from the first session, or else by whatever order there is."""
        days, label = self._days_after_first(entry), self._calendar.label(entry) or ""
        return (
            math.inf if days is None else abs(days),
            self._occasions.get((entry.keys["participant"], label), math.inf),
            entry.date or datetime.date.max,
            math.inf if entry.day is None else entry.day,
            natural_order(label),
        )

    def _days_after_first(self, entry: Entry) -> int | None:
        person, label = entry.keys["participant"], self._calendar.label(entry) or ""
        if person not in self._first:
            return None
        if label == self._first[person]:
            return 0
        first = self._calendar.sessions[person, self._first[person]]
        own = self._calendar.sessions.get((person, label)) or Session(entry.date, entry.day)
        if own.date and first.date:
            return (own.date - first.date).days
        return None if own.day is None or first.day is None else own.day - first.day
