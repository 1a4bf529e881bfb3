"""The interval tiers of a Praat TextGrid.

To Praat, a text file is a stream of numbers and quoted strings, and all else is comment. Reading it
that way serves the long and the short form alike, whatever the labels hold.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from speechmart.problems import InputError
from speechmart.text import decode_text

Interval = tuple[float, float, str]
_Value = TypeVar("_Value", str, float)

_TOKEN = re.compile(
    r'"(?P<string>(?:[^"]++|"")*+)"(?!\S)'
    r'|"(?P<unescaped>.*)"[ \t]*+$'  # scripts often forget to double the quotes within a label
    r"|(?P<number>[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?+)[a-z]*+(?![^\s!])"
    r'|(?P<damage>["\d+-])'
    r'|!.*|[^\s="]+',
    re.MULTILINE | re.IGNORECASE,
)
# What Praat, the Montreal and Penn aligners, MAUS and TIMIT write between words.
_SILENCE = re.compile(r"sil\d*|sp\d?|spn|silent|pau|epi|h#|<(?:p:?|eps)>|\{sl\}|[\W_]*")


def is_silence(label: str) -> bool:
    """Whether a label is a code for a gap, such as `sp`, `<sil>` or `#`."""
    code = label.strip().lower()
    return any(_SILENCE.fullmatch(form) for form in (code, code.strip("<>[]{}()_*!")))


def read_tiers(data: bytes) -> dict[str, list[Interval]]:
    """Each interval tier's labelled intervals. A repeated name gets a suffix: words, words_2."""
    text = "" if data.startswith(b"ooBinaryFile") else decode_text(data)
    if not (header := re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid"', text)):
        raise InputError("not a TextGrid in text form; in Praat, Save as text file", "bad_textgrid")
    values = _values(re.sub(r"\r\n?", "\n", text[header.end() :]))
    tiers: dict[str, list[Interval]] = {}
    copies: Counter[str] = Counter()
    for name, intervals in _interval_tiers(values):
        unique = name
        while unique in tiers:
            copies[name] += 1
            unique = f"{name}_{copies[name] + 1}"
        tiers[unique] = [(max(start, 0), end, label) for start, end, label in intervals if label]
    return tiers


def _interval_tiers(values: Iterator[str | float]) -> Iterator[tuple[str, list[Interval]]]:
    def take(kind: type[_Value]) -> _Value:
        if not isinstance(value := next(values, None), kind):
            raise _damaged()
        return value

    _start, _end, tiers_left = take(float), take(float), next(values, 0.0)
    if isinstance(tiers_left, str):
        raise _damaged()
    for tier_class in values:
        name, _start, _end, size = take(str), take(float), take(float), int(take(float))
        if tier_class == "IntervalTier":
            yield name, [(take(float), take(float), take(str)) for _ in range(size)]
        elif tier_class == "TextTier":
            for _ in range(size):
                _time, _mark = take(float), take(str)
        else:
            raise _damaged()
        tiers_left -= 1
    if tiers_left > 0:
        raise _damaged()


def _values(text: str) -> Iterator[str | float]:
    for token in _TOKEN.finditer(text):
        if token.lastgroup in ("string", "unescaped"):
            yield token[token.lastgroup].replace('""', '"').strip()
        elif token.lastgroup == "number" and math.isfinite(number := float(token["number"])):
            yield number
        elif token.lastgroup:
            raise _damaged()


def _damaged() -> InputError:
    message = "the TextGrid is cut short, or was edited by hand; open it in Praat and save it again"
    return InputError(message, "bad_textgrid")
