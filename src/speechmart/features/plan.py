"""Gives every result a content key, so that only what is missing gets extracted."""

import hashlib
import json
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from speechmart.features.registry import feature_set, reader
from speechmart.features.spans import locating
from speechmart.features.spans.locating import Search
from speechmart.inventory.recording import ListedRecording, Modality
from speechmart.readers.base import Options
from speechmart.recipe import Recipe, Versions, library_versions
from speechmart.settings.study import Study

# The columns of `recording_features` that hold a recipe, and what a message calls each.
PROVENANCE = {
    "reader_settings": "the settings for reading its files",
    "settings": "its settings",
    "software": "the software or a resource behind it",
}


class Wanted(NamedTuple):
    key: str
    options: Options
    recipe: Recipe

    @property
    def provenance(self) -> dict[str, str]:
        parts = (*self.recipe.settings, self.recipe.code)
        return {
            c: json.dumps(part, sort_keys=True) for c, part in zip(PROVENANCE, parts, strict=True)
        }


@dataclass(frozen=True)
class Job:
    """The readings and feature sets of one recording."""

    recording: ListedRecording
    readings: dict[Modality, str]  # content keys
    sets: dict[str, Wanted]
    search: Search | None = None  # what is listened for in its audio
    audio_key: str | None = None  # of the whole file, which a visit's tasks share


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    attachments: dict[str, Mapping[str, bytes]]  # by feature set


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@cache
def software(name: str) -> dict[str, str | None]:
    """The version of everything that a feature set's values depend on."""
    chosen = feature_set(name)
    source = reader(chosen.needs)
    ours = {f"speechmart {name}": str(chosen.version), "speechmart reader": str(source.version)}
    return ours | library_versions(chosen.libraries + source.libraries)


def _reading_key(recording: ListedRecording, modality: Modality, file_hash: str) -> str:
    file, source = recording.files[modality], reader(modality)
    code = {"speechmart reader": str(source.version)} | library_versions(source.libraries)
    settings = [PurePath(file.path).suffix.lower(), recording.span, file.options]
    return Recipe(code, settings, {modality: file_hash}).key


def _job(study: Study, recording: ListedRecording, file_hashes: Mapping[str, str]) -> Job:
    """A job with its readings. Those whose span comes from the audio depend on the audio too."""
    readings = {
        modality: _reading_key(recording, modality, file_hashes[file.path])
        for modality, file in recording.files.items()
        if file.path in file_hashes
    }
    audio_key = readings.get("audio")
    search = locating.plan_search(study, recording) if audio_key else None
    for modality, key in readings.items():
        if search and (modality == "audio" or search.cuts(modality)):
            inputs: Versions = {"audio": audio_key, modality: key}
            readings[modality] = Recipe(locating.software(), astuple(search), inputs).key
    return Job(recording, readings, {}, search, audio_key)


def make_plan(
    study: Study,
    recordings: Iterable[ListedRecording],
    file_hashes: Mapping[str, str],
    set_names: Sequence[str],
) -> Plan:
    """A job for each recording. Files with no hash could not be opened, and are passed over."""
    plan, code = Plan([], {}), {}
    for recording in recordings:
        job = _job(study, recording, file_hashes)
        readings, sets = job.readings, job.sets
        for chosen in map(feature_set, set_names if readings else ()):
            name = chosen.name
            options = chosen.options(study, recording) if chosen.needs in readings else None
            if options is None:
                continue
            if name not in code:
                attached = plan.attachments[name] = chosen.attachments(study)
                code[name] = software(name) | {n: hash_bytes(data) for n, data in attached.items()}
            used: Versions = {m: readings.get(m) for m in (chosen.needs, *chosen.also_uses)}
            recipe = Recipe(code[name], [recording.files[chosen.needs].options, options], used)
            sets[name] = Wanted(recipe.key, options, recipe)
        plan.jobs.append(job)
    return plan


def unfinished(jobs: Iterable[Job], done: Container[str], unusable: Container[str]) -> list[Job]:
    """What is left of each job. Recordings with the same content share one."""
    left, claimed = [], set()
    for job in jobs:
        sets = {
            name: wanted
            for name, wanted in job.sets.items()
            if wanted.key not in done
            and wanted.key not in claimed
            and job.readings[feature_set(name).needs] not in unusable
        }
        unread = {key for key in job.readings.values() if key not in done and key not in claimed}
        if sets or unread:
            claimed |= unread | {wanted.key for wanted in sets.values()}
            used = {m for s in map(feature_set, sets) for m in (s.needs, *s.also_uses)}
            if job.search and any(map(job.search.cuts, job.readings)):
                used.add("audio")
            readings = {m: key for m, key in job.readings.items() if key in unread or m in used}
            left.append(replace(job, readings=readings, sets=sets))
    return left
