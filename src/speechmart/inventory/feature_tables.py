"""Features computed elsewhere: each row of a table is a recording."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from speechmart.inventory.headers import describes_person
from speechmart.inventory.listing import Listing
from speechmart.inventory.pairing import Identity, PendingRecording, describe, identity_of
from speechmart.inventory.values import screen
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets.choices import holds_categories
from speechmart.settings.sources import FeatureTableSource


class FeatureTable(NamedTuple):
    name: str
    recording_ids: list[str]
    features: list[str]
    values: NDArray[np.float64]  # recordings × features; NaN for an empty cell


def add_rows(
    listing: Listing, pending: dict[Identity, PendingRecording], problems: list[Problem]
) -> None:
    """Rows that share their other keys are takes. A row joins the files that have its keys."""
    takes: Counter[Identity] = Counter()
    rows = defaultdict(list)
    for row, entry in enumerate(listing.entries):
        if "take" not in entry.keys:
            takes[identity_of(entry)] += 1
            entry.keys["take"] = str(takes[identity_of(entry)])
        rows[identity_of(entry)].append(row)
    for identity, found in rows.items():
        if len(found) == 1:
            device = listing.entries[found[0]].keys.get("device")
            pending.setdefault(identity, PendingRecording(listing.path, device=device))
            continue
        places = " and ".join(listing.entries[row].where for row in found[:5])
        message = f"{places} are each {describe(identity)}, so none is used; correct their keys"
        problems.append(Problem("error", "duplicate_identity", message, listing.path))
    listing.keep([found[0] for found in rows.values() if len(found) == 1])


def read_features(
    listing: Listing, pending: dict[Identity, PendingRecording], problems: list[Problem]
) -> FeatureTable:
    """Every numeric column that is not a key, a score, a trait of the speaker or ignored."""
    source, sheet = listing.source, listing.sheet
    assert isinstance(source, FeatureTableSource) and sheet is not None
    with listing.faults(problems) as faults:
        others = {*listing.columns.values(), *map(sheet.require, source.ignore)}
        others |= set(map(sheet.require, source.assessments))
        kept = set(map(sheet.require, source.keep))
        personal = [
            c for c in sheet.columns if c not in others and c not in kept and describes_person(c)
        ]
        others.update(personal)
        columns = [column for column in sheet.columns if column not in others]
        amounts = [c for c in columns if c in kept or not holds_categories(sheet, c)]
        features, values = sheet.numeric(amounts, faults)
        if not features:
            raise InputError("has no numeric column to use as a feature", "no_features")
    screen(listing, features, values, problems, are_features=True)
    if text := sorted(set(columns) - set(features)):
        message = f"not features, because they hold text or categories: {', '.join(text[:20])}"
        problems.append(Problem("info", "text_columns", message, listing.path))
    if personal:
        message = (
            f"not features, because they describe the speaker or the visit: {', '.join(personal)}. "
            "List any that measure speech in `keep`"
        )
        problems.append(Problem("info", "personal_columns", message, listing.path))
    identities = map(identity_of, listing.entries)
    ids = [pending[identity].listed(identity).recording_id for identity in identities]
    return FeatureTable(source.name, ids, features, values)
