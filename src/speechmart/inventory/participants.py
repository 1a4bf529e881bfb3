"""The participants table: the columns that the study maps, and the standard ones."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from speechmart.inventory.listing import Listing
from speechmart.keys import DEFAULTS, canonical_id, natural_order, spellings
from speechmart.problems import Problem
from speechmart.settings.sources import STANDARD, ParticipantsSource

_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}


class Claim(NamedTuple):
    """What one cell or path says."""

    value: float | str
    listing: Listing
    row: int
    column: str

    def __str__(self) -> str:
        return f"{self.listing.cell(self.row, self.column)} says {show(self.value)}"

    @property
    def path(self) -> str:
        return self.listing.home(self.listing.entries[self.row])


def show(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def distinct(claims: Sequence[Claim]) -> list[Claim]:
    """The first claim of each different value."""
    first = {canonical_id(show(claim.value)): claim for claim in reversed(claims)}
    return sorted(first.values(), key=claims.index) if len(first) > 1 else list(first.values())


def disagreement(subject: str, claims: Sequence[Claim], outcome: str) -> Problem:
    cells = ", ".join(map(str, claims[:4])) + (", …" if len(claims) > 4 else "")
    return Problem("error", "sheets_disagree", f"{subject}: {cells}. {outcome}", claims[-1].path)


def read_claims(listing: Listing, name: str, problems: list[Problem]) -> Iterator[Claim]:
    """A column's filled cells: as numbers if most of them are, and otherwise as text."""
    sheet, column = listing.sheet, listing.columns[name]
    assert sheet is not None
    values: Sequence[float | str | None]
    with listing.faults(problems) as faults:
        if name == "sex":
            values = [text and _SEXES.get(text.lower(), text) for text in sheet.text(column)]
        elif name == "age":
            values = sheet.numbers(column, faults).tolist()
        else:
            numeric, matrix = sheet.numeric([column], faults)
            texts = sheet.text(column)
            has_numbers = numeric and (faults or not all(map(math.isnan, matrix[:, 0])))
            values = matrix[:, 0].tolist() if has_numbers else texts
    for row, value in enumerate(values):
        if value is not None and value == value:
            yield Claim(value, listing, row, name)


def list_participants(
    people: set[str],
    recorded: Sequence[Listing],
    sheets: Sequence[Listing],
    problems: list[Problem],
) -> pd.DataFrame:
    """One row for each person who has recordings."""
    claims: dict[str, dict[str, list[Claim]]] = {
        name: defaultdict(list) for name in ("cohort", *STANDARD)
    }
    for listing in [*recorded, *sheets]:
        for claim in _claims_in(listing, problems):
            name = next((n for n in claims if n.lower() == claim.column.lower()), claim.column)
            person = listing.entries[claim.row].keys["participant"]
            claims.setdefault(name, defaultdict(list))[person].append(claim)
    for listing in sheets:
        for name in listing.source.own_columns:
            if name.lower() not in map(str.lower, claims):
                claims[name] = defaultdict(list)
    ordered = sorted(people, key=natural_order)
    table = pd.DataFrame({"participant_id": pd.Series(ordered, dtype="str")})
    for name, by_person in claims.items():
        values = [_settle(person, name, by_person[person], problems) for person in ordered]
        texts = [value for value in values if isinstance(value, str)]
        if texts or name in ("cohort", "sex"):
            spelt = spellings(texts)
            labels = [
                None if v is None else spelt.get(canonical_id(show(v)), show(v)) for v in values
            ]
            table[name] = pd.Series(labels, dtype="str")
        else:
            table[name] = pd.Series(values, dtype="float64")
    problems += _gaps(table, sheets)
    return table.fillna({"cohort": DEFAULTS["cohort"]})


def _claims_in(listing: Listing, problems: list[Problem]) -> Iterator[Claim]:
    for row, entry in enumerate(listing.entries):
        if "cohort" in entry.keys:
            yield Claim(entry.keys["cohort"], listing, row, "cohort")
    own = listing.source.own_columns if isinstance(listing.source, ParticipantsSource) else []
    for name in (*STANDARD, *own):
        if name in listing.columns:
            yield from read_claims(listing, name, problems)


def _settle(
    person: str, name: str, claims: list[Claim], problems: list[Problem]
) -> float | str | None:
    claims = distinct(claims)
    if len(claims) < 2:
        return claims[0].value if claims else None
    # Where the recordings are filed is their cohort, whatever a sheet says.
    filed = name == "cohort" and not isinstance(claims[0].listing.source, ParticipantsSource)
    outcome = "The first is used" if filed else "It is left empty until they agree"
    problem = disagreement(f"{name} of {person}", claims, outcome)
    problems.append(problem._replace(severity="warning") if filed else problem)
    return claims[0].value if filed else None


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
