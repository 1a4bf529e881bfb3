"""Path patterns, such as audio/{participant}/{session}/{task}_{take}.wav."""

import difflib
import glob
import posixpath
import re
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

from speechmart.keys import KEYS
from speechmart.problems import InputError

_TOKEN = re.compile(r"(\{[^{}/]*\}|\*\*/|\*+)")
DATE_SHAPE = (
    r"(?:19|20)\d{6}|\d{4}[-_./ ]\d\d?[-_./ ]\d\d?|\d\d?[-_. ]\d\d?[-_. ](?:\d{4}|\d\d)"
    r"|\d\d?[-_. ]?[a-z]{3,9}[-_. ]?(?:\d{4}|\d\d)|[a-z]{3,9}[-_. ]\d\d?,?[-_. ]\d{4}"
)
# Other words for our keys, which must not pass for a new column of participants.
_SYNONYMS = {"visit": "session", "timepoint": "session", "trial": "take", "repetition": "take"}
_SYNONYMS |= {"rep": "take", "run": "take", "subject": "participant", "speaker": "participant"}
_SYNONYMS |= {"participant_id": "participant", "shared_code": "participant"}
_SHAPES = {"date": DATE_SHAPE, "day": r"-?\d+(?:\.\d+)?"}


def tidy_path(path: str) -> str:
    """With forward slashes, and without ./ or ~."""
    path = path.strip().replace("\\", "/")
    if path.startswith("~/"):
        path = Path.home().as_posix() + path[1:]
    return posixpath.normpath(path)


def placeholders(pattern: str) -> list[str]:
    """A pattern's placeholders. Raises ValueError, for Pydantic to place, if one is a mistake."""
    names = [token[1:-1] for token in _TOKEN.findall(pattern) if token.startswith("{")]
    for name in names:
        if name in KEYS:
            continue
        close = difflib.get_close_matches(_SYNONYMS.get(name.lower(), name.lower()), KEYS, 1, 0.76)
        if close or not name.isidentifier():
            fix = f"did you mean {{{close[0]}}}?" if close else "use letters, digits and _ alone"
            raise ValueError(f"path has the unknown placeholder {{{name}}}; {fix}")
    return names


def is_pattern(path: str) -> bool:
    return bool(_TOKEN.search(path))


class Pattern:
    """Matches without regard to case. `*` is any part of a name, and `**/` any folders."""

    def __init__(self, text: str, tasks: Collection[str] = ()) -> None:
        self.text = tidy_path(text)
        self.root = posixpath.dirname(_TOKEN.split(self.text)[0])  # the folders that never vary
        self.rest = self.text[len(self.root) :].lstrip("/")
        # Where a name can be split in several ways, numbered takes and declared tasks settle it.
        numbered = {"take": r"\d+"}
        declared = {"task": "|".join(map(re.escape, sorted(tasks, key=len, reverse=True)))}
        hints = [numbered | declared, declared, numbered, {}] if tasks else [numbered, {}]
        self._readings = [(self._compile(h, "+?"), self._compile(h, "+")) for h in hints]

    def match(self, below_root: str) -> dict[str, str] | None:
        below_root = unicodedata.normalize("NFC", below_root)
        for shortest, longest in self._readings:
            if not (found := shortest.fullmatch(below_root)):
                continue
            keys, other = found.groupdict(), (longest.fullmatch(below_root) or found).groupdict()
            for key in keys:
                if keys[key] != other[key]:
                    raise InputError(
                        f"its {key} could be {keys[key]!r} or {other[key]!r}; list the task in "
                        "[tasks], spell out more of the pattern, or rename the file",
                        "ambiguous_name",
                    )
            return {key: value.strip() for key, value in keys.items()}
        return None

    def glob(self, keys: Mapping[str, str]) -> str:
        """A glob for the files that have these keys."""
        parts = _TOKEN.split(self.text)
        for n, part in enumerate(parts):
            if n % 2 == 0:
                parts[n] = glob.escape(part)
            elif part.startswith("{"):
                parts[n] = glob.escape(keys[part[1:-1]]) if part[1:-1] in keys else "?*"
        return "".join(parts)

    def _compile(self, hints: Mapping[str, str], repeat: str) -> re.Pattern[str]:
        parts, seen = _TOKEN.split(unicodedata.normalize("NFC", self.rest)), set()
        for n, part in enumerate(parts):
            name = part[1:-1]
            if n % 2 == 0:
                parts[n] = re.escape(part)
            elif part.startswith("*"):
                parts[n] = "(?:[^/]+/)*" if part == "**/" else "[^/]*?"
            elif name in seen:
                parts[n] = f"(?P={name})"
            else:
                seen.add(name)
                parts[n] = f"(?P<{name}>{hints.get(name) or _SHAPES.get(name, '[^/]' + repeat)})"
        return re.compile("".join(parts), re.IGNORECASE)
