"""Gives every result a content key, so that only what is missing gets extracted."""

import hashlib
import json
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cache
from posixpath import splitext
from typing import TYPE_CHECKING, NamedTuple

from speechmart.features.base import FeatureSet
from speechmart.features.registry import feature_set, reader
from speechmart.features.spans import locating
from speechmart.features.spans.locating import Search
from speechmart.inventory.recording import ListedRecording, Modality
from speechmart.readers.base import Options
from speechmart.recipe import Recipe, Versions, library_versions

if TYPE_CHECKING:
    from speechmart.settings.study import Study

KeyOf = Callable[[Versions], str]
# The columns of `recording_features` that hold a recipe, and what a message calls each.
PROVENANCE = {
    "reader_settings": "the settings for reading its files",
    "settings": "its settings",
    "software": "the software or a resource behind it",
}


class Wanted(NamedTuple):
    key: str
    options: Options
    provenance: Mapping[str, str]  # as JSON, by the names in PROVENANCE


@dataclass(frozen=True)
class Job:
    """The readings and feature sets of one recording."""

    recording: ListedRecording
    readings: dict[Modality, str]  # content keys
    sets: dict[str, Wanted]
    search: Search | None = None  # what is listened for in its audio
    audio_key: str | None = None  # of the whole file, which a visit's tasks share

    @property
    def content_keys(self) -> list[str]:
        return [*self.readings.values(), *[wanted.key for wanted in self.sets.values()]]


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


class _Planner:
    """Most recordings are measured alike, so each method is worked out once."""

    def __init__(self, study: "Study", file_hashes: Mapping[str, str]) -> None:
        self.study, self.file_hashes = study, file_hashes
        self.attachments: dict[str, Mapping[str, bytes]] = {}
        self._code: dict[str, Versions] = {}
        self._readings: dict[str, KeyOf] = {}
        self._last_options: tuple[Options | None, str] = None, ""
        self._sets: dict[tuple[str, str, str], tuple[KeyOf, Options, dict[str, str]]] = {}

    def job(self, recording: ListedRecording, sets: Sequence[FeatureSet]) -> Job:
        """Readings whose span comes from the audio depend on the audio too."""
        readings = {
            modality: self._reading_key(recording, modality)
            for modality, file in recording.files.items()
            if file.path in self.file_hashes
        }
        audio_key = readings.get("audio")
        search = locating.plan_search(self.study, recording) if audio_key else None
        for modality, key in readings.items():
            if search and (modality == "audio" or search.cuts(modality)):
                if (seen := repr(search)) not in self._readings:
                    self._readings[seen] = Recipe(locating.software(), astuple(search), {}).keys()
                readings[modality] = self._readings[seen]({"audio": audio_key, modality: key})
        wanted = {
            chosen.name: self._wanted(chosen, options, recording, readings)
            for chosen in sets
            if chosen.needs in readings
            and (options := chosen.options(self.study, recording)) is not None
        }
        return Job(recording, readings, wanted, search, audio_key)

    def _reading_key(self, recording: ListedRecording, modality: Modality) -> str:
        file = recording.files[modality]
        suffix = splitext(file.path)[1].lower()
        if (
            seen := f"{modality} {suffix} {recording.span} {self._as_text(file.options)}"
        ) not in self._readings:
            source = reader(modality)
            code = {"speechmart reader": str(source.version)} | library_versions(source.libraries)
            self._readings[seen] = Recipe(code, [suffix, recording.span, file.options], {}).keys()
        return self._readings[seen]({modality: self.file_hashes[file.path]})

    def _as_text(self, options: Options) -> str:
        """Most files have the very options of the one before."""
        if options is not self._last_options[0]:
            self._last_options = options, repr(options)
        return self._last_options[1]

    def _wanted(
        self,
        chosen: FeatureSet,
        options: Options,
        recording: ListedRecording,
        readings: Mapping[Modality, str],
    ) -> Wanted:
        name, settings = chosen.name, [recording.files[chosen.needs].options, options]
        if name not in self._code:
            attached = self.attachments[name] = chosen.attachments(self.study)
            self._code[name] = software(name) | {n: hash_bytes(b) for n, b in attached.items()}
        if (seen := (name, self._as_text(settings[0]), repr(options))) not in self._sets:
            parts = (json.dumps(part, sort_keys=True) for part in (*settings, self._code[name]))
            provenance = dict(zip(PROVENANCE, parts, strict=True))
            self._sets[seen] = Recipe(self._code[name], settings, {}).keys(), options, provenance
        key_of, options, provenance = self._sets[seen]
        used = (chosen.needs, *chosen.also_uses)
        return Wanted(key_of({m: readings.get(m) for m in used}), options, provenance)


def make_plan(
    study: "Study",
    recordings: Iterable[ListedRecording],
    file_hashes: Mapping[str, str],
    set_names: Sequence[str],
) -> Plan:
    """A job for each recording. Files with no hash could not be opened, and are passed over."""
    planner, sets = _Planner(study, file_hashes), list(map(feature_set, set_names))
    return Plan([planner.job(recording, sets) for recording in recordings], planner.attachments)


def unfinished(jobs: Iterable[Job], done: Container[str], unusable: Container[str]) -> list[Job]:
    """What is left of each job. Recordings with the same content share one."""
    left, claimed = [], set()
    for job in jobs:
        if all(map(done.__contains__, job.content_keys)):
            continue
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
