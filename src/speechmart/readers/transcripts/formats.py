"""Chooses the reader for a transcript. Each reader gives the participant's passages."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from speechmart.problems import InputError
from speechmart.readers.base import Options
from speechmart.readers.transcripts.captions import read_srt, read_vtt
from speechmart.readers.transcripts.chat import read_chat
from speechmart.readers.transcripts.plain import read_plain_text
from speechmart.readers.transcripts.salt import read_salt
from speechmart.readers.transcripts.table import read_table
from speechmart.readers.transcripts.tiers import read_elan, read_textgrid
from speechmart.readers.transcripts.transcript import Document
from speechmart.readers.transcripts.whisper import read_whisper
from speechmart.text import decode_text

MAX_BYTES = 10_000_000
_READERS: dict[str, Callable[[str, Options], Document]] = {
    ".txt": read_plain_text,
    ".cha": read_chat,
    ".slt": read_salt,
    ".textgrid": read_textgrid,
    ".eaf": read_elan,
    ".srt": read_srt,
    ".vtt": read_vtt,
    ".json": read_whisper,
    ".tsv": read_table,
    ".csv": read_table,
}
# Editors add .txt to anything, and another format's markup must not be counted as words.
_SIGNS = {
    ".textgrid": r'\A\s*+(?:File type = )?"ooTextFile',
    ".eaf": r"<ANNOTATION_DOCUMENT\b",
    ".cha": r"^@Begin\b|^\*\w++:\t",
    ".slt": r"\A\s*+\$ *+[^\W\d]",
    ".vtt": r"\A\s*+WEBVTT",
    ".srt": r"^[ \t]*+[\d:.,]++[ \t]*+-->[ \t]*+[\d:.,]++[ \t]*+$",
    ".json": r'\A\s*+(?:\[\s*+)?\{\s*+["\']',
}


def decode(name: str, data: bytes, options: Options) -> Document:
    if len(data) > MAX_BYTES:
        raise InputError(f"over the limit of {MAX_BYTES // 10**6} MB for a transcript", "too_long")
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in _READERS:
        known = ", ".join(_READERS).replace(".textgrid", ".TextGrid")
        raise InputError(f"not a transcript format; save it as one of {known}", "unknown_format")
    if data.startswith((b"PK\x03\x04", b"{\\rtf", b"%PDF", b"\xd0\xcf\x11\xe0")):
        raise InputError("a word processor's file; save it as plain text", "not_text")
    text = re.sub(r"\r\n?", "\n", decode_text(data))
    if "\0" in text:
        raise InputError("not text, or UTF-16 without its mark; save it as UTF-8", "not_text")
    if not text.strip():
        return Document([])
    if suffix == ".txt":
        disguises = (key for key, sign in _SIGNS.items() if re.search(sign, text, re.MULTILINE))
        suffix = next(disguises, suffix)
    return _READERS[suffix](text, options)
