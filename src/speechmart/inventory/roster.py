"""Who is in the study: one ID for each person, however the files and sheets spell it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from speechmart.inventory.listing import Entry, Listing
from speechmart.keys import canonical_id, spellings
from speechmart.problems import Problem


def _cohorts_by_code(recorded: Sequence[Listing]) -> dict[str, dict[str, str]]:
    """Each code's cohorts, with a place that says so.

    The first kind of source to give one decides, since another may name the same cohorts otherwise.
    """
    found: dict[str, dict[str, str]] = defaultdict(dict)
    deciding: dict[str, str] = {}
    for listing in recorded:
        for entry in listing.entries:
            if "participant" in entry.keys and "cohort" in entry.keys:
                code = canonical_id(entry.keys["participant"])
                if deciding.setdefault(code, listing.source.section) == listing.source.section:
                    found[code].setdefault(canonical_id(entry.keys["cohort"]), entry.where)
    return found


class Roster:
    """A code that recordings use in two cohorts is two people, such as ALS-024 and HC-024."""

    def __init__(self, recorded: Sequence[Listing], forgotten: Callable[[str], bool]) -> None:
        self.forgotten = cache(forgotten)
        self.forgotten_paths: set[str] = set()
        keys = [e.keys for listing in recorded for e in listing.entries if "participant" in e.keys]
        self._codes = spellings({k["participant"] for k in keys})  # a set, so 008 beats 8
        self._cohorts = spellings(k["cohort"] for k in keys if "cohort" in k)
        self._found_in = _cohorts_by_code(recorded)
        self._cohorts_in_use = {c for cohorts in self._found_in.values() for c in cohorts}
        # A code stays shared once one of its people is forgotten and their files are deleted.
        for code, cohorts in self._found_in.items():
            cohorts |= {c: "" for c in self._cohorts if self.is_forgotten(self._joined(c, code))}
        self._shared = {code: found for code, found in self._found_in.items() if len(found) > 1}
        self._names = self._codes | spellings(
            self._joined(cohort, code) for code, found in self._shared.items() for cohort in found
        )

    def is_forgotten(self, participant: str) -> bool:
        return self.forgotten(canonical_id(participant))

    def resolve(self, listing: Listing, problems: list[Problem], optional: bool = False) -> None:
        """Give each entry its participant's one ID, and drop the forgotten."""
        # An exclusion's neighbours say nothing about its cohort.
        meanings, kept = {} if optional else self._meanings(listing), []
        for row, entry in enumerate(listing.entries):
            people = self._candidates(entry, meanings)
            present = [person for person in people if not self.is_forgotten(person)]
            if len(present) < len(people) or self.is_forgotten(entry.keys.get("participant", "")):
                self.forgotten_paths.update((entry.path, listing.home(entry)))
            elif len(people) == 1:
                entry.keys["participant"] = people[0]
                kept.append(row)
            elif optional and not people:
                kept.append(row)
            else:
                problems.append(self._unplaced(listing, row, people))
        listing.keep(kept)

    def warnings(self) -> list[Problem]:
        problems = []
        for code, cohorts in self._shared.items():
            people = [self._joined(cohort, code) for cohort in sorted(cohorts)]
            if not any(map(self.is_forgotten, [code, *people])):
                message = (
                    f"{' and '.join(sorted(cohorts.values()))} have one code in different cohorts, "
                    f"so they are read as different people: {' and '.join(people)}. If they are "
                    "one person, give all their recordings one cohort"
                )
                problems.append(Problem("warning", "shared_code", message))
        return problems

    def _joined(self, cohort: str, code: str) -> str:
        return f"{self._cohorts[cohort]}-{self._codes[code]}"

    def _meanings(self, listing: Listing) -> dict[str, str]:
        """For each cohort that a source names, or "" for none: the one that those people are in."""
        found: dict[str, set[str]] = defaultdict(set)
        for entry in listing.entries:
            code = canonical_id(entry.keys.get("participant", ""))
            if code not in self._shared:
                found[canonical_id(entry.keys.get("cohort", ""))].update(
                    self._found_in.get(code, ())
                )
        return {named: cohorts.pop() for named, cohorts in found.items() if len(cohorts) == 1}

    def _candidates(self, entry: Entry, meanings: dict[str, str]) -> list[str]:
        if not (text := entry.keys.get("participant")):
            return []
        code = canonical_id(text)
        if code not in self._shared:
            return [self._names.setdefault(code, text)]
        cohort = canonical_id(entry.keys.get("cohort", ""))
        if cohort not in self._cohorts_in_use:
            cohort = meanings.get(cohort, "")
        cohorts = [cohort] if cohort in self._shared[code] else sorted(self._shared[code])
        return [self._joined(cohort, code) for cohort in cohorts]

    @staticmethod
    def _unplaced(listing: Listing, row: int, people: list[str]) -> Problem:
        cell, path = listing.cell(row, "participant"), listing.home(listing.entries[row])
        if not people:
            return Problem("error", "no_participant", f"{cell} names no participant", path)
        message = f"{cell} could be {' or '.join(people)}; write which, or give the cohort"
        return Problem("error", "ambiguous_participant", message, path)
