"""SubRip and WebVTT captions."""

import html
import re
from dataclasses import dataclass, field
from itertools import pairwise

from speechmart.problems import InputError
from speechmart.readers.base import Options, Span
from speechmart.readers.transcripts.speakers import NAME, UNLABELLED_TURN, is_role, participant_only
from speechmart.readers.transcripts.transcript import Document, Passage, check_length, seconds

_TIME = r"(?:\d{1,4}:)?\d\d?:\d\d?(?:[.,]\d{1,6})?"
_CUE_TIMES = re.compile(rf"\s*+({_TIME})\s*+-->\s*+({_TIME})(?!\S)")
_VOICE = re.compile(r"<v(?:\.[\w.-]++)? ([^<>]++)>")
_TAG = re.compile(r"<(?!v[ .])[^<>]*+>")
_MAX_CARRIED_WORDS = 60  # more than a screen of captions holds
_MAX_ROLLING_GAP_S = 0.25


@dataclass
class _Cue:
    span: Span
    lines: list[str] = field(default_factory=list, repr=False)


def read_srt(text: str, options: Options) -> Document:
    return participant_only(_passages(_cues(text, is_vtt=False)), options.get("speaker"))


def read_vtt(text: str, options: Options) -> Document:
    language = re.search(r"^Language: *(\S+)", text.partition("-->")[0], re.MULTILINE)
    passages = _passages(_cues(text, is_vtt=True))
    return participant_only(passages, options.get("speaker"), language[1] if language else None)


def _cues(text: str, is_vtt: bool) -> list[_Cue]:
    lines = ["", *text.strip().split("\n"), ""]
    cues: list[_Cue] = []
    in_comment = False
    for before, line, after in zip(lines, lines[1:], lines[2:], strict=False):
        starts_block = not before.strip()
        if times := _CUE_TIMES.match(line):
            cues.append(_Cue((seconds(times[1]), seconds(times[2]))))
            in_comment = False
        elif not line.strip():
            in_comment = False
        elif is_vtt and starts_block and re.match(r"(WEBVTT|NOTE|STYLE|REGION)\b", line):
            in_comment = True
        elif "-->" in after and _is_cue_name(line.strip(), starts_block, is_vtt, len(cues) + 1):
            continue
        elif "-->" in line or not (cues or in_comment):
            example = "00:00:01,000 --> 00:00:02,500".replace(",", "." if is_vtt else ",")
            raise InputError(f"each cue needs a line of times such as {example}", "bad_subtitles")
        elif not in_comment:
            # After a gap, only SubRip has more words, and then not a cue that lost its arrow.
            if starts_block and cues[-1].lines and (is_vtt or re.match(_TIME, after)):
                raise InputError(f"text with no times follows cue {len(cues)}", "bad_subtitles")
            cues[-1].lines.append(_TAG.sub("", line.replace("\\N", " ")).strip())
    check_length(line for cue in cues for line in cue.lines)
    spoken = [cue for cue in cues if cue.lines]
    return spoken[:1] + [cue for last, cue in pairwise(spoken) if cue != last]


def _is_cue_name(line: str, starts_block: bool, is_vtt: bool, number: int) -> bool:
    """Whether the line above a cue's times names that cue, or else ends the one before."""
    return (starts_block and (is_vtt or line.isdigit())) or line == str(number)


def _passages(cues: list[_Cue]) -> list[Passage]:
    _label_names(cues)
    passages, voice = [], None
    for cue, carried in zip(cues, _carried_over(cues), strict=True):
        text = "\n".join(cue.lines)
        if carried:
            text = "".join(text.split(maxsplit=carried)[carried:])
        if re.search(r"^- ?\w.*\n- ?\w", text):  # how subtitles show two people in one cue
            text += f" {UNLABELLED_TURN}"
        parts = _VOICE.split(text)
        for named, words in zip([None, *parts[1::2]], parts[::2], strict=True):
            voice = named or voice  # like a label, it holds until the next
            passages.append(Passage(html.unescape(words), cue.span, voice))
    return passages


def _label_names(cues: list[_Cue]) -> None:
    """Meeting software may put the speaker's name on the first line of every cue."""
    names = [cue.lines[0] for cue in cues]
    if all(len(cue.lines) > 1 and re.fullmatch(NAME, cue.lines[0]) for cue in cues) and (
        len(set(names)) < len(names) or any(map(is_role, names))
    ):
        for cue in cues:
            cue.lines[0] = f"<v {cue.lines[0]}>"


def _carried_over(cues: list[_Cue]) -> list[int]:
    """How many of each cue's first words are only still on the screen.

    In rolling captions most cues begin with the end of the cue before, and go on from it. In any
    other file, a repeated line was said twice.
    """
    pairs = list(pairwise(cues))
    overlaps = [_overlap(last, cue) for last, cue in pairs]
    rolled = [
        overlap < len(" ".join(cue.lines).split())
        for (last, cue), overlap in zip(pairs, overlaps, strict=True)
        if overlap and cue.span[0] - last.span[1] < _MAX_ROLLING_GAP_S
    ]
    is_rolling = any(rolled) and len(rolled) >= max(2, len(pairs) / 2)
    return [0, *overlaps] if is_rolling else [0] * len(cues)


def _overlap(last: _Cue, cue: _Cue) -> int:
    """The most words that end one cue and begin the next: whole lines, or at least three words."""
    shown, words = " ".join(last.lines).split(), " ".join(cue.lines).split()
    whole_lines = (len(shown), len(last.lines[-1].split()))
    for count in range(min(len(shown), len(words), _MAX_CARRIED_WORDS), 0, -1):
        if shown[-count:] == words[:count] and (count >= 3 or count in whole_lines):
            return count
    return 0
