"""Cutting long recordings into tasks and phrases, by a TextGrid tier or a table of times."""

import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from speechmart.inventory.listing import Entry, Listing, agree, read_file
from speechmart.inventory.pairing import Identity, PendingRecording, describe
from speechmart.inventory.sessions import Calendar
from speechmart.inventory.sheets import list_sheet
from speechmart.keys import DEFAULTS, IDENTITY, canonical_id, natural_order, spellings
from speechmart.problems import InputError, Problem
from speechmart.readers.textgrid import is_silence, read_tiers
from speechmart.settings.patterns import is_pattern, tidy_path
from speechmart.settings.sources import PhrasesSource
from speechmart.settings.study import Study

TIMES = ("start", "end")


class Phrase(NamedTuple):
    start: float
    end: float
    label: str
    task: str = ""  # where it is not that of the long recording


def is_one_table(source: PhrasesSource) -> bool:
    """One sheet for many recordings, rather than a file for each."""
    return not is_pattern(source.path) and not _is_textgrid(source.path)


def _is_textgrid(path: str) -> bool:
    return path.lower().endswith(".textgrid")


def cut_phrases(
    study: Study,
    pending: dict[Identity, PendingRecording],
    listings: Sequence[Listing],
    calendar: Calendar,
    problems: list[Problem],
) -> dict[Identity, PendingRecording]:
    """Each phrase becomes a recording, with its label as the item and repeats as takes.

    So does each task that a file `contains`. Unless its times are given, extraction finds them.
    """
    sought = {
        (*identity[:2], task, item, identity[4]): replace(recording, text=None)
        for identity, recording in pending.items()
        if recording.contains
        for task in recording.contains.splitlines()
        for item in study.task(task).items or [DEFAULTS["item"]]
    }
    timed = _cut_by_times(study, pending, listings, calendar, problems) if listings else pending
    rest = {identity: each for identity, each in timed.items() if each.span or not each.contains}
    return sought | rest


def _cut_by_times(
    study: Study,
    pending: dict[Identity, PendingRecording],
    listings: Sequence[Listing],
    calendar: Calendar,
    problems: list[Problem],
) -> dict[Identity, PendingRecording]:
    finder = _Finder(pending, calendar, study.tasks)
    phrases: dict[Identity, dict[str, list[Phrase]]] = defaultdict(dict)
    for listing in listings:
        unplaced: dict[object, Problem] = {}  # the first row for each recording
        for entry, file, found in _read(study, listing, problems):
            try:
                identity = finder.find(entry, file)
                found = [_in_task(study, phrase, entry, identity) for phrase in found]
                phrases[identity].setdefault(listing.home(entry), []).extend(found)
            except InputError as error:
                key = (listing.home(entry), file, *entry.keys.items())
                problem = Problem(
                    "error", error.code, f"{entry.where} {error}", listing.home(entry)
                )
                unplaced.setdefault(key, problem)
        problems += unplaced.values()
    cut = {}
    for identity, by_file in phrases.items():
        if len(by_file) > 1:
            message = f"{' and '.join(by_file)} each cut {pending[identity].path}; remove one"
            problems.append(Problem("error", "duplicate_identity", message, pending[identity].path))
        elif found := sorted(set(*by_file.values())):
            cut[identity] = found
    whole = {identity: recording for identity, recording in pending.items() if identity not in cut}
    divided = _divided_tasks(pending, cut)
    for identity, recording in whole.items():
        # A long recording among phrases would be averaged with them, so it waits for its times.
        needs_times = identity in phrases or identity[2:4] in divided
        if needs_times and not recording.contains and recording.files.keys() != {"transcript"}:
            recording.excluded = "no phrase times"
            message = "this recording is to be cut into phrases, but it has no usable times"
            problems.append(Problem("error", "no_phrases", message, recording.path))
    for identity in [identity for identity in cut if identity[2:4] not in divided]:
        # A trimmed recording keeps its item, so that it is still compared with the others.
        cut[identity] = [phrase._replace(label=identity[3]) for phrase in cut[identity]]
        if len(cut[identity]) == 1:
            start, end, *_ = cut.pop(identity)[0]
            whole[identity] = replace(pending[identity], span=(start, end))
    return _number_takes(pending, cut, whole) | whole


def _in_task(study: Study, phrase: Phrase, entry: Entry, identity: Identity) -> Phrase:
    """In a recording that is no task of [tasks], a phrase may name a task or one of its items."""
    if identity[2] in study.tasks:
        return phrase
    given, label = entry.keys.get("task", identity[2]), phrase.label
    if canonical_id(given) != canonical_id(identity[2]):
        task, item = _task_named(study, given) or (given, None)
        return phrase._replace(task=task, label=item or study.task(task).item_named(label) or label)
    if named := _task_named(study, label):
        return phrase._replace(task=named[0], label=named[1] or DEFAULTS["item"])
    return phrase


def _task_named(study: Study, label: str) -> tuple[str, str | None] | None:
    """The task of this name, or else the only task with an item of this name, and that item."""
    if task := spellings(study.tasks).get(canonical_id(label)):
        return task, None
    owners = [(name, item) for name, t in study.tasks.items() if (item := t.item_named(label))]
    return owners[0] if len(owners) == 1 else None


def _divided_tasks(
    recordings: Collection[Identity], cut: dict[Identity, list[Phrase]]
) -> set[Identity]:
    """The tasks and items whose recordings are divided into phrases, and not merely trimmed."""
    sizes = Counter(identity[2:4] for identity in recordings)
    marked: Counter[Identity] = Counter()
    divided = set()
    for identity, phrases in cut.items():
        marked[identity[2:4]] += len(phrases) > 1 or phrases[0].label != DEFAULTS["item"]
        if len({canonical_id(phrase.label) for phrase in phrases}) > 1 or any(
            phrase.task for phrase in phrases
        ):
            divided.add(identity[2:4])
    return divided | {task for task, count in marked.items() if 2 * count > sizes[task]}


def _number_takes(
    pending: dict[Identity, PendingRecording],
    cut: dict[Identity, list[Phrase]],
    whole: dict[Identity, PendingRecording],
) -> dict[Identity, PendingRecording]:
    items = spellings(phrase.label for phrases in cut.values() for phrase in phrases)
    takes: Counter[Identity] = Counter()
    result = {}
    for identity in sorted(cut, key=lambda identity: tuple(map(natural_order, identity))):
        for start, end, label, task in cut[identity]:
            item = (*identity[:2], task or identity[2], items[canonical_id(label)])
            takes[item] += 1
            while (*item, str(takes[item])) in whole:
                takes[item] += 1
            # A manifest's text is that of the whole file, and no phrase's.
            phrase = replace(pending[identity], span=(start, end), text=None, contains=None)
            result[(*item, str(takes[item]))] = phrase
    return result


class _Finder:
    """The recording that a file or row of times belongs to."""

    def __init__(
        self, pending: dict[Identity, PendingRecording], calendar: Calendar, tasks: Collection[str]
    ) -> None:
        self.calendar, self.tasks = calendar, tasks
        self.everyone = list(pending)
        # A row for one of these is meant for a file of that task, even where the file is missing.
        self.recorded_tasks = {canonical_id(i[2]) for i in pending if i[2] not in tasks}
        self.by_person: dict[str, list[Identity]] = defaultdict(list)
        self.by_name: dict[str, list[tuple[str, Identity]]] = defaultdict(list)
        for identity, recording in pending.items():
            self.by_person[identity[0]].append(identity)
            for file in recording.files.values():
                for path in (file.path, posixpath.splitext(file.path)[0]):
                    self.by_name[posixpath.basename(path)].append((f"/{path}", identity))

    def find(self, entry: Entry, file: str | None) -> Identity:
        keys = {key: entry.keys[key] for key in IDENTITY if key in entry.keys}
        if session := self.calendar.label(entry):
            keys["session"] = session
        if file:
            named = self.by_name[posixpath.basename(file := tidy_path(file))]
            among = list({identity for path, identity in named if path.endswith(f"/{file}")})
        else:
            among = self.by_person[keys["participant"]] if "participant" in keys else self.everyone
        found = [i for i in among if agree(keys, dict(zip(IDENTITY, i, strict=True)))]
        if not found and "task" in keys:
            # The task may be the phrase's own, in a file of the whole visit.
            keys = {key: keys[key] for key in ("participant", "session") if key in keys}
            visits = [i for i in among if i[2] not in self.tasks]
            if canonical_id(entry.keys["task"]) not in self.recorded_tasks:
                found = [i for i in visits if agree(keys, dict(zip(IDENTITY, i, strict=True)))]
        if len(found) > 1:
            first, second = map(describe, sorted(found)[:2])
            message = f"could cut {first} or {second}; give the key that tells them apart"
            raise InputError(message, "ambiguous_phrases")
        if not found:
            raise InputError("has times for no recording in the study", "unmatched_phrases")
        return found[0]


def _read(
    study: Study, listing: Listing, problems: list[Problem]
) -> Iterator[tuple[Entry, str | None, list[Phrase]]]:
    """Each entry, the recording's file if the entry names it, and its phrases."""
    if listing.sheet is not None:
        if "label" not in listing.columns and "item" in listing.columns:
            for entry in listing.entries:
                entry.keys.pop("item", None)  # it names the phrase, not the long recording
        column = listing.columns.get("path")
        files = listing.sheet.text(column) if column else [None] * len(listing.entries)
        yield from zip(listing.entries, files, _rows(listing, problems), strict=True)
        return
    source = listing.source
    assert isinstance(source, PhrasesSource)
    for entry in listing.entries:
        try:
            if _is_textgrid(entry.path):
                found = _tier(read_file(study, entry.path), source.tier)
            else:
                table = list_sheet(study, source, entry.path, TIMES)
                found = [phrase for row in _rows(table, problems) for phrase in row]
        except InputError as error:
            problems.append(error.as_problem(entry.path))
            found = []
        yield entry, None, found


def _tier(data: bytes, wanted: str | None) -> list[Phrase]:
    tiers = read_tiers(data)
    names = [name for name in tiers if wanted is None or agree({"": wanted}, {"": name})]
    names = [wanted] if wanted in tiers else names
    if len(names) != 1:
        cause = f"no interval tier {wanted!r}" if wanted else "which tier has the phrases"
        raise InputError(f"{cause}; set tier to one of: {', '.join(tiers)}", "missing_tier")
    return [phrase for interval in tiers[names[0]] for phrase in _unless_gap(*interval)]


def _unless_gap(start: float, end: float, label: str) -> list[Phrase]:
    """The interval as a phrase, or nothing if its label says that nobody speaks in it."""
    is_gap = is_silence(label) or label.lower().strip("<>[]{}() ") in ("silence", "pause")
    return [] if is_gap else [Phrase(start, end, " ".join(label.split()))]


def _rows(listing: Listing, problems: list[Problem]) -> list[list[Phrase]]:
    """One phrase for each row, or none if its times are wrong."""
    sheet, columns = listing.sheet, listing.columns
    assert sheet is not None
    times = sheet.matrix([columns[name] for name in TIMES], []).tolist()
    named = columns.get("label") or columns.get("item")
    labels = sheet.text(named, verbatim=True) if named else None
    rows = []
    for row, (start, end) in enumerate(times):
        label = labels[row] if labels else DEFAULTS["item"]
        if "label" not in columns and "task" in listing.entries[row].keys:
            label = label or DEFAULTS["item"]  # a task need have no items
        if not 0 <= start < end < math.inf:
            message = f"{listing.cell(row, 'start')}: start and end must be seconds, in that order"
            problems.append(Problem("error", "bad_cell", message, listing.path))
            label = None
        rows.append(_unless_gap(start, end, label or ""))
    return rows
