"""The participants table: the columns that the study maps, and the standard ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import pandas as pd

from speechmart.inventory.first_session import FirstSessions
from speechmart.inventory.listing import Listing
from speechmart.inventory.values import (
    Claim,
    disagreement,
    distinct,
    read_column,
    show,
    standard_sex,
)
from speechmart.keys import DEFAULTS, SITE_NAMES, canonical_id, natural_order, spellings
from speechmart.problems import Problem
from speechmart.settings.sources import STANDARD, ParticipantsSource

Value = float | str | None
_TEXT_COLUMNS = ("cohort", "sex")


def list_participants(
    recorded: Sequence[Listing],
    sheets: Sequence[Listing],
    first: FirstSessions,
    shared_codes: Mapping[str, str],
    problems: list[Problem],
) -> pd.DataFrame:
    """One row for each person who has recordings or is in a sheet of participants.

    `sheets` holds sheets of participants and of sessions. Only the recorded give problems.
    """
    claims: dict[str, dict[str, list[Claim]]] = {
        name: defaultdict(list) for name in ("cohort", *STANDARD)
    }
    for listing in [*recorded, *sheets]:
        for name, found in _columns_of(listing, problems):
            name = next((known for known in claims if known.lower() == name.lower()), name)
            by_person = claims.setdefault(name, defaultdict(list))
            for claim in found:
                by_person[claim.entry.keys["participant"]].append(claim)
    rosters = [listing for listing in sheets if isinstance(listing.source, ParticipantsSource)]
    listed = {entry.keys["participant"] for listing in rosters for entry in listing.entries}
    people = sorted(first.people | listed, key=natural_order)
    columns = {"participant_id": pd.Series(people, dtype="str")}
    for name, by_person in claims.items():
        values = [
            _settle(
                person, name, by_person[person], first, problems if person in first.people else []
            )
            for person in people
        ]
        columns[name] = _as_column(name, values)
    table = pd.DataFrame(columns)
    table.insert(4, "shared_code", pd.Series(map(shared_codes.get, people), dtype="str"))
    problems += _gaps(table[table["participant_id"].isin(first.people)], rosters)
    return table.fillna({"cohort": DEFAULTS["cohort"]})


def _columns_of(listing: Listing, problems: list[Problem]) -> Iterator[tuple[str, list[Claim]]]:
    source, entries = listing.source, list(enumerate(listing.entries))
    if source.section != "sessions":
        cohorts = [(row, entry.keys["cohort"]) for row, entry in entries if "cohort" in entry.keys]
        yield "cohort", [Claim(text, listing, row, "cohort") for row, text in cohorts]
    for name in entries[0][1].traits if entries else ():
        values = [(row, _from_path(name, entry.traits[name])) for row, entry in entries]
        yield name, [Claim(value, listing, row, name) for row, value in values if value is not None]
    own = source.own_columns if isinstance(source, ParticipantsSource) else []
    for name in dict.fromkeys([*STANDARD, *own, "site", "language"]):
        if name in listing.columns:
            found = read_column(listing, name, problems)
            yield name, [c._replace(value=c.label) if c.label else c for c in found]


def _from_path(name: str, text: str) -> Value:
    if name.lower() == "age":
        with suppress(ValueError):
            return age if 0 <= (age := float(text)) <= 120 else None
        return None
    return standard_sex(text) if name.lower() == "sex" else text


def _settle(
    person: str, name: str, claims: list[Claim], first: FirstSessions, problems: list[Problem]
) -> Value:
    if name == "age":
        claims = first.ages(claims)
    elif name == "cohort" and len({claim.value for claim in claims}) > 1:
        claims = first.earliest_of_each_kind(claims)
    claims = distinct(claims)
    if len(claims) < 2:
        return claims[0].value if claims else None
    # Where the recordings are filed is their cohort or site, whatever a sheet says.
    is_filed = name.lower() in ("cohort", *SITE_NAMES)
    is_filed &= not isinstance(claims[0].listing.source, ParticipantsSource)
    outcome = "The first is used" if is_filed else "It is left empty until they agree"
    problem = disagreement(f"{name} of {person}", claims, outcome)
    problems.append(problem._replace(severity="warning") if is_filed else problem)
    return claims[0].value if is_filed else None


def _as_column(name: str, values: list[Value]) -> "pd.Series[str] | pd.Series[float]":
    texts = [value for value in values if isinstance(value, str)]
    if not texts and name not in _TEXT_COLUMNS:
        return pd.Series([math.nan if v is None else float(v) for v in values], dtype="float64")
    spelt = spellings(texts)
    labels = [None if v is None else spelt.get(canonical_id(show(v)), show(v)) for v in values]
    return pd.Series(labels, dtype="str")


def _gaps(table: pd.DataFrame, sheets: Sequence[Listing]) -> Iterator[Problem]:
    listed = {entry.keys["participant"]: entry for sheet in sheets for entry in sheet.entries}
    has_cohorts = table["cohort"].notna().any()
    for person, cohort in zip(table["participant_id"], table["cohort"], strict=True):
        if sheets and person not in listed:
            message = f"{person} has recordings, but is in no sheet of participants"
            yield Problem("warning", "unlisted_participant", message)
        if has_cohorts and pd.isna(cohort):
            yield Problem("warning", "no_cohort", f"{person} has no cohort, so is in 'all'")
    for person in sorted(listed.keys() - set(table["participant_id"])):
        message = f"{person} ({listed[person].where}) has no recordings"
        yield Problem("info", "no_recordings", message, listed[person].path)
