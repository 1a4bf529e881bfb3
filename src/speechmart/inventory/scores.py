"""Scores as the sheets list them. SQL then matches them to sessions."""

import datetime
import difflib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from speechmart.inventory.listing import Entry, Listing, naming
from speechmart.inventory.sessions import Calendar, iso_date
from speechmart.inventory.sheets import unmapped_time_columns
from speechmart.inventory.values import Claim, disagreement, distinct, read_scores
from speechmart.keys import DEFAULTS, canonical_id, spellings
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets import fold_header
from speechmart.settings.sources import AssessmentsSource, FeatureTableSource

COLUMNS = {
    "score_id": "int64",
    "participant_id": "str",
    "session_id": "str",
    "score_date": "datetime64[s]",
    "day": "float64",
    "measure": "str",
    "value": "float64",
    "label": "str",
    "for_every_session": "bool",
    "match_days": "float64",
    "path": "str",
    "cell": "str",
}


class Visit(NamedTuple):
    """Whose a score is, and when it was taken. One visit has one value of a measure."""

    participant: str
    session: str | None = None
    date: datetime.date | None = None
    day: int | None = None
    for_every_session: bool = False
    repeat: str | None = None  # tells apart rows that may differ although their times do not


Scores = dict[str, dict[Visit, list[Claim]]]  # by measure


def list_scores(
    listings: Sequence[Listing], calendar: Calendar, problems: list[Problem]
) -> pd.DataFrame:
    """`listings` holds sheets of assessments and feature tables."""
    by_source = defaultdict(list)
    for listing in listings:
        by_source[listing.path, str(getattr(listing.source, "totals", {}))].append(listing)
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for group in by_source.values():
        for measure, visit, claim in _read_source(group, calendar, problems):
            scores[measure][visit].append(claim)
    claims = [c for visits in scores.values() for found in visits.values() for c in found]
    texts = spellings(claim.value for claim in claims if isinstance(claim.value, str))
    rows: list[tuple[object, ...]] = []
    for measure, visits in scores.items():
        for visit, found in visits.items():
            if len(found := distinct(found)) > 1:
                subject = f"{measure} of {visit.participant}"
                problems.append(disagreement(subject, found, "It is left out until they agree"))
                continue
            value, listing, row, column, label = found[0]
            assert listing.sheet is not None
            pair = (None, texts[canonical_id(value)]) if isinstance(value, str) else (value, label)
            matching = visit.for_every_session, getattr(listing.source, "match_days", 0)
            cell = listing.sheet.cell(row, listing.columns[column]).partition(" ")[0]
            rows.append((len(rows) + 1, *visit[:4], measure, *pair, *matching, found[0].path, cell))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _read_source(
    listings: Sequence[Listing], calendar: Calendar, problems: list[Problem]
) -> Iterator[tuple[str, Visit, Claim]]:
    """The scores of one source, which may have several files or forms, and their totals."""
    totals = getattr(listings[0].source, "totals", {})
    items: Scores = {}
    for listing in listings:
        source = listing.source
        if isinstance(source, FeatureTableSource):
            yield from _session_means(listing, source.assessments, problems)
            continue
        assert isinstance(source, AssessmentsSource)
        _check_times(listing, calendar, problems)
        visit_of = {entry: _visit(entry, listing, source, calendar) for entry in listing.entries}
        for measure, rows, is_published in _measures(listing, source, problems):
            visits = items.setdefault(fold_header(measure), defaultdict(list))
            items.setdefault(fold_header(rows.columns[measure]), visits)
            for claim in read_scores(rows, measure, problems):
                visit = visit_of[claim.entry]
                visits[visit].append(claim)
                if is_published:
                    yield measure, visit, claim
    for name, parts in totals.items():
        yield from _total(name, parts, items, listings[0].path, problems)


def _measures(
    listing: Listing, source: AssessmentsSource, problems: list[Problem]
) -> Iterator[tuple[str, Listing, bool]]:
    """Each measure, the rows that have it, and whether it is published or only part of a total."""
    sheet = listing.sheet
    assert sheet is not None
    if source.has_row_per_measure:
        names = sheet.text(listing.columns["measure"])
        spelt, rows = spellings(filter(None, names)), defaultdict(list)
        for row, value in enumerate(sheet.text(listing.columns["value"])):
            if name := names[row]:
                rows[spelt[canonical_id(name)]].append(row)
            elif value:
                message = f"{listing.cell(row, 'measure')} names no measure, so its row is left out"
                problems.append(Problem("error", "bad_cell", message, listing.path))
        for measure, found in rows.items():
            part = listing.only(found)
            part.columns[measure] = listing.columns["value"]
            yield measure, part, True
    for measure in source.own_columns:
        if not (source.has_row_per_measure and measure in ("measure", "value")):
            yield measure, listing, True
    for item in dict.fromkeys(item for items in source.totals.values() for item in items):
        with naming(listing.path):
            column = sheet.find(item)
        if column and item not in listing.columns and column not in listing.columns.values():
            listing.columns[item] = column
            yield item, listing, False


def _check_times(listing: Listing, calendar: Calendar, problems: list[Problem]) -> None:
    """Notice a column of dates that the study forgot to map, unless the study has no times."""
    assert listing.sheet is not None and isinstance(listing.source, AssessmentsSource)
    if listing.needs_time or listing.source.every_session:
        return
    if all(
        label == DEFAULTS["session"] and not s.date for (_, label), s in calendar.sessions.items()
    ):
        return
    with naming(listing.path):
        found = unmapped_time_columns(listing.sheet, listing.columns.values())
    if found and not all(entry.has_time for entry in listing.entries):
        listing.needs_time = True
        key = "date" if "date" in found else next(iter(found))
        message = (
            f"{found[key]!r} seems to say when the scores were taken, so they are not copied to "
            f'every session. Add {key} = "{found[key]}" to columns or, if they hold at all times, '
            "set every_session = true"
        )
        problems.append(Problem("error", "unmapped_date", message, listing.path))


def _visit(entry: Entry, listing: Listing, source: AssessmentsSource, calendar: Calendar) -> Visit:
    person = entry.keys["participant"]
    if source.every_session or not (entry.has_time or listing.needs_time):
        return Visit(person, for_every_session=True)
    if not entry.has_time:  # Two rows with no time may be two visits, so they cannot disagree.
        return Visit(person, repeat=entry.where)
    session = calendar.label(entry) if "session" in entry.keys else None
    # A label that no session has may still have a date, or be one.
    date = entry.date or (iso_date(session) if session else None)
    return Visit(person, session, date, entry.day, repeat=entry.repeat)


def _total(
    name: str, parts: list[str], items: Scores, path: str, problems: list[Problem]
) -> Iterator[tuple[str, Visit, Claim]]:
    """A sum exists only where every item does, since a partial one would pass for a low score."""
    for part in parts:
        if fold_header(part) not in items:
            close = difflib.get_close_matches(fold_header(part), items, 1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            message = f"{path}: the total {name} adds {part!r}, which is no column or measure{hint}"
            raise InputError(message, "missing_column")
    columns = [items[fold_header(part)] for part in parts]
    incomplete = []
    for visit in dict.fromkeys(visit for column in columns for visit in column):
        found = [distinct(column.get(visit, [])) for column in columns]
        numbers = [c[0].value for c in found if len(c) == 1 and not isinstance(c[0].value, str)]
        first = next(claims[0] for claims in found if claims)
        if len(numbers) == len(parts):
            yield name, visit, first._replace(value=math.fsum(numbers), label=None)
        else:
            incomplete.append(first.entry.where)
    if incomplete:
        message = (
            f"{name} is left empty where an item has no number: {len(incomplete):,} in all, "
            f"such as {incomplete[0]}"
        )
        problems.append(Problem("warning", "incomplete_total", message, path))


def _session_means(
    listing: Listing, measures: list[str], problems: list[Problem]
) -> Iterator[tuple[str, Visit, Claim]]:
    assert listing.sheet is not None
    for measure in measures:
        with naming(listing.path):
            listing.columns[measure] = listing.sheet.require(measure)
        by_session = defaultdict(list)
        for claim in read_scores(listing, measure, problems):
            keys = claim.entry.keys
            by_session[Visit(keys["participant"], keys["session"])].append(claim)
        for visit, claims in by_session.items():
            numbers = [claim.value for claim in claims if not isinstance(claim.value, str)]
            if len(set(numbers)) > 1:
                claims = [claims[0]._replace(value=fmean(numbers), label=None)]
            yield from ((measure, visit, claim) for claim in claims)
