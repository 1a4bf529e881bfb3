"""Plain text, as people type it and as meeting and dictation software exports it.

Time stamps and line numbers are removed, and speakers are found from the layout. What
still looks like a record rather than speech is refused.
"""

import re
from collections import Counter
from itertools import dropwhile, pairwise
from typing import NamedTuple

from speechmart.problems import InputError
from speechmart.readers.base import Options
from speechmart.readers.transcripts.speakers import (
    CAPITALS,
    HEADER,
    NAME,
    is_role,
    participant_only,
)
from speechmart.readers.transcripts.table import read_if_table
from speechmart.readers.transcripts.transcript import Document, Passage
from speechmart.readers.transcripts.words import spoken_words

_CLOCK = r"\d{1,3}:\d\d?(?::\d\d?){0,2}(?:[.,-]\d{1,6}(?![\d:]))?"
_TIME = rf"(?:{_CLOCK}|\d{{1,5}}(?:\.\d{{1,6}})?s|(?:\d\d?h ?)?\d\d?m ?\d\d?s)"
_UNIT = r"\d{1,3} (?:hours?|hrs?|minutes?|mins?|seconds?|secs?)"
_DURATION = rf"{_UNIT}(?:,? {_UNIT}){{0,2}}"
_STAMP = rf"[\[(#]?{_TIME}(?: ?(?:-{{0,2}}>|[-–,]|to)? ?{_TIME})?[\])#]?"
_LEADING_STAMP = re.compile(rf"(?=\S*[:.m]){_STAMP}(?: [-–|]|:)?(?:\s+|$)(?![ap]\.?m\b)")
_STAMP_ONLY = rf"(?:{_DURATION} ?)?{_STAMP}(?: ?[AP]M| ?{_DURATION})?|{_DURATION}"
_STAMPED_NAME = re.compile(rf"\[?({NAME})\]?(?:\s+[-–|•·])?\s+(?:{_STAMP_ONLY}):?")
_STAMPED_LABEL = re.compile(rf"^({NAME}:)\s+{_CLOCK}(?:\s+(?=[{CAPITALS}])|$)")
# Nobody says a time of day to the second, so these are stamps wherever they stand.
_INNER_STAMP = re.compile(r"#?(?<![\d:])\d\d?:\d\d:\d\d(?:[.,:-]\d{1,6})?#?")
_LINE_NUMBER = re.compile(r"(\d{1,5})[.):]?\s+(?=\D)")
_EXPORT_TITLE = re.compile(r"(?i)audio file|transcript(?:ion)?|.*\.(?:wav|mp[34]|m4a|flac)")
# Ways to start a turn that are also found in speech, and so count only if most lines start so.
_PREFIXES = (
    rf"[\[(<{{]({NAME})[\])>}}]:?\s*(?=\S)",
    rf"({NAME})(?:\t|\s?(?:>+|[|=)\]])| [-–—]+ (?=[A-Z]))\s*",
    r"([A-Z]{1,4}\d{0,3})[.;]?\s+(?=[A-Z](?:[a-z']| [a-z]))",
    r"(PAR|INV|CHI|EXA|MOT|FAT|[A-Z]{1,8}_?\d{1,3})\s+",
)
_MARKUP = re.compile(r"\A\s*+(?:<[?!]|\[Script Info\]|#!MLF)|</\w++>\s*+</?\w")
_RECORD = re.compile(
    r"\S *+[\t|]\s*+\S"  # cells
    r"|(?<![\w.])\d++\.\d++s?[\s,;>-]++\d++\.\d"  # two times
    r"|^(?!\d{1,3},\d{3} )\d++[ ,;]++\d++[ ,;]++[^\W\d]"  # two whole ones, and not 1,000
    r'|\w=\S|^"?\w++"?[,;]"?\w++"?[,;]\S'  # settings, or a row of a CSV file
    r"|^(?:\d++\.\d{2,}|[^\W_]++[_-][\w-]*?\d[\w-]*+|\d{4}-\d\d-\d\d\S*+|\d{4,})[\s,;]++\S"  # a key
)


class _Line(NamedTuple):
    text: str  # without its stamp
    is_stamped: bool
    name: str | None  # if the line is nothing but what could be a name


def read_plain_text(text: str, options: Options) -> Document:
    if (table := read_if_table(text, options)) is not None:
        return table
    typed = [re.sub(r"[^\S\t]+", " ", line).strip() for line in text.split("\n") if line.strip()]
    lines = _without_numbers(list(dropwhile(_is_title, typed)))
    if sum(bool(_STAMPED_LABEL.match(line)) for line in lines) > 1:
        lines = [_STAMPED_LABEL.sub(r"\1 ", line) for line in lines]
    has_durations = sum(bool(re.fullmatch(_STAMP_ONLY, line)) for line in lines) > 1
    turns = _label_prefixes(_label_headings([_parse(line, has_durations) for line in lines]))
    records = sum(bool(_RECORD.search(spoken_words(t.text.replace(":\t", ": ")))) for t in turns)
    if _MARKUP.search(text) or 2 * records > len(turns):
        raise InputError(
            "its lines hold columns, codes or markup in a layout that is not known; save the words "
            "alone, with a label such as `Participant:` before each turn",
            "unknown_layout",
        )
    return participant_only(turns, options.get("speaker"))


def _is_title(line: str) -> bool:
    return bool(HEADER.fullmatch(line) or _EXPORT_TITLE.fullmatch(line))


def _without_numbers(lines: list[str]) -> list[str]:
    """Removes the numbers that start most of the lines, if they count upwards."""
    found = [_LINE_NUMBER.match(line) for line in lines]
    numbers = [int(match[1]) for match in found if match]
    if len(numbers) < max(2, len(lines) / 2) or any(b != a + 1 for a, b in pairwise(numbers)):
        return lines
    return [line[m.end() :] if m else line for line, m in zip(lines, found, strict=True)]


def _parse(line: str, has_durations: bool) -> _Line:
    # "5 seconds" on its own may be an answer, unless other lines are stamps too.
    if re.fullmatch(_STAMP_ONLY, line) and (has_durations or not re.fullmatch(_UNIT, line)):
        return _Line("", True, None)
    if stamped := _STAMPED_NAME.fullmatch(line):
        return _Line(line, True, stamped[1])
    stamp = _LEADING_STAMP.match(line)
    text = _INNER_STAMP.sub("", line[stamp.end() if stamp else 0 :]).strip()
    is_name = re.fullmatch(NAME, text) and not text.endswith(".")
    return _Line(text, bool(stamp), text if is_name else None)


def _label_headings(lines: list[_Line]) -> list[Passage]:
    """Gives each line the speaker whose name stands above it, if the text has such headings."""
    spoken = [at for at, line in enumerate(lines) if line.text]
    headings = {
        at: name
        for at, following in pairwise(spoken)
        if (name := lines[at].name) and (is_role(name) or not lines[following].name)
    }
    bare_stamps = {at for at, line in enumerate(lines) if not line.text}
    stamped = max(  # a stamp is on its heading's line, or the next, or the one before
        [at for at in headings if lines[at].is_stamped],
        [at for at in headings if at + 1 in bare_stamps],
        [at for at in headings if at - 1 in bare_stamps],
        key=len,
    )
    uses = Counter(headings.values())
    names = set()
    if 2 * len(stamped) >= sum(line.is_stamped for line in lines) and (
        len(stamped) > 1 or stamped[:1] == spoken[:1]
    ):
        names = {headings[at] for at in stamped}
    if not names and len(uses) > 1 and spoken[0] in headings:
        first = headings[spoken[0]]
        if uses[first] > 1 or is_role(first):
            names = {n for n in uses if uses[n] > 1 or is_role(n) or len(uses) == 2}
    names |= {name for name in uses if is_role(name) and re.search(r"\d$|^Speaker ", name)}
    passages, speaker = [], None
    for line in lines:
        if line.name in names:
            speaker = line.name
        elif line.text:
            passages.append(Passage(line.text, speaker=speaker))
    return passages


def _label_prefixes(lines: list[Passage]) -> list[Passage]:
    """Gives each line the speaker whose name or code last began a line, as in `INV Go on.`"""
    for prefix in _PREFIXES:
        found = [re.match(prefix, line.text) for line in lines]
        uses = Counter(match[1] for match in found if match)
        is_cast = any(count > 1 or is_role(name) for name, count in uses.items())
        if is_cast and uses.total() >= max(2, len(lines) / 2):
            break
    else:
        return lines
    passages, speaker = [], None
    for line, match in zip(lines, found, strict=True):
        speaker = match[1] if match else speaker
        passages.append(Passage(line.text[match.end() if match else 0 :], speaker=speaker))
    return passages
