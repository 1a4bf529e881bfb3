"""Patterns for a set of files, from what each part of their paths looks like."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from speechmart.keys import canonical_id
from speechmart.proposal import words
from speechmart.settings.patterns import DATE_SHAPE

_BIDS = {"sub": "participant", "ses": "session", "task": "task", "run": "take", "stim": "item"}


@dataclass
class _Part:
    """One folder level, or one word of the names, across all the files."""

    values: list[str]
    is_folder: bool
    key: str | None = None
    prefix: str = ""

    @property
    def variety(self) -> int:
        return len(set(self.values))

    def share(self, test: Callable[[str], object]) -> float:
        return sum(bool(test(value)) for value in set(self.values)) / self.variety

    def like(self, shape: str) -> float:
        return self.share(lambda value: re.fullmatch(shape, value, re.IGNORECASE))

    def __str__(self) -> str:
        if self.key:
            return f"{self.prefix}{{{self.key}}}"
        return re.sub(r"[{}*]+", "*", self.values[0]) if self.variety == 1 else "*"


@dataclass
class Matches:
    files: list[str] = field(default_factory=list)
    tasks: set[str] = field(default_factory=set)


def propose_patterns(paths: Sequence[str], known_ids: Collection[str]) -> dict[str, Matches]:
    """Each pattern and what it is for, the most particular first. `known_ids` are canonical."""
    patterns: dict[str, Matches] = defaultdict(Matches)
    layouts, separator = defaultdict(list), _separator(paths)
    for path in paths:
        if re.match(r"sub-[^_]+_", posixpath.basename(path)):
            matches = patterns[_bids_pattern(path)]
            matches.files.append(path)
            matches.tasks.update(re.findall(r"_task-([^_./]+)", path))
        else:
            name = _words(path, separator)
            numbered = len(name) > 1 and name[-1].isdigit()
            layouts[path.count("/"), posixpath.splitext(path)[1].lower(), numbered].append(path)
    for files in layouts.values():
        pattern, tasks = _pattern(files, separator, known_ids)
        patterns[pattern].files += files
        patterns[pattern].tasks |= tasks
    return dict(sorted(patterns.items(), key=lambda p: (-p[0].count("{"), -len(p[1].files))))


def _bids_pattern(path: str) -> str:
    def placeholder(entity: re.Match[str]) -> str:
        key = _BIDS.get(entity[1]) or (entity[1] == "acq" and "stim-" not in path and "item")
        return f"{entity[1]}-{{{key}}}" if key else entity[0]

    return re.sub(r"(?<![^/_])([a-z]+)-(?:[^_/.])+", placeholder, path)


def _separator(paths: Sequence[str]) -> str:
    names = [re.sub(DATE_SHAPE, "", posixpath.basename(path)) for path in paths]
    return next((s for s in "_ -" if 2 * sum(s in name for name in names) >= len(names)), "_")


def _words(path: str, separator: str) -> list[str]:
    stem, gap = posixpath.splitext(posixpath.basename(path))[0], re.escape(separator)
    return re.findall(rf"\d{{4}}{gap}\d\d{gap}\d\d(?!\d)|[^{gap}]+", stem) or [stem]


def _pattern(files: list[str], separator: str, known_ids: Collection[str]) -> tuple[str, set[str]]:
    names = [_words(path, separator) for path in files]
    counts = Counter(map(len, names))
    size = min(count for count, n in counts.items() if 20 * n >= max(counts.values()))
    shortest = next(name for name in names if len(name) == size)
    # Longer names have a task of several words.
    wordy = max((n for n, word in enumerate(shortest) if word.isalpha()), default=size - 1)
    rows = []
    for path, name in zip(files, names, strict=True):
        if (end := wordy + 1 + len(name) - size) > wordy:
            merged = [*name[:wordy], separator.join(name[wordy:end]), *name[end:]]
            rows.append([*path.split("/")[:-1], *merged])
    depth = files[0].count("/")
    parts = [_Part(list(values), n < depth) for n, values in enumerate(zip(*rows, strict=True))]
    first = {tuple(part.values): part for part in reversed(parts)}  # a name may repeat a folder
    _name_parts([part for part in parts if first[tuple(part.values)] is part], known_ids)
    texts = [str(first[tuple(part.values)]) for part in parts]
    suffix = posixpath.splitext(files[0])[1]
    tasks = {value for part in parts if part.key == "task" for value in part.values}
    return "/".join([*texts[:depth], separator.join(texts[depth:]) + suffix]), tasks


def _name_parts(parts: list[_Part], known_ids: Collection[str]) -> None:
    def free() -> list[_Part]:
        return [part for part in parts if not part.key]

    def give(key: str, fit: Callable[[_Part], float], least: float = 0.6) -> _Part | None:
        if any(part.key == key for part in parts):
            return None
        best = max((p for p in free() if fit(p) >= least), key=lambda p: p.variety, default=None)
        if best:
            best.key = key
        return best

    give("date", lambda part: part.like(DATE_SHAPE) * part.like(r".*\d.*\d.*\d.*\d.*"), 0.9)
    for key, prefix in (("day", r"day[-_ ]?"), ("take", words.TAKE_PREFIX)):
        for part in free():
            if part.like(prefix + r"\d+") == 1 and not any(p.key == key for p in parts):
                part.key, part.prefix = key, part.values[0].rstrip("0123456789")
    give("session", lambda part: part.like(words.SESSION))
    give("cohort", lambda part: part.like(words.COHORT) * (part.variety > 1), 0.5)
    give("device", lambda part: part.like(words.DEVICE))
    give("task", lambda part: part.share(lambda value: words.guess_task(value).kind), 0.5)
    varying = [part for part in free() if part.variety > 1]
    candidates = varying or [part for part in free() if part.like(r"\D+\d+|\d{2,}")]
    if candidates:
        max(candidates, key=lambda part: _as_person(part, parts, known_ids)).key = "participant"
    person = next((part for part in parts if part.key == "participant"), None)
    for part in reversed(free()):
        if part.variety == 1 and not part.like(r"\d+"):
            continue
        is_last, is_number = part is parts[-1], part.like(r"\d+") == 1
        if person and part.is_folder and _groups_people(part, person):
            wanted = ["cohort"]
        elif part.is_folder and not is_last and part.like(r".*\d.*"):
            wanted = ["session", "item"]
        else:
            wanted = ["take", "item"] if is_last and is_number else ["task", "item", "session"]
        used = {p.key for p in parts} | {"session" for p in parts if p.key in ("date", "day")}
        part.key = next((key for key in wanted if key not in used), None)


def _as_person(part: _Part, parts: list[_Part], known_ids: Collection[str]) -> tuple[float, ...]:
    """The larger, the likelier: IDs that the sheets know, then folders, then names or codes."""
    listed = part.share(lambda value: canonical_id(value) in known_ids)
    counts = part.like(r"0|[1-9]\d?") > 0.8  # 0, 1, 2… are more often items or takes
    holds_others = any(
        p is not part and p.key is None and p.variety > part.variety and _groups_people(part, p)
        for p in parts
    ) and not part.like(r".*\d.*")
    place = -parts.index(part)
    return listed >= 0.5, not holds_others, part.is_folder, not counts, place


def _groups_people(part: _Part, person: _Part) -> bool:
    """Whether nearly everyone is under one value of this part, with others."""
    pairs = set(zip(person.values, part.values, strict=True))
    return len(pairs) <= 1.1 * person.variety and part.variety < person.variety
