"""The interval tiers of a Praat TextGrid."""

import re

from speechmart.problems import InputError
from speechmart.text import decode_text

Interval = tuple[float, float, str]

# praatio drops the sign of a negative time, and refuses exponents, which Praat itself writes.
_ODD_TIME = re.compile(
    r"^([ \t]*(?:xmin|xmax|number) ?= ?)([-+][\d.]+(?:e[-+]?\d+)?|[\d.]+e[-+]?\d+)[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)
# It also takes a file that is cut short as whole, so its intervals are counted against these.
_DECLARED = re.compile(
    r'"IntervalTier"\s+(?:name ?= ?)?".*"\s+(?:xmin ?= ?)?\S+\s+(?:xmax ?= ?)?\S+\s+'
    r"(?:intervals: ?size ?= ?)?(\d+)"
)


def read_tiers(data: bytes) -> dict[str, list[Interval]]:
    """Each interval tier's labelled intervals. A repeated name gets a suffix: words, words_2."""
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    text = "" if data.startswith(b"ooBinaryFile") else decode_text(data)
    if not (header := re.match(r'[^"]*"ooTextFile[^"]*"[^"]*"TextGrid"', text)):
        raise InputError("not a TextGrid in text form; in Praat, Save as text file", "bad_textgrid")
    body = re.sub(r"\r\n?", "\n", text[header.end() :]).strip()
    text = f'File type = "ooTextFile"\nObject class = "TextGrid"\n\n{body}\n'
    try:
        text = _ODD_TIME.sub(lambda found: f"{found[1]}{max(float(found[2]), 0):.17f}", text)
        parsed = parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
        found = [tier for tier in parsed if tier["class"] == "IntervalTier"]
        is_whole = [len(t["entries"]) for t in found] == list(map(int, _DECLARED.findall(text)))
        size = re.search(r"<exists>\s+(?:size ?= ?)?(\d+)", text)
        is_whole &= not size or int(size[1]) <= len(parsed)
        tiers: dict[str, list[Interval]] = {}
        for tier in found:
            name, copy = tier["name"], 1
            while name in tiers:
                name = f"{tier['name']}_{(copy := copy + 1)}"
            tiers[name] = [(max(float(a), 0), float(b), s) for a, b, s in tier["entries"] if s]
    except (PraatioException, ValueError, IndexError):
        is_whole = False
    if not is_whole:
        raise InputError(
            "the TextGrid is cut short, or was edited by hand; open it in Praat and save it again",
            "bad_textgrid",
        )
    return tiers
