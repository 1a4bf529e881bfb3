"""Transcripts with one row a turn: ELAN's and Audacity's exports, and Whisper's TSV and CSV."""

import csv
import io
import re
from collections import defaultdict
from statistics import median
from typing import Literal

from speechmart.problems import InputError
from speechmart.readers.base import Options, Span
from speechmart.readers.transcripts.speakers import fold, participant_only
from speechmart.readers.transcripts.tiers import Tier, names_a_kind, participants_tier
from speechmart.readers.transcripts.transcript import Document, Passage, check_length, seconds

Column = tuple[str, ...]

_TIME = re.compile(r"(?:\d{1,4}:){0,2}\d{1,9}(?:[.,]\d{1,20})?")
_HEADERS = {
    "text": r"text|transcript(?:ion)?|utterance|annotation|content|sentence|words?|speech",
    "tier": r"tier(?: ?name)?",
    "speaker": r"speaker.*|participant|who|role|name",
    "start": r"(?:start|begin|from|onset|tmin|xmin).*",
    "end": r"(?:end|stop|offset|tmax|xmax).*|to",
}


def read_table(text: str, options: Options) -> Document:
    if (document := read_if_table(text, options)) is None:
        message = "a table with no column plainly of words; head them speaker, start, end and text"
        raise InputError(message, "unknown_layout")
    return document


def read_if_table(text: str, options: Options) -> Document | None:
    check_length([text])
    for separator in "\t,;|":
        columns = _columns(text, separator)
        if named := columns and (_by_header(columns) or _by_content(columns)):
            break
    else:
        return None
    blank = ("",) * len(named["text"])
    spans = _spans(named.get("start", blank), named.get("end", blank))
    rows = zip(named.get("tier", blank), named.get("speaker", blank), named["text"], strict=True)
    turns = []
    by_owner: dict[tuple[str, str], list[Passage]] = defaultdict(list)
    owner = ("", "")
    for (tier, speaker, words), span in zip(rows, spans, strict=True):
        owner = (fold(tier), fold(speaker)) if tier or speaker else owner
        turns.append(Passage(words, span, owner[0] or owner[1]))
        by_owner[owner].append(Passage(words, span))
    if options.get("tier") or any(tier and (who or names_a_kind(tier)) for tier, who in by_owner):
        tiers = [Tier(tier or who, own, who) for (tier, who), own in by_owner.items()]
        return participants_tier(tiers, options)
    return participant_only(turns, options.get("speaker"))


def _columns(text: str, separator: str) -> list[Column]:
    """The columns that hold anything; none unless the rows have the same number of cells."""
    # Tab-separated exports do not quote, so a quotation mark there is the speaker's.
    quoting: Literal[0, 3] = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    try:
        rows = [
            [cell.strip().strip('"') for cell in row]
            for row in csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting)
            if "".join(row).strip() and not row[0].lstrip('"').startswith("#")
        ]
    except csv.Error:
        return []
    if len({len(row) for row in rows}) != 1 or len(rows[0]) < 2:
        return []
    return [column for column in zip(*rows, strict=True) if any(column)]


def _by_header(columns: list[Column]) -> dict[str, Column]:
    named: dict[str, Column] = {}
    unknown = []
    for column in columns:
        name = next((n for n, h in _HEADERS.items() if re.fullmatch(h, column[0].lower())), None)
        if name:
            named.setdefault(name, column[1:])
        elif len(set(column[1:])) > 1 and not all(map(_TIME.fullmatch, column[1:])):
            unknown.append(column)
    # With no column of speakers, an unknown one might be it.
    is_clear = named.keys() & {"tier", "speaker"} or not unknown
    return named if "text" in named and len(named) > 1 and is_clear else {}


def _by_content(columns: list[Column]) -> dict[str, Column]:
    """Reads ELAN's order: perhaps a tier and a speaker, then the times, and the words last."""
    times = [column for column in columns if all(map(_TIME.fullmatch, column))]
    names = [column for column in columns[:-1] if not all(map(_TIME.fullmatch, column))]
    if len(times) < 2 or times[-1] is columns[-1] or len(names) > 2:
        return {}
    if any(len(cell.split()) > 4 for column in names for cell in column):
        return {}
    if any(re.search(r"\.eaf$", cell) for cell in columns[-1]):  # a column of file names
        return _by_content(columns[:-1])
    # ELAN may write each time in several ways, side by side.
    alike = [column for column in times if _notation(column) == _notation(times[0])]
    named = dict(zip(("tier", "speaker"), names, strict=False))
    return named | dict(zip(("start", "end"), alike, strict=False)) | {"text": columns[-1]}


def _notation(times: Column) -> tuple[bool, bool]:
    return any(":" in time for time in times), all(time.isdigit() for time in times)


def _spans(starts: Column, ends: Column) -> list[Span | None]:
    untimed: list[Span | None] = [None] * len(starts)
    if not starts or not all(map(_TIME.fullmatch, starts + ends)):
        return untimed
    spans = [(seconds(start), seconds(end)) for start, end in zip(starts, ends, strict=True)]
    lengths = [end - start for start, end in spans]
    # Whole numbers are milliseconds, unless they are too small to be.
    unit = 1000 if _notation(starts + ends)[1] and median(lengths) >= 100 else 1
    return untimed if min(lengths) < 0 else [(start / unit, end / unit) for start, end in spans]
