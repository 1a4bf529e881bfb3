"""The rest of each path, once the participant is known, as slots that line up across the files."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from speechmart.proposal import words
from speechmart.proposal.names import CODE, DATE, Field, Name, Span, loose

_EDGE = r"(?<![^\W\d_])"
_LABELLED = (
    rf"(?P<code>{CODE}|(?<!\d)(?:8|16|22|24|44|48)(?:k|khz|bit)(?![^\W_]))"
    rf"|{DATE}|{_EDGE}(?:day[-_ ]?|d)(?P<day>\d{{1,4}})(?!\d)"
    rf"|{_EDGE}(?:(?:{words.TAKE})[-_ ]?|r)(?P<take>\d\d?)(?!\d)"
    rf"|{_EDGE}(?P<session>{words.SESSION})(?!(?<=\d)\d|(?<=\D)[^\W\d_])"
    rf"|{_EDGE}(?P<site>(?:site|cent(?:re|er))[-_ ]?(?:\d+|[a-z](?![a-z])))"
)
_PIECE = re.compile(rf"{_LABELLED}|(?P<number>\d+)|(?P<text>[^\W\d_]+)", re.IGNORECASE)
_KINDS = ("code", "date", "clock", "day", "take", "session", "site", "number", "text")
_MOSTLY = 0.9


@dataclass(eq=False)
class Slot:
    """One piece of the paths, such as the first number in the file's name."""

    kind: str
    is_folder: bool
    is_before: bool  # the participant
    names: Sequence[Name]
    spans: dict[int, Span] = field(default_factory=dict)  # by file

    @cached_property
    def values(self) -> dict[int, str]:
        return {file: self.names[file][span] for file, span in self.spans.items()}

    @cached_property
    def levels(self) -> set[str]:
        return set(map(loose, self.values.values()))

    def share(self, test: Callable[[str], object]) -> float:
        counts = Counter(self.values.values())
        return sum(count for value, count in counts.items() if test(value)) / counts.total()

    def like(self, shape: str) -> bool:
        return self.share(lambda value: words.is_like(shape, value)) >= _MOSTLY

    def follows(self, other: Mapping[int, str]) -> bool:
        """Whether the other value, such as the participant, all but settles this one."""
        seen = defaultdict(set)
        for file, value in self.values.items():
            seen[loose(other.get(file, ""))].add(loose(value))
        return sum(len(values) == 1 for values in seen.values()) >= _MOSTLY * len(seen)

    def comes_after(self, other: "Slot") -> bool:
        shared = self.spans.keys() & other.spans.keys()
        return 2 * sum(self.spans[file] > other.spans[file] for file in shared) > len(shared)


def find_slots(names: Sequence[Name], people: Mapping[int, Field]) -> list[Slot]:
    slots: dict[tuple[object, ...], Slot] = {}
    for file, person in people.items():
        name, own = names[file], person.span or (0, 0)
        counts: Counter[tuple[object, ...]] = Counter()
        for kind, span in _pieces(name, [own, *echoes(name, person)]):
            part = name.part_at(span[0])
            is_folder, is_before = part < len(name.words) - 1, span < own
            level = part if is_before else part - name.part_at(own[0])
            place = (kind, level if is_folder else None, is_before)
            counts[place] += 1
            slot = Slot(kind, is_folder, is_before, names)
            slots.setdefault((*place, counts[place]), slot).spans[file] = span
    who = {file: person.value for file, person in people.items()}
    return [part for slot in slots.values() for part in _split(slot, who)]


def echoes(name: Name, person: Field) -> list[Span]:
    """Where else the path has the participant's ID. A short number could be there by chance."""
    if person.span is None or re.fullmatch(r"\d\d?", text := name[person.span]):
        return []
    found = re.finditer(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", name.text)
    return [match.span() for match in found if match.span() != person.span]


def _pieces(name: Name, taken: list[Span]) -> list[tuple[str, Span]]:
    """Neighbouring words make one piece, since a task's name may have several."""
    text = name.text
    for start, end in taken:
        text = text[:start] + "\0" * (end - start) + text[end:]
    pieces: list[tuple[str, Span]] = []
    for match in _PIECE.finditer(text):
        for kind in filter(match.group, _KINDS):
            start, end = match.span(kind)
            if kind == "clock" and not text[start].isdigit():
                start += 4 if text.startswith(" at ", start) else 1
            last_kind, last = pieces[-1] if pieces else ("", (0, 0))
            if kind == last_kind == "text" and re.fullmatch(r"[-_ .'&+]+", text[last[1] : start]):
                start = pieces.pop()[1][0]
            pieces.append((kind, (start, end)))
    return pieces


def _split(slot: Slot, who: Mapping[int, str]) -> Iterator[Slot]:
    """Parts a task from a word beside it that says something else, as in F_vowel or vowel_phone."""
    for shape in (
        r"(?P<word>[^\W_]+)[\W_]+(?P<rest>.+)",
        r"(?P<rest>.*[^\W_])[\W_]+(?P<word>[^\W_]+)",
    ):
        matches = {file: re.fullmatch(shape, value) for file, value in slot.values.items()}
        found = {file: match for file, match in matches.items() if match}
        if slot.kind != "text" or len(found) < _MOSTLY * len(matches):
            continue
        word, rest = (
            replace(slot, spans={f: _within(slot.spans[f], m.span(g)) for f, m in found.items()})
            for g in ("word", "rest")
        )
        is_apart = word.like(rf"{words.DEVICE}|{words.COHORT}|on|off") or word.follows(who)
        if is_apart and word.share(words.names_a_task) < 0.5:
            whole = {file: span for file, span in slot.spans.items() if file not in found}
            yield word
            yield from _split(replace(rest, spans=rest.spans | whole), who)
            return
    yield slot


def _within(outer: Span, inner: Span) -> Span:
    return outer[0] + inner[0], outer[0] + inner[1]
