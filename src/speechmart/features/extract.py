"""The work on one recording: decode each file once, then compute each feature set."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from speechmart.features.base import Feature, Sample, Values
from speechmart.features.plan import Job, hash_bytes, make_plan
from speechmart.features.registry import feature_set, reader
from speechmart.features.results import Note, Result
from speechmart.features.spans.locating import Search, locate
from speechmart.inventory.recording import ListedRecording, Modality
from speechmart.problems import InputError, Problem
from speechmart.readers.base import Reading, Span

if TYPE_CHECKING:
    from speechmart.settings.study import Study

# The default time limit of a recording: far above what any set needs on a slow machine.
BASE_LIMIT_S, LIMIT_PER_AUDIO_S = 300.0, 10.0
LONGEST_ALARM_S = 1e8  # that every system can set
REFUSALS = ("PraatError", "MemoryError")  # of one signal; named, so that Praat need not be loaded
Decoded = dict[Modality, tuple[object, Any]]  # the last file of each kind, which phrases share
Extracted = dict[str, tuple[Sequence[Feature], Values]]  # by feature set
READERS_ROWS = {"audio": "audio_landmarks", "movement": "movement_samples"}


@dataclass(frozen=True)
class Parcel:
    """All that a worker needs, since it may not share the coordinator's disk."""

    jobs: list[Job]
    files: dict[str, bytes]
    attachments: dict[str, Mapping[str, bytes]]
    time_limit_s: float | None = None


def extract_parcel(parcel: Parcel) -> Iterator[dict[str, Result]]:
    """Each job's results, by content key. One that overruns its time limit ends the process."""
    decoded: Decoded = {}
    for job in parcel.jobs:
        with _watchdog(parcel.time_limit_s) as allow:
            results = _run_job(job, parcel, decoded, allow)
        yield {key: result.narrowed() for key, result in results.items()}


@contextmanager
def _watchdog(limit_s: float | None) -> Iterator[Callable[[float], None]]:
    """The system's alarm needs no interpreter lock, which a hung Praat never gives up."""

    def allow(audio_s: float) -> None:
        seconds = limit_s or BASE_LIMIT_S + LIMIT_PER_AUDIO_S * audio_s
        signal.setitimer(signal.ITIMER_REAL, min(seconds, LONGEST_ALARM_S))

    try:
        yield allow
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _read_files(
    job: Job, parcel: Parcel, decoded: Decoded, allow: Callable[[float], None]
) -> tuple[Sample, dict[str, Result]]:
    """The signals and each reading's result. Audio is first, since it may decide the span."""

    def select(modality: Modality, span: Span | None) -> Reading[Any]:
        file, source = job.recording.files[modality], reader(modality)
        if modality not in decoded or decoded[modality][0] != file:
            whole = source.decode(file.path, parcel.files[file.path], file.options)
            decoded[modality] = file, whole
        reading = source.select(decoded[modality][1], span, file.options)
        if modality == "audio":
            allow(float(reading.facts["duration_s"] or 0))
        return reading

    results, sample, given = {}, Sample({}), job.recording.span
    span, search = given, job.search or Search()
    for modality in sorted(job.readings, key=lambda modality: modality != "audio"):
        key = job.readings[modality]
        try:
            if modality == "audio":
                span, reading, sample = locate(
                    partial(select, "audio"), given, search, job.audio_key
                )
            elif search.target and span is None:
                raise InputError("Its task was not found in the audio.", "task_not_found", "info")
            else:
                reading = select(modality, span if search.cuts(modality) else given)
        except Exception as error:
            results[key] = Result({**_failure(error, job, "reading"), "is_unusable": True})
            continue
        sample.signals[modality] = reading.signal
        rows = {} if reading.rows is None else {READERS_ROWS[modality]: reading.rows}
        results[key] = Result(_note(reading.facts, reading.problems), rows=rows)
    return sample, results


def _run_job(
    job: Job,
    parcel: Parcel,
    decoded: Decoded,
    allow: Callable[[float], None],
) -> dict[str, Result]:
    allow(0)
    sample, readings = _read_files(job, parcel, decoded, allow)
    return readings | _extract_sets(job, parcel, sample)


def _extract_sets(job: Job, parcel: Parcel, sample: Sample) -> dict[str, Result]:
    results, sets = {}, {name: feature_set(name) for name in job.sets}
    sample.set_names = tuple(sets)
    for name, wanted in job.sets.items():
        chosen = sets[name]
        if chosen.needs not in sample.signals:
            continue
        sample.attachments = parcel.attachments[name]
        sample.model = chosen.load_model and _loaded(chosen.load_model, *sample.attachments.items())
        try:
            found = chosen.extract(sample, wanted.options)
        except Exception as error:
            results[wanted.key] = _no_values(job, name, _failure(error, job, name))
            continue
        note = _note(found.facts, found.problems)
        rows = {f"stored_{table}": part for table, part in found.rows.items()}
        results[wanted.key] = Result(note, found.values, found.reasons, rows)
    return results


@cache
def _loaded(load: Callable[[Mapping[str, bytes]], Any], *attachments: tuple[str, bytes]) -> Any:
    return load(dict(attachments))


def _note(facts: dict[str, float | int | str | None], problems: Sequence[Problem]) -> Note:
    note: Note = {}
    if facts:
        note["facts"] = {k: v.item() if isinstance(v, np.generic) else v for k, v in facts.items()}
    if problems:
        note["problems"] = [(p.severity, p.code, p.message) for p in problems]
    return note


def _retryable(code: str, cause: str) -> Note:
    message = f"{cause}. `speechmart run --retry` tries it again."
    return {"problems": [("error", code, message)], "can_retry": True}


def _failure(error: Exception, job: Job, step: str) -> Note:
    """Only what the recording itself caused is stored against it. Anything else stops the run."""
    if isinstance(error, InputError):
        return {"problems": [(error.severity, error.code, str(error))]}
    if type(error).__name__ in REFUSALS:
        detail = " ".join(str(error).split()).rstrip(".")
        return _retryable(
            "extraction_failed", f"{step} failed with {type(error).__name__}: {detail}"
        )
    error.add_note(
        f"speechmart or a library failed at `{step}` of {job.recording.path}. The file is not at "
        "fault. If no other file fails, [[exclusions]] lets the run go on without it."
    )
    raise error


def _no_values(job: Job, name: str, note: Note) -> Result:
    count = len(feature_set(name).catalog(job.sets[name].options))
    return Result(note, np.full(count, np.nan), dict.fromkeys(range(count), note["problems"][0][1]))


def crashed(job: Job) -> dict[str, Result]:
    """Stands in for the results of a job that killed its worker."""
    note = _retryable("worker_died", "Analysing it crashed a worker or overran the time limit")
    readings = {key: Result({**note, "is_unusable": True}) for key in job.readings.values()}
    return readings | {wanted.key: _no_values(job, name, note) for name, wanted in job.sets.items()}


def extract_recording(
    study: "Study", recording: ListedRecording, set_names: Sequence[str]
) -> Extracted:
    """One recording in this process, as a run would extract it. Raises if a file is unusable."""
    return measure_recording(study, recording, set_names)[1]


def measure_recording(
    study: "Study", recording: ListedRecording, set_names: Sequence[str]
) -> tuple[Sample, Extracted]:
    """As `extract_recording`, with the sample that was measured."""
    paths = {file.path for file in recording.files.values()}
    files = {path: (study.folder / path).read_bytes() for path in paths}
    hashes = {path: hash_bytes(data) for path, data in files.items()}
    plan = make_plan(study, [recording], hashes, set_names)
    (job,) = plan.jobs
    parcel = Parcel(plan.jobs, files, plan.attachments)
    sample, results = _read_files(job, parcel, {}, lambda audio_s: None)
    results |= _extract_sets(job, parcel, sample)
    extracted = {}
    for name, wanted in job.sets.items():
        chosen = feature_set(name)
        path, read = recording.files[chosen.needs].path, results[job.readings[chosen.needs]].note
        if read.get("is_unusable"):
            _, code, message = read["problems"][0]
            raise InputError(f"{path}: {message}", code)
        result = results[wanted.key]
        assert result.values is not None
        noted = read.get("problems", []) + result.note.get("problems", [])
        values = np.where(np.isfinite(result.values), result.values, np.nan)
        rows = {view.removeprefix("stored_"): part for view, part in result.rows.items()}
        problems = [Problem(*problem, path) for problem in noted]
        found = Values(values, result.reasons, problems, result.note.get("facts", {}), rows)
        extracted[name] = chosen.catalog(wanted.options), found
    return sample, extracted
