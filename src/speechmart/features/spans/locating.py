"""Decides which part of a file is measured, for every feature set alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from speechmart.features.aligned.alignment import VERSION, alignment_of
from speechmart.features.aligned.cepstra import Spectra
from speechmart.features.base import Sample
from speechmart.features.spans.finding import Target, find_tasks
from speechmart.features.spans.trimming import trim
from speechmart.inventory.prompts import english_prompt, not_english
from speechmart.inventory.recording import ListedRecording, Modality
from speechmart.problems import InputError, Problem
from speechmart.readers.audio import Audio
from speechmart.readers.base import Reading, Span, describe_spans
from speechmart.recipe import Versions, library_versions
from speechmart.settings.plain import is_english

if TYPE_CHECKING:
    from speechmart.settings.study import Study

Select = Callable[[Span | None], Reading[Audio]]
_last_visit: dict[object, list[list[Span]]] = {}  # a file's tasks come one after another


@dataclass(frozen=True)
class Search:
    """What is listened for in a recording's audio. It is part of the reading's content key."""

    prompt: str | None = None
    may_trim: bool = False
    among: tuple[Target, ...] = ()  # all the tasks of a visit, if it has to be found in one
    target: Target | None = None
    obstacle: str | None = None  # why it cannot be found

    def cuts(self, modality: Modality) -> bool:
        """Whether the audio decides this file's span. Trimming leaves a transcript whole."""
        return self.target is not None or (self.may_trim and modality != "transcript")


def software() -> Versions:
    return {"speechmart aligner": str(VERSION)} | library_versions(("pocketsphinx", "num2words"))


def plan_search(study: "Study", recording: ListedRecording) -> Search | None:
    """None if there is nothing to listen for. A span that a person gave is never changed."""
    prompt, task = english_prompt(study, recording), study.task(recording.task)
    if recording.span is not None or not recording.contains:
        return Search(prompt, task.trim and recording.span is None) if prompt else None
    among = []
    for name in recording.contains.splitlines():
        other = study.task(name)
        if not other.has_words:
            among.append(Target(other.kind, vowel=other.vowel_to_find(name)))
        elif is_english(other.language or recording.language):
            among += [
                Target(text=text) for text in list(other.items.values()) or [other.text or ""]
            ]
    if task.has_words:
        return Search(prompt, False, tuple(among), Target(text=prompt), not_english(recording))
    target = Target(task.kind, vowel=task.vowel_to_find(recording.task))
    return Search(None, False, tuple(among), target)


def locate(
    select: Select, span: Span | None, search: Search, file_key: object
) -> tuple[Span | None, Reading[Any], Sample]:
    """The span to measure, its reading, and a sample that holds its audio and prompt.

    `file_key` stands for the file's content and how it is decoded.
    """
    problems = []
    if search.target:
        span, *others = _attempts(select, search, file_key)
        if others:
            message = (
                f"The attempt at {describe_spans([span])} is measured, and not that at "
                f"{describe_spans(sorted(others))}. To use each as a take, give their times."
            )
            problems.append(Problem("info", "other_attempts", message))
    reading = select(span)
    sample = Sample({"audio": reading.signal}, prompt=search.prompt, start_s=span[0] if span else 0)
    if search.may_trim and (alignment := alignment_of(sample)) and (span := trim(alignment)):
        ends = (0, span[0]), (span[1], round(alignment.spectra.duration_s, 3))
        message = (
            f"Other speech, which may be a second voice, was cut off at "
            f"{describe_spans([(start, end) for start, end in ends if end - start > 0.1])}. "
            f"Only {describe_spans([span])} is measured."
        )
        problems.append(Problem("warning", "other_speech", message))
        reading = select(span)
        sample = Sample({"audio": reading.signal}, prompt=search.prompt, start_s=span[0])
    facts = {"start_s": span[0], "end_s": span[1]} if span and search.cuts("audio") else {}
    reading = replace(reading, facts=reading.facts | facts, problems=reading.problems + problems)
    return span, reading, sample


def _attempts(select: Select, search: Search, file_key: object) -> list[Span]:
    remedy = "If it is there, give its times in [[phrases]]."
    if search.obstacle or search.target not in search.among:
        message = f"It cannot be found in the file: {search.obstacle or 'it has no text'}. {remedy}"
        raise InputError(message, "task_not_found", "warning")
    if (key := (file_key, search.among)) not in _last_visit:
        audio = select(None).signal
        _last_visit.clear()
        _last_visit[key] = find_tasks(Spectra.measure(audio.samples, audio.rate), search.among)
    if not (attempts := _last_visit[key][search.among.index(search.target)]):
        raise InputError(f"It was not heard in the file. {remedy}", "task_not_found", "warning")
    return attempts
