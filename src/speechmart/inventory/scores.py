"""Scores as the sheets list them. SQL then matches them to sessions."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from speechmart.inventory.listing import Listing, naming
from speechmart.inventory.participants import Claim, disagreement, distinct, read_claims
from speechmart.inventory.sessions import Calendar, iso_date
from speechmart.keys import canonical_id, spellings
from speechmart.problems import Problem
from speechmart.settings.sources import WHEN, FeatureTableSource

COLUMNS = {
    "score_id": "int64",
    "participant_id": "str",
    "session_id": "str",
    "score_date": "datetime64[s]",
    "day": "float64",
    "measure": "str",
    "value": "float64",
    "label": "str",
    "match_days": "float64",
    "path": "str",
    "cell": "str",
}


class _Score(NamedTuple):
    participant: str
    session: str | None
    date: datetime.date | None
    day: int | None
    measure: str


def list_scores(
    listings: Sequence[Listing], calendar: Calendar, problems: list[Problem]
) -> pd.DataFrame:
    """`listings` holds sheets of assessments and feature tables."""
    claims: dict[_Score, list[Claim]] = defaultdict(list)
    for listing in listings:
        for score, claim in _claims_in(listing, calendar, problems):
            claims[score].append(claim)
    labels = spellings(
        c.value for found in claims.values() for c in found if isinstance(c.value, str)
    )
    rows: list[tuple[object, ...]] = []
    for score, found in claims.items():
        if len(found := distinct(found)) > 1:
            subject = f"{score.measure} of {score.participant}"
            problems.append(disagreement(subject, found, "It is left out until they agree"))
            continue
        value, listing, row, column = found[0]
        assert listing.sheet is not None
        pair = (None, labels[canonical_id(value)]) if isinstance(value, str) else (value, None)
        cell = listing.sheet.cell(row, listing.columns[column])
        days = getattr(listing.source, "match_days", 0)
        rows.append((len(rows) + 1, *score, *pair, days, listing.path, cell))
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)


def _claims_in(
    listing: Listing, calendar: Calendar, problems: list[Problem]
) -> Iterator[tuple[_Score, Claim]]:
    source = listing.source
    if isinstance(source, FeatureTableSource):
        yield from _session_means(listing, source.assessments, problems)
        return
    undated = set()
    for measure in source.own_columns:
        for claim in read_claims(listing, measure, problems):
            entry = listing.entries[claim.row]
            session = calendar.label(entry) if "session" in entry.keys else None
            # A label that no session has may still have a date, or be one.
            date = entry.date or (iso_date(session) if session else None)
            if session is None and date is None and entry.day is None:
                undated.add(claim.row)
            yield _Score(entry.keys["participant"], session, date, entry.day, measure), claim
    for row in sorted(undated) if listing.columns.keys() & set(WHEN) else ():
        where = listing.entries[row].where
        message = f"{where} has no session, date or day, so it applies to every session"
        problems.append(Problem("warning", "undated_score", message, listing.path))


def _session_means(
    listing: Listing, measures: list[str], problems: list[Problem]
) -> Iterator[tuple[_Score, Claim]]:
    assert listing.sheet is not None
    for measure in measures:
        with naming(listing.path):
            listing.columns[measure] = listing.sheet.require(measure)
        by_session = defaultdict(list)
        for claim in read_claims(listing, measure, problems):
            keys = listing.entries[claim.row].keys
            by_session[_Score(keys["participant"], keys["session"], None, None, measure)].append(
                claim
            )
        for score, claims in by_session.items():
            numbers = [claim.value for claim in claims if not isinstance(claim.value, str)]
            if len(set(numbers)) > 1:
                claims = [claims[0]._replace(value=fmean(numbers))]
            yield from ((score, claim) for claim in claims)
