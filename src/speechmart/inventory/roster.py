"""Who is in the study: one ID for each person, however the files and sheets spell it."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import Literal

from speechmart.inventory.listing import Entry, Listing
from speechmart.inventory.shared_codes import SharedCodes
from speechmart.keys import canonical_id, fold_case, id_in_path, is_distinctive, spellings
from speechmart.problems import Problem
from speechmart.settings.participants import IdSettings
from speechmart.settings.patterns import DATE_SHAPE


class Roster:
    """Gives each entry its participant's one ID, and drops the entries of forgotten people."""

    def __init__(self, settings: IdSettings, forgotten: Callable[[str], bool]) -> None:
        self.settings = settings
        self.forgotten = cache(forgotten)
        self.forgotten_paths: set[str] = set()
        self.forgotten_names: set[str] = set()  # their codes, joined to their cohorts and sites
        self._reissued: set[str] = set()  # forgotten codes that another group has given out anew
        self.shared_codes: dict[str, str] = {}  # by ID, for people who share a code with others
        self.unclear_codes: dict[str, list[str]] = {}  # whom a code alone could mean
        self._spelling: dict[Entry, str] = {}  # each entry's code, before any group is added to it

    def is_forgotten(self, participant: str) -> bool:
        code = canonical_id(participant)
        return self.forgotten(code) and code not in self._reissued

    def identify(
        self, recorded: Sequence[Listing], sheets: Sequence[Listing], rules: Sequence[Listing]
    ) -> list[Problem]:
        """`rules` are exclusions and phrase times, whose entries need not name a participant."""
        problems: list[Problem] = []
        everything = [*recorded, *sheets, *rules]
        problems += self._note_forgotten(recorded)
        self._apply_aliases(recorded, everything, problems)
        self._spelling = {
            entry: entry.keys.get("participant", "") for li in everything for entry in li.entries
        }
        for grouping in ("site", "cohort"):
            shared = SharedCodes(grouping, recorded, self.settings.reused_codes, self.is_forgotten)
            problems += shared.warnings()
            if grouping == "cohort" and not shared.groups:
                continue  # everyone is placed already
            for listing in everything:
                is_rule = any(listing is rule for rule in rules)
                # An exclusion's neighbours say nothing about its cohort.
                candidates = shared.candidates(listing, use_neighbours=not is_rule)
                self._place(listing, candidates, is_rule, problems)
        if not self.settings.merge_spellings:
            for listings in _sources([*recorded, *sheets]):
                self._drop_unclear(listings, problems)
        self._unify_spellings(recorded, everything)
        for person, code in sorted(self.shared_codes.items()):
            self.unclear_codes.setdefault(code, []).append(person)
        return problems

    def _note_forgotten(self, recorded: Sequence[Listing]) -> list[Problem]:
        """Notes the groups that the forgotten are in, and who else has one of their codes."""
        entries = [entry for listing in recorded for entry in listing.entries]
        entries = [e for e in entries if self.is_forgotten(e.keys.get("participant", ""))]
        others: dict[str, list[str]] = {}
        if entries and self.settings.reused_codes is not False:
            for grouping in ("site", "cohort"):
                others |= SharedCodes(grouping, recorded, True, self.is_forgotten).reissued
        self._reissued = set(others)
        self.forgotten_names = {
            f"{group}-{entry.keys['participant']}"
            for entry in entries
            for group in (entry.site, entry.keys.get("cohort"))
            if group and self.is_forgotten(entry.keys["participant"])
        }
        message = (
            "{} has the code of a forgotten participant of another cohort or site, and is read as "
            "another person. If it is the same one, forget this ID too"
        )
        names = sorted(name for found in others.values() for name in found)
        return [Problem("warning", "reissued_code", message.format(name)) for name in names]

    def _apply_aliases(
        self, recorded: Sequence[Listing], everything: Sequence[Listing], problems: list[Problem]
    ) -> None:
        aliases = {fold_case(code): name for code, name in self.settings.aliases.items()}
        if not aliases:
            return
        # Once 01 and 001 are told apart, a sheet's 1 could be either of them.
        codes = {e.keys.get("participant", "") for listing in recorded for e in listing.entries}
        people: dict[str, dict[str, str]] = defaultdict(dict)
        for code in sorted(codes):
            name = aliases.get(fold_case(code), code)
            people[canonical_id(code)][canonical_id(name)] = name
        known = {*map(fold_case, codes), *aliases}
        for listing in everything:
            candidates = []
            for entry in listing.entries:
                if text := entry.keys.get("participant", ""):
                    entry.keys["participant"] = aliases.get(fold_case(text), text)
                meant = [] if fold_case(text) in known else [*people[canonical_id(text)].values()]
                # Only a bare number may have lost its zeros; 001 is not the 01 that was renamed.
                if len(meant) < 2 and fold_case(text) != canonical_id(text):
                    meant = []
                candidates.append((meant or [entry.keys["participant"]]) if text else [])
            self._place(listing, candidates, True, problems)

    def _place(
        self, listing: Listing, candidates: list[list[str]], optional: bool, problems: list[Problem]
    ) -> None:
        """Keep the entries that mean exactly one person, who is not forgotten."""
        kept = []
        for row, (entry, people) in enumerate(zip(listing.entries, candidates, strict=True)):
            if any(map(self.is_forgotten, [*people, entry.keys.get("participant", "")])):
                self.forgotten_paths.update((entry.path, listing.home(entry)))
            elif len(people) == 1:
                if self._spelling and people[0] != entry.keys["participant"]:
                    self.shared_codes[people[0]] = canonical_id(self._spelling[entry])
                entry.keys["participant"] = people[0]
                kept.append(row)
            elif optional and not people:
                kept.append(row)
            else:
                problems.append(_unplaced(listing, row, people))
        listing.keep(kept)

    def _drop_unclear(self, listings: Sequence[Listing], problems: list[Problem]) -> None:
        """Leave out a code that one source spells in two ways, since it may be two people."""
        found: dict[str, dict[str, tuple[Listing, Entry]]] = defaultdict(dict)
        for listing in listings:
            for entry in listing.entries:
                ways = found[canonical_id(entry.keys["participant"])]
                ways.setdefault(fold_case(self._spelling[entry]), (listing, entry))
        unclear = {code: list(ways.values()) for code, ways in found.items() if len(ways) > 1}
        for code, examples in unclear.items():
            self.unclear_codes[code] = [self._spelling[entry] for _, entry in examples]
            first, second = self.unclear_codes[code][:2]
            places = " and ".join(f"{self._spelling[e]} ({e.where})" for _, e in examples)
            message = (
                f"{places} may be one person or not, so they are left out. Under [ids], write "
                f'aliases = {{ "{second}" = "{first}" }} for one person, or '
                f'aliases = {{ "{second}" = "{second}b" }} for two'
            )
            listing, entry = examples[0]
            problems.append(Problem("error", "ambiguous_spelling", message, listing.home(entry)))
        for listing in listings if unclear else ():
            codes = [canonical_id(entry.keys["participant"]) for entry in listing.entries]
            listing.keep([row for row, code in enumerate(codes) if code not in unclear])

    def _unify_spellings(self, recorded: Sequence[Listing], everything: Sequence[Listing]) -> None:
        # A set, so that 008 beats 8 however many rows have 8.
        names = spellings({e.keys["participant"] for listing in recorded for e in listing.entries})
        for listing in everything:
            for entry in listing.entries:
                if text := entry.keys.get("participant"):
                    entry.keys["participant"] = names.setdefault(canonical_id(text), text)


def stray_owner(
    path: str, forgotten: Callable[[str], bool], codes: Container[str]
) -> Literal["sure", "maybe"] | None:
    """Whether a file that no pattern explains is a forgotten person's. `codes` are everyone's."""
    undated = re.sub(rf"(?<![^\W_])(?:{DATE_SHAPE})(?![^\W_])", "/", path, flags=re.IGNORECASE)
    first = id_in_path(undated, lambda code: forgotten(code) or code in codes)
    if first and forgotten(canonical_id(first)):
        is_whole = re.search(rf"{re.escape(first)}(?![^\W_])", undated)
        is_folder = first in undated.split("/")[:-1] and len(first) > 2
        return "sure" if is_folder or (is_whole and is_distinctive(first)) else "maybe"
    # Under somebody else's ID a number is a take or a session, but a longer code is still a name.
    is_named = id_in_path(path, lambda code: is_distinctive(code) and forgotten(code))
    return "maybe" if is_named else None


def _sources(listings: Sequence[Listing]) -> list[list[Listing]]:
    """The listings that should spell codes alike: each sheet, and all folders of one kind of file.

    Spreadsheets drop leading zeros, so two sheets may differ. Folders keep them.
    """
    groups = defaultdict(list)
    for listing in listings:
        groups[listing.source.section if listing.sheet is None else listing.path].append(listing)
    return list(groups.values())


def _unplaced(listing: Listing, row: int, people: list[str]) -> Problem:
    cell, path = listing.cell(row, "participant"), listing.home(listing.entries[row])
    if not people:
        return Problem("error", "no_participant", f"{cell} names no participant", path)
    message = f"{cell} could be {' or '.join(people)}; write which, or give the cohort or site"
    return Problem("error", "ambiguous_participant", message, path)
