"""Marking the recordings that the study leaves out."""

from collections import defaultdict
from collections.abc import Sequence

from speechmart.inventory.headers import guess_column
from speechmart.inventory.listing import Entry, Listing, agree
from speechmart.inventory.pairing import Identity, PendingRecording
from speechmart.inventory.sessions import Calendar
from speechmart.inventory.sheets import list_sheet
from speechmart.keys import IDENTITY
from speechmart.problems import InputError, Problem
from speechmart.settings.sources import Exclusion
from speechmart.settings.study import Study


def list_exclusions(study: Study) -> list[Listing]:
    return [
        _list_sheet(study, rule, rule.path)
        if rule.path
        else Listing(rule, "study.toml", [Entry(rule.fixed, "study.toml", f"[[exclusions]] {n}")])
        for n, rule in enumerate(study.exclusions, 1)
    ]


def _list_sheet(study: Study, rule: Exclusion, path: str) -> Listing:
    """A key column that went unnoticed would widen every row, to all sessions or everyone."""
    listing = list_sheet(study, rule, path, ())
    assert listing.sheet is not None
    for column in listing.sheet.columns:
        key = guess_column(column)
        is_read = key in {*listing.columns, *rule.fixed} or column in listing.columns.values()
        if key in IDENTITY and not is_read:
            raise InputError(
                f'{path}: {column!r} looks like a key; add {key} = "{column}" to columns in '
                "[[exclusions]], or rename it",
                "missing_column",
            )
    return listing


def exclude(
    pending: dict[Identity, PendingRecording],
    listings: Sequence[Listing],
    calendar: Calendar,
    cohorts: dict[str, str],
    problems: list[Problem],
) -> None:
    by_person = defaultdict(list)
    for identity in pending:
        by_person[identity[0]].append(identity)
    for listing in listings:
        for entry, reason in zip(listing.entries, _reasons(listing), strict=True):
            given = {key: text for key, text in entry.keys.items() if key not in ("date", "day")}
            if "session" in given:
                given["session"] = calendar.label(entry) or given["session"]
            among = by_person[given["participant"]] if "participant" in given else list(pending)
            matched = False
            for identity in among if entry.keys else ():
                session, recording = calendar.sessions[identity[0], identity[1]], pending[identity]
                keys = dict(zip(IDENTITY, identity, strict=True))
                keys |= {"cohort": cohorts[identity[0]], "device": recording.device or ""}
                on_time = entry.date in (None, session.date) and entry.day in (None, session.day)
                if on_time and agree(given, keys):
                    recording.excluded, matched = recording.excluded or reason, True
            if not matched:
                keys_text = ", ".join(f"{key} {text}" for key, text in entry.keys.items())
                message = (
                    f"{entry.where} excludes nothing: no recording has {keys_text or 'no keys'}"
                )
                problems.append(Problem("warning", "unused_exclusion", message, listing.path))


def _reasons(listing: Listing) -> list[str]:
    assert isinstance(listing.source, Exclusion)
    usual = listing.source.reason or f"listed in {listing.path}"
    if listing.sheet is None or "reason" not in listing.columns:
        return [usual] * len(listing.entries)
    return [text or usual for text in listing.sheet.text(listing.columns["reason"])]
