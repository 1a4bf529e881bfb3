"""The values that cells and paths give, each with its place, and what to do where they differ."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from speechmart.inventory.listing import Entry, Listing
from speechmart.keys import canonical_id
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets import fold_header
from speechmart.readers.sheets.choices import LABEL_FOR_MISSING, holds_categories
from speechmart.readers.sheets.missing import USUAL_CODES, Floats, Range, blank_non_values

_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}
_HUMAN_AGES = (0.0, 120.0)
_ADVICE = {
    "missing_code": ". If it is a real value, give the column's range in `ranges`",
    "possible_code": ". If it is a code, list it in `missing`",
}
_CODES_AS_TEXT = frozenset(f"{code:g}" for code in USUAL_CODES)


class Claim(NamedTuple):
    """What one cell or path says."""

    value: float | str
    listing: Listing
    row: int
    column: str
    label: str | None = None  # what the file calls this number

    def __str__(self) -> str:
        return f"{self.listing.cell(self.row, self.column)} says {show(self.value)}"

    @property
    def entry(self) -> Entry:
        return self.listing.entries[self.row]

    @property
    def path(self) -> str:
        return self.listing.home(self.entry)


def show(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"


def standard_sex(text: str) -> str:
    return _SEXES.get(text.lower(), text)


def distinct(claims: Sequence[Claim]) -> list[Claim]:
    """The first of each different value."""
    if len(claims) < 2:
        return list(claims)
    first = {canonical_id(show(claim.value)): claim for claim in reversed(claims)}
    return sorted(first.values(), key=claims.index) if len(first) > 1 else list(first.values())


def disagreement(subject: str, claims: Sequence[Claim], outcome: str) -> Problem:
    cells = ", ".join(map(str, claims[:4])) + (", …" if len(claims) > 4 else "")
    return Problem("error", "sheets_disagree", f"{subject}: {cells}. {outcome}", claims[-1].path)


def read_column(listing: Listing, name: str, problems: list[Problem]) -> list[Claim]:
    """A column's filled cells: as numbers if most of them are, and otherwise as text."""
    sheet, column = listing.sheet, listing.columns[name]
    assert sheet is not None
    with listing.faults(problems) as faults:
        if name == "age":
            return _read_ages(listing, faults, problems)
        texts = sheet.text(column)
        if name != "sex":
            numeric, matrix = sheet.numeric([column], faults)
            if numeric and (faults or not np.isnan(matrix).all()):
                return _read_numbers(listing, name, matrix, problems)
    rows = [row for row, text in enumerate(texts) if text]
    coded = [row for row in rows if texts[row] in _CODES_AS_TEXT]
    words = {texts[row] for row in rows} - _CODES_AS_TEXT
    # Among words, or as a third sex, a number such as 9 or -99 can only be a code.
    is_wordy = not any(word and word[0].isdigit() for word in words)
    if coded and words and (name == "sex" or is_wordy) and listing.source.missing != []:
        message = (
            f"{listing.cell(coded[0], name)} ({column}): {texts[coded[0]]} is a usual code for a "
            f"missing value; {len(coded):,} such read as missing"
        )
        problems.append(Problem("warning", "missing_code", message, listing.path))
        rows = sorted(set(rows) - set(coded))
    spell = standard_sex if name == "sex" else str
    return [Claim(spell(texts[row] or ""), listing, row, name) for row in rows]


def read_scores(listing: Listing, name: str, problems: list[Problem]) -> list[Claim]:
    """A measure's filled cells. A choice among categories is text, since its codes are no amounts.

    A study that gives the measure a range, or adds it to a total, has said that it is a number.
    """
    assert listing.sheet is not None
    claims, source, column = (
        read_column(listing, name, problems),
        listing.source,
        listing.columns[name],
    )
    items = [item for items in getattr(source, "totals", {}).values() for item in items]
    is_number = {fold_header(name), fold_header(column)} & set(
        map(fold_header, [*source.ranges, *items])
    )
    if is_number or not claims or not holds_categories(listing.sheet, column, name):
        return claims
    message = (
        f"{name} is read as text, because its labels seem to be in no order. If its codes are "
        "steps of a scale, give their range in `ranges`"
    )
    problems.append(Problem("info", "categories", message, listing.path))
    return [c._replace(value=c.label, label=None) if c.label else c for c in claims]


def _read_ages(listing: Listing, faults: list[str], problems: list[Problem]) -> list[Claim]:
    """BIDS writes the oldest ages as 89+, which is read as 89."""
    sheet, column = listing.sheet, listing.columns["age"]
    assert sheet is not None
    texts = [text or "" for text in sheet.text(column, coded=True)]
    ages = np.array([float(t[:2]) if re.fullmatch(r"(89|90) ?\+", t) else np.nan for t in texts])
    others = np.flatnonzero(np.isnan(ages)).tolist()
    ages[others] = (sheet.keep(others) if len(others) < len(ages) else sheet).numbers(
        column, faults
    )
    claims = _read_numbers(listing, "age", ages[:, None], problems)
    is_declared = "age" in map(fold_header, listing.source.ranges)
    if not is_declared and not all(
        _HUMAN_AGES[0] <= float(c.value) <= _HUMAN_AGES[1] for c in claims
    ):
        screen(listing, ["age"], ages[:, None], problems, {"age": _HUMAN_AGES})
    return [claim._replace(label=None) for claim in claims if not math.isnan(ages[claim.row])]


def _read_numbers(
    listing: Listing, name: str, matrix: Floats, problems: list[Problem]
) -> list[Claim]:
    assert listing.sheet is not None
    labels = listing.sheet.value_labels.get(listing.columns[name], {})
    # A code's own label says whether it is a value, so it is not left to a guess.
    numbers = matrix[:, 0]
    by_number = {n: labels.get(show(n)) for n in np.unique(numbers).tolist()} if labels else {}
    named = [by_number.get(number) for number in numbers.tolist()] if labels else []
    for number, label in by_number.items():
        if label and number in USUAL_CODES and LABEL_FOR_MISSING.search(label):
            numbers[numbers == number] = np.nan
    is_labelled = bool(named) and all(named[row] for row in np.flatnonzero(~np.isnan(numbers)))
    screen(listing, [name], matrix, problems, find_codes=not is_labelled)
    return [
        Claim(number, listing, row, name, named[row] if is_labelled else None)
        for row, number in enumerate(numbers.tolist())
        if not math.isnan(number)
    ]


def screen(
    listing: Listing,
    names: Sequence[str],
    values: Floats,
    problems: list[Problem],
    ranges: dict[str, Range] | None = None,
    *,
    find_codes: bool = True,
    are_features: bool = False,
) -> None:
    """Set the codes and the values out of range to NaN, in place, and list them."""
    assert listing.sheet is not None
    declared = {fold_header(name): ends for name, ends in (ranges or listing.source.ranges).items()}
    columns = list(names) if are_features else [listing.columns[name] for name in names]
    by_column = {
        column: ends
        for name, column in (zip(names, columns, strict=True) if declared else ())
        if (ends := declared.get(fold_header(name)) or declared.get(fold_header(column)))
    }
    if codes := [code for code in listing.source.missing or () if not isinstance(code, str)]:
        values[np.isin(values, codes)] = np.nan  # However they are written, as in -9.9e1.
    find_codes = find_codes and listing.source.missing != []
    for problem in blank_non_values(
        listing.sheet,
        columns,
        values,
        by_column,
        names=names,
        find_codes=find_codes,
        are_features=are_features,
    ):
        subject = f"{names[0]}: " if len(names) == 1 and names[0] not in problem.message else ""
        message = subject + problem.message + _ADVICE.get(problem.code, "")
        problems.append(problem._replace(message=message, path=listing.path))


def check_ranges(listings: Sequence[Listing]) -> None:
    """Stop at a range that names nothing, since a misspelt one would check nothing."""
    known: dict[str, set[str]] = defaultdict(set)
    for listing in listings:
        if listing.source.ranges and listing.sheet is not None:
            names = [*listing.columns, *listing.sheet.columns]
            if "measure" in listing.columns:
                names += filter(None, listing.sheet.text(listing.columns["measure"]))
            known[listing.path].update(map(fold_header, names))
    for listing in listings:
        for name in listing.source.ranges:
            if fold_header(name) not in known[listing.path]:
                message = f"{listing.path}: ranges names {name!r}, which is no column or measure"
                raise InputError(message, "missing_column")
