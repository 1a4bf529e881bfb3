"""Which tasks each participant should have recorded, in which sessions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_low

import pandas as pd

from speechmart.inventory.listing import Listing
from speechmart.inventory.sessions import Calendar, iso_date
from speechmart.keys import DEFAULTS, SITE_NAMES, canonical_id, natural_order, spellings
from speechmart.settings.participants import ProtocolSettings

COLUMNS = {
    "participant_id": "str",
    "cohort": "str",
    "site": "str",
    "session_number": "int32",
    "session_id": "str",
    "task": "str",
}


class UsualSchedule:
    """The sessions and tasks that at least half of a cohort have."""

    def __init__(self, people: Sequence[Mapping[str, set[str]]]) -> None:
        self.n_sessions = median_low(map(len, people))
        by_label = defaultdict(list)
        for sessions in people:
            for label, tasks in sessions.items():
                by_label[canonical_id(label)].append(tasks)
        spelt = spellings(label for sessions in people for label in sessions)
        # A date is not a name for a visit, even where several people came on it.
        self.sessions = [
            spelt[label]
            for label, found in by_label.items()
            if 2 * len(found) >= len(people) and len(found) > 1 and not iso_date(label)
        ]
        self._tasks = _in_half([tasks for found in by_label.values() for tasks in found])
        self._tasks_at = {label: _in_half(f) for label, f in by_label.items() if len(f) > 2}

    def tasks(self, session: str | None) -> set[str]:
        return self._tasks_at.get(canonical_id(session or ""), self._tasks)


def _in_half(sessions: Sequence[set[str]]) -> set[str]:
    counts = Counter(task for tasks in sessions for task in tasks)
    needed = min(len(sessions) / 2, max(counts.values()))  # If none is, the commonest.
    return {task for task, count in counts.items() if count >= needed}


def list_expected(
    protocol: ProtocolSettings,
    people: pd.DataFrame,
    recorded: Iterable[tuple[str, ...]],
    visits: Sequence[Listing],
    calendar: Calendar,
) -> pd.DataFrame:
    """One row for each task that is expected of a participant in a session.

    `people` includes those with no recordings, and `recorded` holds the recordings' identities.
    """
    received: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for person, session, task, *_ in recorded:
        received[person][session].add(task)
    if not received:
        return pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    listed = defaultdict(set)
    for entry in (entry for listing in visits for entry in listing.entries):
        listed[entry.keys["participant"]].add(calendar.label(entry) or DEFAULTS["session"])
    by_cohort = defaultdict(list)
    for person, cohort in zip(people["participant_id"], people["cohort"], strict=True):
        if person in received:
            by_cohort[cohort].append(received[person])
    usual = {cohort: UsualSchedule(found) for cohort, found in by_cohort.items()}
    overall = UsualSchedule(list(received.values()))
    spelt = spellings(t for sessions in received.values() for ts in sessions.values() for t in ts)
    declared = {spelt.get(canonical_id(task), task) for task in protocol.tasks or ()}
    rows = []
    for person, cohort, site in zip(
        people["participant_id"], people["cohort"], _sites(people), strict=True
    ):
        own, schedule = received.get(person, {}), usual.get(cohort, overall)
        for number, label in enumerate(_sessions(protocol, own, listed[person], schedule), 1):
            tasks = declared or schedule.tasks(label) | own.get(label or "", set())
            rows += [(person, cohort, site, number, label, task) for task in sorted(tasks)]
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _sites(people: pd.DataFrame) -> list[str | None]:
    column = next((name for name in people if str(name).lower() in SITE_NAMES), None)
    sites = people[column] if column else [None] * len(people)
    return [None if pd.isna(s) else s if isinstance(s, str) else f"{s:g}" for s in sites]


def _sessions(
    protocol: ProtocolSettings, own: Iterable[str], listed: set[str], usual: UsualSchedule
) -> list[str | None]:
    """The labels of a person's expected sessions. None is one that is known only by count."""
    labels = {canonical_id(label): label for label in sorted(own, key=natural_order)}
    if isinstance(protocol.sessions, list):
        return list(
            {canonical_id(s): labels.get(canonical_id(s), s) for s in protocol.sessions}.values()
        )
    if protocol.sessions:
        return [*labels.values(), *[None] * protocol.sessions][: protocol.sessions]
    # A sheet's labels name missing sessions only if it names the received ones alike.
    named = listed if labels.keys() <= set(map(canonical_id, listed)) else set()
    labels = {canonical_id(label): label for label in [*usual.sessions, *named]} | labels
    unnamed = max(usual.n_sessions, len(listed)) - len(labels)
    return [*sorted(labels.values(), key=natural_order), *[None] * unnamed]
