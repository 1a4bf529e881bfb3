"""Sorts a folder's files into recordings, transcripts, movement, times and sheets."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from speechmart.inventory.files import is_audio
from speechmart.readers.sheets import SUFFIXES

_MOST_SHEETS = 200
_SENSORS = {"sensors": {"TT": 1, "TB": 2, "UL": 3, "LL": 4}}


class Kind(NamedTuple):
    section: str
    files: list[str]
    to_confirm: dict[str, Any] | None  # keys that only the user knows, which make it a comment


def sheet_paths(paths: Sequence[str], kinds: Sequence[Kind]) -> list[str]:
    """The shallowest first, and not the tables that come one for each recording or person."""
    stems = {posixpath.splitext(path)[0] for _, files, _ in kinds for path in files}
    found = [
        path
        for path in paths
        if path.lower().endswith(SUFFIXES)
        and posixpath.splitext(path)[0] not in stems
        and not re.search(r"(^|/)sub-[^/]+/", path)
    ]
    return sorted(found, key=lambda path: path.count("/"))[:_MOST_SHEETS]


def kinds_of_file(paths: list[str]) -> Iterator[Kind]:
    def like(shape: str) -> list[str]:
        notes = r"(.*/)?(readme|licen[cs]e|notes|changes|requirements|forgotten)[^/]*"
        wanted = [path for path in paths if re.fullmatch(shape, path, re.IGNORECASE)]
        return [path for path in wanted if not re.fullmatch(notes, path, re.IGNORECASE)]

    audio = list(filter(is_audio, paths))
    stems = {posixpath.splitext(path)[0] for path in audio}
    transcripts = like(
        r".*\.(cha|slt|eaf|srt|vtt)|.*_transcript\.txt"
        r"|(.*/)?(text|transcript)[^/]*/.*\.(txt|json|textgrid)"
    )
    unsure = set(like(r".*\.(txt|textgrid)")) - set(transcripts)
    beside = [path for path in like(r".*\.tsv") if posixpath.splitext(path)[0] in stems]
    movement = like(r".*\.(pos|mat|ema)|(.*/)?(ema|movement|articul[^/]*)/.*\.(tsv|csv)")
    texts = [path for path in like(r".*\.txt") if path in unsure]
    yield Kind("recordings", audio, None)
    yield Kind("transcripts", transcripts, None)
    yield Kind("transcripts", texts if len(texts) > 1 else [], {})
    yield Kind("articulography", sorted({*movement, *beside}), _SENSORS)
    yield Kind(
        "phrases", [path for path in like(r".*\.textgrid") if path in unsure], {"tier": "phrases"}
    )
