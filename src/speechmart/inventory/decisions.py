"""review.csv: what a listener decided about single recordings. The last row for each wins."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from speechmart.inventory.recording import ListedRecording
from speechmart.keys import IDENTITY, canonical_id
from speechmart.problems import InputError, Problem
from speechmart.readers.sheets import Sheet, read_sheet
from speechmart.settings.audio import AudioSettings

FILE = "review.csv"
AUDIO = ("pitch_floor_hz", "pitch_ceiling_hz", "channel")
NUMBERS = ("start_s", "end_s", *AUDIO)


@dataclass(frozen=True)
class Decision:
    """One row, without its keys. A row with no decision and no correction takes back the last."""

    decision: str | None = None
    start_s: float | None = None
    end_s: float | None = None
    pitch_floor_hz: float | None = None
    pitch_ceiling_hz: float | None = None
    channel: float | None = None
    reason: str | None = None
    reviewer: str | None = None
    decided_at: str | None = None
    file_hash: str | None = None  # of the file that was heard; see `short_hash`

    @property
    def is_empty(self) -> bool:
        return self.decision is None and all(getattr(self, name) is None for name in NUMBERS)

    def applied_to(self, recording: ListedRecording) -> ListedRecording:
        """The recording as it is to be measured. Raises InputError for an impossible value."""
        for name in NUMBERS:
            if isinstance(value := getattr(self, name), str):
                raise InputError(f"{name} is {value!r}, which is not a number")
        if self.decision not in (None, "keep", "exclude"):
            raise InputError(f"decision is {self.decision!r}; write keep or exclude")
        if self.decision == "exclude":
            reason = f"In review: {self.reason}" if self.reason else "Excluded in review."
            return replace(recording, excluded=recording.excluded or reason)
        if self.start_s is not None or self.end_s is not None:
            start, end = recording.span or (0, math.inf)
            start = start if self.start_s is None else self.start_s
            end = end if self.end_s is None else self.end_s
            if not 0 <= start < end:
                raise InputError(f"start_s ({start:g}) must be at least 0, and before end_s")
            recording = replace(recording, span=(start, end))
        if given := {name: value for name in AUDIO if (value := getattr(self, name)) is not None}:
            if (audio := recording.files.get("audio")) is None:
                raise InputError(f"{min(given)} is set, but the recording has no audio")
            options = _audio_options(dict(audio.options) | given)
            recording = _with_audio_options(recording, options)
        if self.decision == "keep" and (audio := recording.files.get("audio")):
            # A listener who hears a voice overrules the reader's test for one.
            recording = _with_audio_options(recording, {**audio.options, "is_kept": True})
        return recording


DETAILS = [field.name for field in fields(Decision)]
COLUMNS = [*IDENTITY, *DETAILS]


def _with_audio_options(recording: ListedRecording, options: dict[str, Any]) -> ListedRecording:
    audio = replace(recording.files["audio"], options=options)
    return replace(recording, files={**recording.files, "audio": audio})


def _audio_options(given: dict[str, Any]) -> dict[str, Any]:
    from pydantic import ValidationError

    try:
        return AudioSettings(**given).model_dump(mode="json")
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ").removeprefix("Input ")
        raise InputError(" ".join([*map(str, first["loc"]), cause])) from None


def short_hash(sha256: str) -> str:
    """The prefix keeps a spreadsheet from reading a hash such as 12e45… as a number."""
    return f"sha256:{sha256[:16]}"


def read_review_sheet(folder: Path) -> Sheet | None:
    path = folder / FILE
    if not path.exists() or not (data := path.read_bytes()).strip():
        return None
    try:
        sheet = read_sheet(FILE, data, expect=COLUMNS)
        sheet.require("participant")
    except InputError as error:
        raise InputError(f"{FILE}: {error}", error.code) from None
    return sheet


def cells_of(sheet: Sheet, column: str) -> list[Any]:
    """A column's numbers or text. An absent column is empty, and so is an empty cell."""
    if not sheet.find(column):
        return [None] * len(sheet)
    if column in NUMBERS:
        pairs = zip(sheet.numbers(column, []).tolist(), sheet.text(column), strict=True)
        return [text if math.isnan(number) else number for number, text in pairs]
    # Text that looks like a formula was saved behind a quote.
    cells = (
        text and re.sub(r"^'(?=[=+\-@])", "", text) for text in sheet.text(column, verbatim=True)
    )
    return [text and text.lower() for text in cells] if column == "decision" else list(cells)


@dataclass(frozen=True)
class Review:
    """The sheet's rows, matched to a study's recordings."""

    current: dict[str, Decision]  # by recording ID
    outdated: dict[str, Decision]  # about a file that has changed since
    problems: list[Problem]

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            {"recording_id": name, "is_applied": is_applied, **vars(decision)}
            for is_applied, decisions in ((True, self.current), (False, self.outdated))
            for name, decision in decisions.items()
        ]
        return pd.DataFrame(rows)

    def applied_to(self, recording: ListedRecording) -> ListedRecording:
        decision = self.current.get(recording.recording_id) if self.current else None
        return decision.applied_to(recording) if decision else recording


def read_review(
    folder: Path,
    recordings: Sequence[ListedRecording],
    hash_of: Callable[[str], str | None],
    is_forgotten: Callable[[str], bool],
) -> Review:
    """`hash_of` gives a path's SHA-256."""
    review = Review({}, {}, [])
    if (sheet := read_review_sheet(folder)) is None:
        return review
    by_person = defaultdict(list)
    for recording in recordings:
        by_person[canonical_id(recording.participant_id)].append(recording)

    def has_same_file(recording: ListedRecording, decision: Decision) -> bool:
        return (decision.file_hash or "").lower() == short_hash(hash_of(recording.path) or "")

    last: dict[str, tuple[ListedRecording, Decision, int]] = {}
    rows = zip(sheet.row_numbers.tolist(), *(cells_of(sheet, c) for c in COLUMNS), strict=True)
    for number, person, *cells in rows:
        keys, decision = cells[: len(IDENTITY) - 1], Decision(*cells[len(IDENTITY) - 1 :])
        if is_forgotten(canonical_id(person or "")):
            continue
        own = by_person[canonical_id(person or "")]
        found = [recording for recording in own if _has_keys(recording, keys)]
        if not found and decision.file_hash:  # a spreadsheet may have respelt a date as a session
            alike = (recording for recording in own if _has_keys(recording, [None, *keys[1:]]))
            found = [recording for recording in alike if has_same_file(recording, decision)]
        if not found:
            named = ", ".join(filter(None, [person, *keys])) or "no participant"
            message = f"Row {number} is about no recording of the study: {named}."
            review.problems.append(Problem("warning", "unused_decision", message, FILE))
        last |= {recording.recording_id: (recording, decision, number) for recording in found}
    for name, (recording, decision, number) in last.items():
        if decision.is_empty:
            continue
        if decision.file_hash and not has_same_file(recording, decision):
            review.outdated[name] = decision
            message = (
                f"{name}: The file has changed since row {number} of {FILE} was decided, so that "
                "row is not applied. Listen to it again."
            )
            review.problems.append(Problem("warning", "outdated_decision", message, recording.path))
            continue
        try:
            decision.applied_to(recording)
        except InputError as error:
            message = f"{name}: Row {number} of {FILE} is not applied: {error}."
            review.problems.append(Problem("error", "bad_decision", message, recording.path))
        else:
            review.current[name] = decision
    return review


def _has_keys(recording: ListedRecording, keys: Sequence[str | None]) -> bool:
    """An empty key stands for all of its values."""
    own = (recording.session_id, recording.task, recording.item, recording.take)
    pairs = zip(keys, own, strict=True)
    return all(not given or canonical_id(given) == canonical_id(key) for given, key in pairs)
