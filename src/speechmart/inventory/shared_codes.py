"""Whether a code that is used in two cohorts, or at two sites, is one person or two."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal

from speechmart.inventory.listing import Entry, Listing
from speechmart.inventory.values import standard_sex
from speechmart.keys import canonical_id, natural_order, spellings
from speechmart.problems import Problem

Grouping = Literal["site", "cohort"]
Rows = list[tuple[Listing, int]]
_CONTROLS = re.compile(r"hc|h|c|ctr?l|cont|cn|nc|.*(control|healthy|normal|typical).*")


class SharedCodes:
    """The codes that stand for a different person in each group, as in ALS-024 and HC-024."""

    def __init__(
        self,
        grouping: Grouping,
        recorded: Sequence[Listing],
        are_reused: bool | None,
        is_forgotten: Callable[[str], bool],
    ) -> None:
        self.grouping, self._is_forgotten = grouping, is_forgotten
        entries = [e for listing in recorded for e in listing.entries if "participant" in e.keys]
        self._group_names = spellings(filter(None, map(self._group, entries)))
        self._codes = spellings({e.keys["participant"] for e in entries})  # A set, so 008 beats 8.
        self._rows = self._rows_by_code(recorded) if self._group_names else {}
        self._groups_in_use = {group for groups in self._rows.values() for group in groups}
        several = {code: groups for code, groups in self._rows.items() if len(groups) > 1}
        if are_reused is None:
            self._moved = _changed_cohort(several) if grouping == "cohort" else {}
        else:
            self._moved = {} if are_reused else {code: list(g) for code, g in several.items()}
        self._is_guess = are_reused is None
        self.groups = {code: set(several[code]) for code in several.keys() - self._moved.keys()}
        self.reissued: dict[str, list[str]] = {}  # the others who have a forgotten person's code
        # A code stays shared once one of its people is forgotten and their files are deleted.
        for code, groups in self._rows.items():
            gone = {group for group in self._group_names if is_forgotten(self._name(group, code))}
            if gone and len(gone | groups.keys()) > 1:
                self.groups[code] = gone | groups.keys()
                self.reissued[code] = [self._name(group, code) for group in groups.keys() - gone]

    def candidates(self, listing: Listing, use_neighbours: bool) -> list[list[str]]:
        """For each entry, the people whom it could mean."""
        meanings = self._meanings(listing) if use_neighbours and self.groups else {}
        return [self._candidates(entry, meanings) for entry in listing.entries]

    def warnings(self) -> list[Problem]:
        problems, kind = [], self.grouping
        for code in sorted({*self.groups, *self._moved} if self._is_guess else ()):
            people = [self._name(group, code) for group in sorted(self.groups.get(code, ()))]
            if any(map(self._is_forgotten, [code, *people])):
                continue
            if people:
                firsts = (rows[0] for rows in self._rows[code].values())
                places = " and ".join(sorted(listing.entries[row].where for listing, row in firsts))
                message = (
                    f"{places} have one code in different {kind}s, so they are read as different "
                    f"people: {' and '.join(people)}. If they are one person, give all their "
                    f"recordings one {kind}, or set reused_codes = false under [ids]"
                )
                problems.append(Problem("warning", "shared_code", message))
            else:
                cohorts = [self._group_names[group] for group in self._moved[code]]
                message = (
                    f"{self._codes[code]} is in {' and later in '.join(cohorts)}, and is read as "
                    f"one person, in {cohorts[0]}. If each cohort numbers its own people, set "
                    "reused_codes = true under [ids]"
                )
                problems.append(Problem("warning", "cohort_changes", message))
        return problems

    def _group(self, entry: Entry) -> str:
        return (entry.site if self.grouping == "site" else entry.keys.get("cohort")) or ""

    def _name(self, group: str, code: str) -> str:
        return f"{self._group_names[group]}-{self._codes[code]}"

    def _rows_by_code(self, recorded: Sequence[Listing]) -> dict[str, dict[str, Rows]]:
        """The first kind of source to give a group decides, since another may name it otherwise."""
        found: dict[str, dict[str, Rows]] = defaultdict(dict)
        deciding: dict[str, str] = {}
        for listing in recorded:
            for row, entry in enumerate(listing.entries):
                if "participant" in entry.keys and (group := canonical_id(self._group(entry))):
                    code = canonical_id(entry.keys["participant"])
                    if deciding.setdefault(code, listing.source.section) == listing.source.section:
                        found[code].setdefault(group, []).append((listing, row))
        return dict(found)

    def _meanings(self, listing: Listing) -> dict[str, str]:
        """For each group that a source names, or "" for none: the one that those people are in."""
        found: dict[str, set[str]] = defaultdict(set)
        for entry in listing.entries:
            code = canonical_id(entry.keys.get("participant", ""))
            if code not in self.groups:
                found[canonical_id(self._group(entry))].update(self._rows.get(code, ()))
        return {named: groups.pop() for named, groups in found.items() if len(groups) == 1}

    def _candidates(self, entry: Entry, meanings: dict[str, str]) -> list[str]:
        if not (text := entry.keys.get("participant")):
            return []
        if (code := canonical_id(text)) not in self.groups:
            return [text]
        group = canonical_id(self._group(entry))
        if group not in self._groups_in_use:
            group = meanings.get(group, "")
        groups = [group] if group in self.groups[code] else sorted(self.groups[code])
        return [self._name(group, code) for group in groups]


def _changed_cohort(codes: dict[str, dict[str, Rows]]) -> dict[str, list[str]]:
    """The codes that are one person who moved between cohorts, with those cohorts in order.

    Cohorts number their own people or they do not, so their shared codes are judged together.
    """
    alike: dict[frozenset[str], dict[str, list[str] | None]] = defaultdict(dict)
    for code, cohorts in codes.items():
        alike[frozenset(cohorts)][code] = _succession(cohorts)
    changed: dict[str, list[str]] = {}
    for names, orders in alike.items():
        in_turn = {code: order for code, order in orders.items() if order}
        has_controls = any(map(_CONTROLS.fullmatch, names))
        if len(in_turn) == len(orders) or (2 * len(in_turn) > len(orders) and not has_controls):
            changed |= in_turn
    return changed


def _succession(cohorts: dict[str, Rows]) -> list[str] | None:
    """A code's cohorts in order of time, if one person could have passed through them."""
    rows = [row for found in cohorts.values() for row in found]
    clock = _common_clock([listing.entries[row] for listing, row in rows])
    if clock is None or len(_sexes(rows)) > 1:
        return None
    times = {name: [clock(li.entries[row]) for li, row in found] for name, found in cohorts.items()}
    order = sorted(times, key=lambda name: min(times[name]))
    if any(max(times[before]) >= min(times[after]) for before, after in pairwise(order)):
        return None
    # Nobody becomes a control, and controls who are filed apart are numbered apart.
    is_filed = any("cohort" not in listing.columns for listing, _ in rows)
    return None if any(map(_CONTROLS.fullmatch, order if is_filed else order[1:])) else order


def _common_clock(entries: Sequence[Entry]) -> Callable[[Entry], Any] | None:
    """A way to order these entries in time that all of them allow."""
    if all(entry.date for entry in entries):
        return lambda entry: entry.date
    if all(entry.day is not None for entry in entries):
        return lambda entry: entry.day
    if all("session" in entry.keys for entry in entries):
        return lambda entry: natural_order(canonical_id(entry.keys["session"]))
    return None


def _sexes(rows: Rows) -> set[str]:
    given = [listing.entries[row].traits.get("sex") for listing, row in rows]
    for listing, row in rows:
        if listing.sheet is not None and "sex" in listing.columns:
            given += listing.sheet.keep([row]).text(listing.columns["sex"])
    return {standard_sex(text) for text in given if text}
