"""The keys that identify a recording, and how they are compared."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

KEYS = ("participant", "session", "date", "day", "task", "item", "take", "cohort", "device")
IDENTITY = ("participant", "session", "task", "item", "take")
DEFAULTS = {"session": "1", "task": "speech", "item": "1", "take": "1", "cohort": "all"}
SITE_NAMES = ("site", "centre", "center", "clinic", "hospital")  # what a study may call its sites


@lru_cache(maxsize=100_000)
def fold_case(text: str) -> str:
    """The form in which spellings are compared: only letter case and spacing are set aside."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@lru_cache(maxsize=100_000)
def canonical_id(text: str) -> str:
    """The form in which keys are compared: 008 = 8 = 8.0, A05 = a05, and BIDS's sub-01 = 01."""
    folded = re.sub(r"^(sub|ses)-(?=.)", "", fold_case(text))
    number = re.fullmatch(r"0*([0-9]+)(\.0)?", folded)
    return number[1] if number else folded


@lru_cache(maxsize=100_000)
def natural_order(label: str) -> tuple[tuple[str | int, ...], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]{1,100})", label.casefold())
    return tuple(int(part) if n % 2 else part for n, part in enumerate(parts)), label


def number_sessions(days: Mapping[str, float | None]) -> dict[str, int]:
    """Number one participant's sessions from 1, given each one's day. Sessions of one day stay in
    the order given, and those whose day is None or NaN keep their places among the dated."""
    dated = {label: day for label, day in days.items() if day is not None and not math.isnan(day)}
    in_time = iter(sorted(dated, key=dated.__getitem__))
    return {next(in_time) if label in dated else label: n for n, label in enumerate(days, 1)}


def spellings(texts: Iterable[str]) -> dict[str, str]:
    """One spelling for each canonical form, whatever the order: the commonest, then the longest."""
    counts = Counter(iter(texts))
    ordered = sorted(counts, key=lambda text: (-counts[text], -len(text), text), reverse=True)
    return {canonical_id(text): text for text in ordered}


def is_distinctive(name: str) -> bool:
    """Whether an ID in a text must mean that person. A number may be a take, and `a` a vowel."""
    return len(name) > 2 and not name.isdigit()


def id_in_path(path: str, is_wanted: Callable[[str], bool]) -> str | None:
    """The first words of a path that no pattern explains which, made canonical, are a wanted ID."""
    for name in path.split("/"):
        parts = re.split(r"([-_. ]+)", name)
        for start in range(0, len(parts), 2):
            for end in range(start + 1, min(len(parts), start + 10) + 1, 2):
                words = "".join(parts[start:end])
                # An ID may have an ending stuck to it, as in P017v2.
                stem = re.fullmatch(r"(.{2,}\d)[^\W\d_]{1,12}\d{0,3}", words)
                is_hash = re.fullmatch(r"[0-9a-f]{16,}", words)
                for text in [words, stem[1]] if stem and not is_hash else [words]:
                    if text and is_wanted(canonical_id(text)):
                        return text
    return None
