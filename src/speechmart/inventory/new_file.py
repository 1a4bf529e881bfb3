"""What the study's patterns say about one file, which may lie anywhere."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from glob import escape, glob
from pathlib import Path

from speechmart.inventory.files import full_path, is_audio
from speechmart.inventory.listing import Entry, Listing
from speechmart.inventory.pairing import pair_files
from speechmart.inventory.phrases import cut_phrases
from speechmart.inventory.prompts import languages_of, with_prompt
from speechmart.inventory.recording import ListedRecording
from speechmart.inventory.scan import take_inventory
from speechmart.inventory.sessions import Calendar
from speechmart.keys import DEFAULTS, canonical_id, spellings
from speechmart.problems import InputError, Problem
from speechmart.settings.patterns import Pattern, is_pattern
from speechmart.settings.sources import FileSource, RecordingsSource, Source
from speechmart.settings.study import Study

Keys = dict[str, str]


def describe_file(study: Study, path: Path, task: str | None = None) -> list[ListedRecording]:
    """The recordings in a file that may be new, with the files that the patterns pair with it."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a link's own name holds the keys
    if not path.is_file():
        raise InputError(f"{path}: no such file", "missing_file")
    known: list[ListedRecording] = []
    languages: dict[str, str] = {}
    with suppress(InputError):  # a new file can be scored while the study's own are unmounted
        inventory = take_inventory(study)
        known, languages = inventory.recordings, languages_of(inventory.participants)
    tasks = spellings(recording.task for recording in known) | spellings(study.tasks)
    task = task and tasks.get(canonical_id(task), task)
    names = {str(path), str(path.parent.resolve() / path.name)}
    own = [r for r in known if any(full_path(study, f.path) in names for f in r.files.values())]
    if own:
        if len({recording.task for recording in own}) > 1:  # a whole visit
            return [recording for recording in own if task in (None, recording.task)]
        if task in (None, own[0].task):
            return own
        retasked = [replace(recording, task=task or "", text=None) for recording in own]
        return [with_prompt(study, r, languages.get(r.participant_id)) for r in retasked]
    source, keys, base = _place(study, path)
    chosen = {"participant": keys.get("participant", path.stem)}
    is_visit = isinstance(source, RecordingsSource) and bool(source.contains)
    chosen["task"] = DEFAULTS["task"] if is_visit else task or _task(path, keys, tasks)
    chosen |= {key: keys[key] for key in ("session", "item", "take", "device") if key in keys}
    if "session" not in keys and (when := keys.get("date") or keys.get("day")):
        chosen["session"] = when

    def listing(other: Source, file: str) -> Listing:
        return Listing(other, file, [Entry(dict(chosen), file, file)])

    files = {source.section: listing(source, path.as_posix())}
    for other in [*study.file_sources, *study.phrases]:
        if other.section not in files and (file := _partner(other, path, keys | chosen, base)):
            files[other.section] = listing(other, file)
    phrases = [files.pop("phrases")] if "phrases" in files else []
    listings = [files[s] for s in ("recordings", "articulography", "transcripts") if s in files]
    problems: list[Problem] = []
    calendar = Calendar(listings, [], problems)
    pending = cut_phrases(study, pair_files(study, listings, problems), phrases, calendar, problems)
    if problems:
        raise InputError(f"{problems[0].path}: {problems[0].message}", problems[0].code)
    by_code = {canonical_id(person): language for person, language in languages.items()}
    language = by_code.get(canonical_id(chosen["participant"]))
    listed = [with_prompt(study, each.listed(i), language) for i, each in pending.items()]
    return [recording for recording in listed if not is_visit or task in (None, recording.task)]


def _place(study: Study, path: Path) -> tuple[FileSource, Keys, Path | None]:
    """The source that the path ends like most, its keys, and the folder that plays the study's."""
    fits = [fit for source in study.file_sources for fit in _fits(study, source, path)]
    if fits:
        return max(fits, key=lambda fit: fit[0])[1:]
    suffix = path.suffix.lower()
    alike = [s for s in study.file_sources if (s.path or "").lower().endswith(suffix or "/")]
    if not alike and is_audio(path.name):
        if study.recordings and all(source.contains for source in study.recordings):
            return study.recordings[0], {}, None
        return RecordingsSource(path="{participant}"), {}, None
    if not (alike := alike or [s for s in study.file_sources if s.manifest][-1:]):
        raise InputError(f"{path}: the study has no source of {suffix} files", "no_match")
    return alike[0], {}, None


def _fits(
    study: Study, source: FileSource, path: Path
) -> Iterator[tuple[tuple[int, int], FileSource, Keys, Path | None]]:
    """Each end of the pattern that the end of the path fits. Audio may be in another format."""
    parts = Pattern(source.path or "").text.strip("/").split("/") if source.path else []
    if parts and source.section == "recordings" and is_audio(path.name) and is_audio(parts[-1]):
        parts[-1] = posixpath.splitext(parts[-1])[0] + path.suffix
    for depth in range(1, min(len(parts), len(path.parts) - 1) + 1):
        pattern = Pattern("*/" + "/".join(parts[-depth:]), study.tasks)
        with suppress(InputError):
            keys = pattern.match("/".join(["*", *path.parts[-depth:]]))
            if keys is not None:
                keys |= source.fixed
                declared = canonical_id(keys.get("task", "")) in map(canonical_id, study.tasks)
                base = path.parents[depth - 1] if depth == len(parts) else None
                yield (depth, declared), source, keys, base


def _task(path: Path, keys: Keys, tasks: Keys) -> str:
    if named := tasks.get(canonical_id(keys.get("task", ""))):
        return named
    if len(tasks) > 1:
        choices = ", ".join(sorted(tasks.values()))
        message = f"{path}: its name does not say the task; add --task with one of {choices}"
        raise InputError(message, "unknown_task")
    return next(iter(tasks.values()), keys.get("task", DEFAULTS["task"]))


def _partner(source: Source, path: Path, keys: Keys, base: Path | None) -> str | None:
    """The file of another source: where its pattern puts it, or else beside this one."""
    if not source.path or not is_pattern(source.path):
        return None
    if any(canonical_id(keys.get(k, v)) != canonical_id(v) for k, v in source.fixed.items()):
        return None
    pattern = Pattern(source.path)
    places = [escape(path.with_suffix(posixpath.splitext(pattern.text)[1]).as_posix())]
    if base and not posixpath.isabs(pattern.text):
        places.insert(0, f"{escape(base.as_posix())}/{pattern.glob(keys)}")
    for place in places:
        found = [file for file in glob(place, recursive=True) if Path(file) != path]  # noqa: PTH207
        if len(found) > 1:
            message = f"{path} could pair with {' or '.join(sorted(found)[:2])}; remove one"
            raise InputError(message, "duplicate_identity")
        if found:
            return Path(found[0]).as_posix()
    return None
