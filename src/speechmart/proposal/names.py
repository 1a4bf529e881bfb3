"""A file's path as a row of tokens, and what is already known about the study's keys."""

import datetime
import posixpath
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from speechmart.inventory.files import is_audio

Span = tuple[int, int]  # of characters in a path

_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Four bare digits after a date are as likely to be an ID as a time.
_CLOCK = r"(?:[-_ T]| at )?(?!\d{4}(?!\d))(?:[01]\d|2[0-3])[-_.:h]?[0-5]\d(?:[-_.:m]?[0-5]\d)?"
DATE = (
    rf"(?<!\d)(?P<date>{_YEAR}(?P<gap>[-_./ ]?){_MONTH}(?P=gap){_DAY}|{_YEAR}-\d\d?-\d\d?"
    rf"|[0-3]?\d(?P<gap2>[-_. ])[0-3]?\d(?P=gap2){_YEAR}"
    rf"(?!(?P=gap2){_MONTH}(?P=gap2){_DAY}(?!\d))"
    r"|(?<!\d[-.])[0-3]\d(?P<gap3>[-.])[0-3]\d(?P=gap3)[12]\d(?![-.]\d)"
    rf"|[0-3]?\d[-_. ]?{_MONTH_NAME}[-_. ]?(?:{_YEAR}|[12]\d)"
    rf"|{_MONTH_NAME}[-_. ][0-3]?\d,?[-_. ]{_YEAR})(?P<clock>{_CLOCK})?(?!\d)"
)
# A UUID or a hash, whose runs of letters and digits mean nothing apart.
CODE = (
    r"(?<![^\W_])(?:[\da-f]{8,9}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?=(?:[a-f]*+\d++[a-f]){2})[\da-f]{8,})(?![^\W_])"
)
_COMPACT_DATES = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%d%m%Y", "%m%d%Y")}
_TOKEN = re.compile(rf"{CODE}|{DATE}|\d+|[^\W\d_]+", re.IGNORECASE)


class Name:
    """A path without its suffix. Each folder, and the file's own name, is one part."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.text = posixpath.splitext(path)[0]
        self.tokens: list[list[Span]] = [[] for _ in self.text.split("/")]
        self.words: list[list[Span]] = [[] for _ in self.tokens]  # tokens with no gap between
        for token in _TOKEN.finditer(self.text):
            part, (start, end) = self.part_at(token.start()), token.span()
            self.tokens[part].append((start, end))
            if self.words[part] and self.words[part][-1][1] == start:
                start = self.words[part].pop()[0]
            self.words[part].append((start, end))

    def __getitem__(self, span: Span) -> str:
        return self.text[span[0] : span[1]]

    def part_at(self, place: int) -> int:
        return self.text.count("/", 0, place)


class Field(NamedTuple):
    """A key's value for one file, and where the path gives it."""

    key: str  # "*" for a stretch that varies and says nothing that is needed
    value: str
    span: Span | None


@dataclass
class Evidence:
    """What the sheets, and the files that have been read so far, call things."""

    ids: list[dict[str, str]] = field(default_factory=list)  # for each column, by `loose` form
    file_ids: list[dict[str, str]] = field(default_factory=list)  # columns of files, or of people
    sessions: dict[str, str] = field(default_factory=dict)  # likewise
    tasks: set[str] = field(default_factory=set)
    listed: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # keys that a sheet gives a file

    def session(self, label: str) -> str | None:
        """The sheets' spelling of a session, to which V1, Visit 1 and 1 are all alike."""
        if (form := loose(label)) in self.sessions:
            return self.sessions[form]
        if not (ours := re.fullmatch(r"(\D*)(\d+)", form)):
            return None
        initial = re.escape(ours[1][:1])
        alike = [
            spelt
            for theirs, spelt in self.sessions.items()
            if re.fullmatch(rf"(?:{initial}\D*)?{ours[2]}", theirs)
        ]
        return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=100_000)
def loose(text: str) -> str:
    """The form in which P-01, p1 and P01.wav are alike. It finds matches that a run would miss."""
    text = posixpath.splitext(text)[0] if is_audio(text) else text.removesuffix(".0")
    text = re.sub(r"(?<=\d)[\W_]+(?=\d)", "\0", text.casefold())
    return re.sub(r"(?<!\d)0+(?=\d)|[^\w\0]|_", "", text)


def compact_dates(numbers: Collection[str]) -> dict[str, str]:
    """Reads numbers as dates, if all can be, in the order that keeps them closest together."""
    readings = []
    if all(re.fullmatch(r"1[3-9]\d{8}(?:\d{3})?", text) for text in numbers):  # time since 1970
        readings.append(
            {n: datetime.datetime.fromtimestamp(int(n[:10]), datetime.UTC) for n in numbers}
        )
    for form in _COMPACT_DATES.get(min(map(len, numbers)), ()):
        with suppress(ValueError):
            readings.append({text: datetime.datetime.strptime(text, form) for text in numbers})
    recent = [r for r in readings if min(r.values()).year >= 2005 and max(r.values()).year < 2050]
    best = min(recent, key=lambda dates: max(dates.values()) - min(dates.values()), default={})
    return {text: f"{date:%Y-%m-%d}" for text, date in best.items()}
