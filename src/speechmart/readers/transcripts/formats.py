"""Reads each format into the participant's passages."""

import html
import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from speechmart.problems import InputError
from speechmart.readers.base import Options, Span
from speechmart.readers.transcripts.chat import read_chat
from speechmart.readers.transcripts.speakers import participant_only
from speechmart.readers.transcripts.tiers import read_textgrid
from speechmart.readers.transcripts.transcript import Document, Passage
from speechmart.text import decode_text

MAX_BYTES = 10_000_000
_CUE_TIMES = re.compile(r"^[ \t]*[\d:.,]+[ \t]*-->", re.MULTILINE)


def decode(name: str, data: bytes, options: Options) -> Document:
    if len(data) > MAX_BYTES:
        raise InputError(f"over the limit of {MAX_BYTES // 10**6} MB for a transcript", "too_long")
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in (*_READERS, ".textgrid"):
        known = ", ".join([*_READERS, ".TextGrid"])
        raise InputError(f"not a transcript format; save it as one of {known}", "unknown_format")
    if data.startswith((b"PK\x03\x04", b"{\\rtf", b"%PDF", b"\xd0\xcf\x11\xe0")):
        raise InputError("a word processor's file; save it as plain text", "not_text")
    text = re.sub(r"\r\n?", "\n", decode_text(data))
    if "\0" in text:
        raise InputError("not text, or UTF-16 without its mark; save it as UTF-8", "not_text")
    if not text.strip():
        return Document([])
    if suffix == ".txt":
        suffix = _disguised_format(text)
    return (
        read_textgrid(data, options) if suffix == ".textgrid" else _READERS[suffix](text, options)
    )


def _disguised_format(text: str) -> str:
    """Editors add .txt to anything, and another format's markup must not be counted as words."""
    signs = {
        ".textgrid": r'\A\s*File type = "ooTextFile',
        ".cha": r"^@Begin\b|^\*\w+:\t",
        ".vtt": r"\A\s*WEBVTT",
        ".srt": _CUE_TIMES.pattern + r"[ \t]*[\d:.,]+[ \t]*$",
        ".json": r'\A\s*\{\s*"',
    }
    return next((key for key, sign in signs.items() if re.search(sign, text, re.MULTILINE)), ".txt")


def _document(passages: list[Passage], options: Options, language: str | None = None) -> Document:
    return participant_only(passages, options.get("speaker"), language)


def _read_text(text: str, options: Options) -> Document:
    return _document([Passage(text)], options)


def _read_srt(text: str, options: Options) -> Document:
    return _document(_cues(text, "srt"), options)


def _read_vtt(text: str, options: Options) -> Document:
    blocks = re.split(r"\n[ \t]*\n", text.strip())
    language = re.search(r"^Language: *(\S+)", blocks[0], re.MULTILINE)
    # pysubs2 would take comments and the cues' names for speech.
    cues = []
    for block in blocks:
        if times := _CUE_TIMES.search(block):
            cues.append(block[times.start() :])
        elif block.strip() and not block.lstrip().startswith(("WEBVTT", "NOTE", "STYLE", "REGION")):
            raise InputError(f"text with no times follows cue {len(cues)}", "bad_subtitles")
    return _document(_cues("\n\n".join(cues), "vtt"), options, language[1] if language else None)


def _cues(text: str, kind: str) -> list[Passage]:
    import pysubs2

    events = pysubs2.SSAFile.from_string(text, kind, keep_html_tags=True)
    if len(events) != text.count("-->") or (text and not events):
        example = "00:00:01,000 --> 00:00:02,500".replace(",", "," if kind == "srt" else ".")
        raise InputError(f"each cue needs a line of times such as {example}", "bad_subtitles")
    passages = []
    for event in events:
        span = (event.start / 1000, event.end / 1000)
        parts = re.split(r"<v(?:\.[\w.-]+)? ([^<>]+)>", event.text.replace("\\N", "\n"))
        for voice, words in zip([None, *parts[1::2]], parts[::2], strict=True):
            passages.append(Passage(html.unescape(re.sub(r"<[^<>]*>", "", words)), span, voice))
    # A voice, like a label, holds until the next.
    for number in range(1, len(passages)):
        this, last = passages[number], passages[number - 1]
        passages[number] = Passage(this.text, this.span, this.speaker or last.speaker)
    return passages


def _read_whisper(text: str, options: Options) -> Document:
    try:
        result = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"not valid JSON{where}", "bad_json") from None
    try:
        segments = result.get("segments", [result])
        passages = [passage for segment in segments for passage in _segment_passages(segment)]
        language = (result.get("language") or "").strip()
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        message = "not Whisper's JSON, which has `segments`, each with a `text`"
        raise InputError(message, "bad_json") from None
    return _document(passages, options, language)


def _segment_passages(segment: dict[str, Any]) -> list[Passage]:
    """Word by word where the words are timed, so that a phrase can be cut out exactly."""

    def span(part: dict[str, Any]) -> Span | None:
        is_timed = part.get("start") is not None and part.get("end") is not None
        return (float(part["start"]), float(part["end"])) if is_timed else None

    speaker = None if segment.get("speaker") is None else str(segment["speaker"])
    words = [
        Passage(word.get("word", word.get("text", "")), span(word) or span(segment), speaker)
        for word in segment.get("words") or []
    ]
    # Someone who corrects a transcript edits the text and leaves the list of words.
    is_current = segment["text"].split() == " ".join(word.text for word in words).split()
    return words if is_current else [Passage(segment["text"], span(segment), speaker)]


_READERS: dict[str, Callable[[str, Options], Document]] = {
    ".txt": _read_text,
    ".cha": read_chat,
    ".srt": _read_srt,
    ".vtt": _read_vtt,
    ".json": _read_whisper,
}
