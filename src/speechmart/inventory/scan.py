"""Everything that a study's folders and sheets list, without opening a recording."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from speechmart.inventory.decisions import read_review
from speechmart.inventory.exclusions import exclude, list_exclusions
from speechmart.inventory.expected import list_expected
from speechmart.inventory.feature_tables import FeatureTable, add_rows, read_features
from speechmart.inventory.files import Files, current_hash, full_path, is_audio
from speechmart.inventory.first_session import FirstSessions
from speechmart.inventory.listing import (
    Entry,
    Listing,
    exists,
    is_printable,
    list_pattern,
)
from speechmart.inventory.pairing import pair_files, unify_spellings
from speechmart.inventory.participants import list_participants
from speechmart.inventory.phrases import TIMES, cut_phrases, is_one_table
from speechmart.inventory.prompts import languages_of, unknown_items, with_prompt
from speechmart.inventory.recording import ListedRecording
from speechmart.inventory.redcap import list_redcap
from speechmart.inventory.roster import Roster, stray_owner
from speechmart.inventory.scores import list_scores
from speechmart.inventory.sessions import Calendar
from speechmart.inventory.sheets import list_manifest, list_sheet, list_sheets, use_session_labels
from speechmart.inventory.values import check_ranges
from speechmart.keys import canonical_id, natural_order
from speechmart.problems import InputError, Problem
from speechmart.settings.patterns import is_pattern, tidy_path
from speechmart.settings.sources import FileSource, PhrasesSource, SheetSource
from speechmart.settings.study import Study


@dataclass(frozen=True)
class Inventory:
    recordings: list[ListedRecording]
    before_review: list[ListedRecording]  # the same, as if there were no review.csv
    decisions: pd.DataFrame
    participants: pd.DataFrame
    sessions: pd.DataFrame
    tasks: pd.DataFrame
    scores: pd.DataFrame
    expected: pd.DataFrame
    feature_tables: list[FeatureTable]
    problems: list[Problem]
    forgotten_paths: list[str]  # the files of forgotten participants, and sheets that name them
    doubtful_paths: list[str]  # unmatched files that have a forgotten ID, and may be anyone's
    forgotten_names: list[str]  # their codes, joined to each cohort or site that they were in
    sheet_paths: list[str]
    unclear_codes: dict[str, list[str]]  # the IDs or spellings of a code that may be two people


def take_inventory(
    study: Study,
    forgotten: Callable[[str], bool] = lambda _: False,
    hashes: Mapping[str, str] | None = None,
) -> Inventory:
    """Raises InputError if a source is missing or empty.

    `forgotten` is given `canonical_id`s. `hashes` spares reading files that review.csv names.
    """

    def hash_of(path: str) -> str | None:
        return (hashes or {}).get(path) or current_hash(study.folder / path)

    return StudySources(study, forgotten).inventory(hash_of)


class StudySources:
    """Lists every source. The forgotten are dropped before any message can name them."""

    def __init__(self, study: Study, forgotten: Callable[[str], bool]) -> None:
        self.study = study
        self.problems: list[Problem] = []
        self._disk = Files(study.folder)
        self._doubtful: list[str] = []
        self._refused: dict[str, Problem] = {}
        self.files = [self._list_files(source) for source in study.file_sources]
        self.tables = self._list_sheets(study.feature_tables)
        self.recorded = self.files + self.tables
        self.people = self._list_sheets(study.participants)
        self.visits = self._list_sheets(study.sessions)
        self.scores = self._list_sheets(study.assessments)
        self.events: list[Listing] = []  # Unlike a visit in a sheet, an event need have no speech.
        for source in study.redcap:
            project = list_redcap(study, source, self.recorded)
            self.people.append(project.participants)
            self.events.append(project.sessions)
            self.scores += project.scores
            self.problems += project.problems
        self.phrases = [self._list_phrases(source) for source in study.phrases]
        self.exclusions = list_exclusions(study)
        self.roster = Roster(study.ids, forgotten)
        self.problems += self._strays()
        self._read_keys()
        for listing in self.files:
            self._drop_missing(listing)

    def _read_keys(self) -> None:
        """Work out whose each entry is, and when it was."""
        sheets = [*self.visits, *self.events, *self.scores]
        rules = [*self.phrases, *self.exclusions]
        timed = [*self.recorded, *sheets, *rules]
        labels = {canonical_id(e.keys.get("session", "")) for li in self.files for e in li.entries}
        for listing in timed:
            use_session_labels(listing, labels)
            listing.read_times()
        for listing in self.people:
            with suppress(InputError):  # Its dates only say which of a person's rows came first.
                listing.read_times()
        self.problems += self.roster.identify(self.recorded, [*self.people, *sheets], rules)
        for listing in timed:
            listing.drop_bad_times(self.problems)

    def inventory(self, hash_of: Callable[[str], str | None]) -> Inventory:
        study, problems = self.study, self.problems
        calendar = Calendar(self.recorded, self.visits + self.events, problems)
        unify_spellings(study, self.recorded)
        pending = pair_files(study, self.files, problems)
        pending = cut_phrases(study, pending, self.phrases, calendar, problems)
        for listing in self.tables:
            add_rows(listing, pending, problems)
        for (person, session, *_), recording in pending.items():
            recording.device = recording.device or calendar.sessions[person, session].device
        sessions = calendar.table(((i[0], i[1]) for i in pending), problems)
        first = FirstSessions(sessions, calendar)
        enrolled = list_participants(
            self.recorded, self.people + self.visits, first, self.roster.shared_codes, problems
        )
        participants = enrolled[enrolled["participant_id"].isin(first.people)].reset_index(
            drop=True
        )
        scores = list_scores(self.scores + self.tables, calendar, problems)
        check_ranges([*self.recorded, *self.people, *self.visits, *self.scores])
        cohorts = dict(zip(participants["participant_id"], participants["cohort"], strict=True))
        exclude(pending, self.exclusions, calendar, cohorts, problems)
        ordered = sorted(pending, key=lambda identity: tuple(map(natural_order, identity)))
        languages = languages_of(participants)
        recordings = [
            with_prompt(study, pending[i].listed(i), languages.get(i[0])) for i in ordered
        ]
        problems += unknown_items(study, recordings)
        review = read_review(study.folder, recordings, hash_of, self.roster.forgotten)
        problems += review.problems
        reviewed = list(map(review.applied_to, recordings))
        for identity, decided in zip(ordered, reviewed, strict=True):
            pending[identity].excluded = decided.excluded
        return Inventory(
            recordings=reviewed,
            before_review=recordings,
            decisions=review.table,
            participants=participants,
            sessions=sessions,
            tasks=self._tasks({identity[2] for identity in pending}),
            scores=scores,
            expected=list_expected(study.protocol, enrolled, pending, self.visits, calendar),
            feature_tables=[read_features(listing, pending, problems) for listing in self.tables],
            problems=list(dict.fromkeys(problems)),
            forgotten_paths=sorted(self.roster.forgotten_paths),
            doubtful_paths=sorted(self._doubtful),
            forgotten_names=sorted(self.roster.forgotten_names),
            sheet_paths=self._sheet_paths(),
            unclear_codes=self.roster.unclear_codes,
        )

    def _list_files(self, source: FileSource) -> Listing:
        if source.path:
            return list_pattern(self.study, source, self._disk, self._refused)
        listing = list_manifest(self.study, source)
        if not any(exists(self.study, entry.path) for entry in listing.entries):
            such = f", such as {listing.entries[0].path}" if listing.entries else ""
            message = f"{listing.path}: none of the files that it lists is there{such}"
            raise InputError(f"{message}; mount their folder, or correct the paths", "no_match")
        return listing

    def _list_sheets(self, sources: Sequence[SheetSource]) -> list[Listing]:
        listings = [li for source in sources for li in list_sheets(self.study, source, self._disk)]
        for listing in listings:
            if listing.source.section == "feature_tables" and not listing.entries:
                raise InputError(f"{listing.path}: the table has no rows", "no_match")
        return listings

    def _list_phrases(self, source: PhrasesSource) -> Listing:
        if is_one_table(source):
            return list_sheet(self.study, source, source.path, TIMES)
        if is_pattern(source.path):
            return list_pattern(self.study, source, self._disk, self._refused)
        path = tidy_path(source.path)
        return Listing(source, path, [Entry(source.fixed, path, path)])

    def _sheet_paths(self) -> list[str]:
        """Every file of rows or times that was used. One with only forgotten people's was not."""
        sheets = [*self.recorded, *self.people, *self.visits, *self.scores, *self.exclusions]
        paths = {source.dictionary for source in self.study.redcap}
        paths |= {entry.path for listing in self.phrases for entry in listing.entries}
        for listing in sheets:
            if listing.sheet is not None and listing.entries:
                paths.update(listing.sheet.files or [listing.path])
        return sorted(path for path in paths if path and exists(self.study, path))

    def _drop_missing(self, listing: Listing) -> None:
        if listing.sheet is None:
            return
        there = [exists(self.study, entry.path) for entry in listing.entries]
        for row, entry in enumerate(listing.entries):
            if not there[row]:
                message = f"{listing.cell(row, 'path')} names no file that exists"
                path = listing.path if entry.path == "." else entry.path
                self.problems.append(Problem("error", "missing_file", message, path))
        listing.keep([row for row, found in enumerate(there) if found])

    def _strays(self) -> Iterator[Problem]:
        """Audio that nothing matches, and names that a pattern could not read."""
        study = self.study
        listed = {entry.path for listing in self.files for entry in listing.entries}
        seen = self._disk.seen() if study.recordings else self._refused
        others = [p for p in seen if p not in listed and (is_audio(p) or p in self._refused)]
        if not others:
            return
        known = {full_path(study, path) for path in listed}
        entries = (entry for listing in self.recorded for entry in listing.entries)
        codes = {canonical_id(entry.keys.get("participant", "")) for entry in entries}
        for path in others:
            if full_path(study, path) in known:
                continue
            known.add(full_path(study, path))
            if owner := stray_owner(path, self.roster.forgotten, codes):
                (self.roster.forgotten_paths.add if owner == "sure" else self._doubtful.append)(
                    path
                )
            elif not is_printable(path):
                shown = path.encode(errors="replace").decode()
                yield Problem("error", "bad_name", "its name is not in UTF-8; rename it", shown)
            else:
                message = "no pattern or manifest in study.toml matches this file"
                yield self._refused.get(path) or Problem("warning", "unmatched_file", message, path)

    def _tasks(self, found: set[str]) -> pd.DataFrame:
        names = sorted(found, key=natural_order)
        for name in sorted(self.study.tasks.keys() - found):
            message = (
                f"[tasks] lists {name!r}, but the recordings' tasks are {', '.join(names[:20])}"
            )
            self.problems.append(Problem("warning", "unused_task", message, "study.toml"))
        rows = [(name, self.study.task(name).kind, self.study.task(name).vowel) for name in names]
        return pd.DataFrame(rows, columns=["task", "kind", "vowel"]).astype("str")
