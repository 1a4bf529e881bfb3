"""The JSON of Whisper, WhisperX and whisper.cpp."""

import json
import math
import re
from typing import Any

from speechmart.problems import InputError
from speechmart.readers.base import Options, Span
from speechmart.readers.transcripts.speakers import UNLABELLED_TURN, participant_only
from speechmart.readers.transcripts.transcript import Document, Passage

_SPEAKER_KEYS = ("speaker", "speaker_id", "speaker_label", "speaker_name")
_NAMES_A_SPEAKER = re.compile(rf'"(?:{"|".join(_SPEAKER_KEYS)}|spk|role)"\s*+:\s*+(?!null|"")')


def read_whisper(text: str, options: Options) -> Document:
    try:
        result = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"not valid JSON{where}", "bad_json") from None
    try:
        result = {"segments": result} if isinstance(result, list) else result
        segments = result.get("segments", result.get("transcription", [result]))
        passages = [passage for segment in segments for passage in _passages(segment)]
        language = (result.get("language") or result.get("result", {}).get("language", "")).strip()
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        message = "not Whisper's JSON, which has `segments` or `transcription`, each with a `text`"
        raise InputError(message, "bad_json") from None
    if _NAMES_A_SPEAKER.search(text) and not any(passage.speaker for passage in passages):
        message = "it names speakers, but not in a `speaker` for each of its `segments`"
        raise InputError(f"{message}; export it as subtitles or labelled text", "unknown_layout")
    return participant_only(passages, options.get("speaker"), language)


def _passages(segment: dict[str, Any]) -> list[Passage]:
    """Goes word by word where the words are timed, so that a phrase can be cut out exactly."""
    text = segment["text"] + (f" {UNLABELLED_TURN}" if segment.get("speaker_turn_next") else "")
    speaker = next((str(segment[k]) for k in _SPEAKER_KEYS if segment.get(k) is not None), None)
    words = [
        Passage(word.get("word", word.get("text", "")), _span(word) or _span(segment), speaker)
        for word in segment.get("words") or []
    ]
    # Someone who corrects a transcript edits the text and leaves the list of words.
    is_current = text.split() == " ".join(word.text for word in words).split()
    return words if words and is_current else [Passage(text, _span(segment), speaker)]


def _span(part: dict[str, Any]) -> Span | None:
    if "offsets" in part:  # whisper.cpp counts milliseconds
        start, end = part["offsets"]["from"] / 1000, part["offsets"]["to"] / 1000
    elif part.get("start") is not None and part.get("end") is not None:
        start, end = float(part["start"]), float(part["end"])
    else:
        return None
    return (start, end) if math.isfinite(start + end) else None
