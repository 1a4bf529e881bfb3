"""Which stretch of each path names the participant.

Every plausible stretch is tried and given points. IDs that a sheet confirms count for most. The
rest comes from how the values look, and from whether their counts look like a study's.
"""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean, median

from speechmart.keys import canonical_id
from speechmart.proposal import words
from speechmart.proposal.names import CODE, DATE, Evidence, Field, Name, Span, compact_dates, loose
from speechmart.proposal.words import is_like

Locator = Callable[[Name], Span | None]
Found = list[tuple[Name, Span]]

_SAMPLE = 3000  # files on which the candidates are compared
_CLEAR_LEAD, _CONVINCING, _HOPELESS = 1.0, 3.0, 1.5  # points
_LABELLED_ID = rf"(?:{words.PERSON}|{words.COHORT})[-_ ]?\d+"
_NOT_A_PERSON = (
    rf"(?:{words.VISIT}|{words.TAKE}|{words.RECORDER}|day|task|item)\d*|{words.DEVICE}|{DATE}"
)


@dataclass
class People:
    fields: list[Field | None]  # None for a file that names nobody
    doubt: str | None = None
    is_hopeless: bool = False  # so that a manifest to correct is more use than a pattern


@dataclass
class _Candidate:
    locate: Locator
    ids: list[str | None]
    points: float
    confirmed: float  # from 0 to 1
    spellings: dict[str, str]

    def __str__(self) -> str:
        distinct = list(dict.fromkeys(filter(None, self.ids)))
        return f"{', '.join(sorted(distinct)[:3])}{', …' * (len(distinct) > 3)} ({len(distinct)})"


def find_people(names: Sequence[Name], evidence: Evidence) -> People:
    sample = random.Random(0).sample(list(names), min(len(names), _SAMPLE))
    candidates: dict[tuple[Span | None, ...], _Candidate] = {}
    for locate in _locators(sample, evidence):
        spans = tuple(map(locate, sample))
        if spans not in candidates and 2 * spans.count(None) < len(spans):
            candidates[spans] = _judge(locate, sample, spans, evidence)
    if all(candidate.points < 0 for candidate in candidates.values()):
        doubt = "The names do not say who is speaking, so all are taken to be one participant."
        return People([Field("participant", "1", None) for _ in names], doubt, True)
    best, *others = sorted(candidates.values(), key=lambda candidate: -candidate.points)
    rival = next((other for other in others if not _same_people(best, other)), None)
    people = People(_fields(names, best), is_hopeless=best.points < _HOPELESS)
    # With one file each, any numbering of the files would look like people.
    may_be_files = len(set(best.ids)) == len(sample) and _looks(best.ids[0] or "") < 2
    if rival and best.points - rival.points < _CLEAR_LEAD:
        people.doubt = f"The participants are taken to be {best}, but could be {rival}."
    elif best.confirmed < 0.5 and (best.points < _CONVINCING or may_be_files):
        people.doubt = f"The participants are taken to be {best}, which no sheet confirms."
    return people


def _fields(names: Sequence[Name], best: _Candidate) -> list[Field | None]:
    """Leaves out a stray such as test.wav among numbered people, unless a sheet lists it."""
    is_numbered = _share(filter(None, best.ids), _has_digit) >= 0.75
    fields: list[Field | None] = []
    for name in names:
        span = best.locate(name)
        text = name[span] if span else ""
        listed = best.spellings.get(loose(text))
        is_person = listed or (text and (_has_digit(text) or not is_numbered))
        fields.append(Field("participant", listed or text, span) if is_person else None)
    return fields


def _same_people(one: _Candidate, other: _Candidate) -> bool:
    pairs = {(loose(a), loose(b)) for a, b in zip(one.ids, other.ids, strict=True) if a and b}
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def _locators(names: Sequence[Name], evidence: Evidence) -> Iterator[Locator]:
    depths = {len(name.words) for name in names}
    from_the_end = range(-max(depths), -1) if len(depths) > 1 else ()
    for part in [*range(max(depths) - 1), *from_the_end, -1]:
        present = [name for name in names if -len(name.words) <= part < len(name.words)]
        for unit in ("words", "tokens"):
            sizes = {len(getattr(name, unit)[part]) for name in present}
            size = min(max(sizes), 8)
            ranges = [(a, b) for a in range(size) for b in range(a, min(size, a + 4))]
            if unit == "words":
                ranges += [(0, -1), (1, -1), (0, -2), (0, -3)]
                ranges += [(-b - 1, -a - 1) for a, b in ranges if b >= 0 and len(sizes) > 1]
            yield from (partial(_stretch, part, unit, *ends) for ends in ranges)
    yield partial(_search, r"(?:^|/)([^/\d]*\d+)[^/]*$")  # the file's name up to its first number
    labelled = partial(_search, rf"(?<![^\W_])({_LABELLED_ID})")
    yield labelled
    yield partial(_search, r"(?<![^\W_])([^\W\d_]{1,4}\d{2,})")  # the first code, at any depth
    for ids in evidence.ids + evidence.file_ids:
        if not any(map(str.isdigit, ids)):  # a bare number would be found in takes and dates
            yield partial(_look_up, ids, labelled)


def _stretch(part: int, unit: str, first: int, last: int, name: Name) -> Span | None:
    if part >= len(name.words) - 1 or part < -len(name.words):
        return None
    spans: list[Span] = getattr(name, unit)[part]
    if max(first, last) >= len(spans) or min(first, last) < -len(spans):
        return None
    start, end = spans[first][0], spans[last][1]
    return (start, end) if start < end else None


def _search(shape: str, name: Name) -> Span | None:
    """The shape's first match, unless that ends within a date or a hash."""
    found = re.search(shape, name.text, re.IGNORECASE)
    ends = {end for tokens in name.tokens for _, end in tokens}
    return found.span(1) if found and found.end(1) in ends else None


def _look_up(ids: dict[str, str], otherwise: Locator, name: Name) -> Span | None:
    """The longest listed ID anywhere in the path, for folders that follow no one layout."""
    spans = [
        (start, end)
        for tokens in name.tokens
        for at, (start, _) in enumerate(tokens)
        for _, end in tokens[at : at + 6]
        if loose(name[start, end]) in ids
    ]
    return max(spans, key=lambda span: span[1] - span[0], default=None) or otherwise(name)


def _judge(
    locate: Locator, names: Sequence[Name], spans: Sequence[Span | None], evidence: Evidence
) -> _Candidate:
    found = [(name, span) for name, span in zip(names, spans, strict=True) if span]
    examples = list({loose(name[span]): (name, span) for name, span in found}.values())
    ids = [name[span] for name, span in examples]
    looks, counts = _for_looks(ids), _for_counts(ids)
    # A list of files is a list of people only if its entries do not look like recordings.
    may_be_files = evidence.file_ids if looks >= -1 and not _crossing(ids) else []
    confirmed, spellings = max(
        ((_confirmation(ids, listed), listed) for listed in evidence.ids + may_be_files),
        key=lambda pair: pair[0],
        default=(0.0, {}),
    )
    sizes = Counter(loose(name[span]) for name, span in found).values()
    points = 7 * confirmed + 6 * (len(found) / len(names) - 1) + looks + counts
    points += _for_place(examples[:200], found) - 1.5 * (max(sizes) >= 4 * median(sizes))
    every = [span and name[span] for name, span in zip(names, spans, strict=True)]
    return _Candidate(locate, every, points, confirmed, spellings if confirmed > 0.3 else {})


def _confirmation(ids: list[str], listed: dict[str, str]) -> float:
    matched = [text for text in ids if loose(text) in listed]
    if not matched:
        return 0.0
    people_listed = len(set(listed.values()))
    of_sheet = min(1.0, len(matched) / people_listed)
    # Takes 1 to 3 are among participants 1 to 40 by chance, so small numbers must cover the sheet.
    is_chance = all(re.fullmatch(r"\d\d?", text) for text in matched)
    exact = _share(matched, lambda text: canonical_id(text) == canonical_id(listed[loose(text)]))
    return float(len(matched) / len(ids) * of_sheet ** (0.7 if is_chance else 0.1)) * (
        0.75 + 0.25 * exact
    )


def _for_looks(ids: list[str]) -> float:
    split = [re.findall(r"[^\W_]+", text.casefold()) for text in ids[:200]]
    constant = set(split[0]).intersection(*split) if len(ids) > 1 else set()
    padding = sum(not is_like(words.PERSON, word) for word in constant)
    is_few = len(ids) <= 8

    def is_something_else(text: str, own: list[str]) -> bool:
        if is_like(CODE, text):
            return False
        whole = rf"{words.SITE}|{words.SEX}|{words.SPLIT}|(?:{words.VISIT}|{words.TAKE})[-_ ]\d+"
        if is_like(whole, text) or re.search(DATE, text, re.IGNORECASE):
            return True
        if not _has_digit(text) and words.names_a_cohort(text):
            return True
        return any(
            _names_no_person(w, is_few or at > 0) for at, w in enumerate(own) if w not in constant
        )

    others = fmean(map(is_something_else, ids[:200], split))
    return fmean(map(_looks, ids[:200])) - 0.3 * padding - 4.5 * others * (others > 0.3)


@lru_cache(maxsize=100_000)
def _looks(text: str) -> float:
    shapes = {
        r"s\d": 0.5,
        _LABELLED_ID: 2.0,
        rf"[^\W\d_]+[-_ ]?\d{{2,}}|{CODE}": 1.2,
        r"0\d+|\d{3,}|\d+[-_]\d{3,}": 1.0,
        r"[^\W\d_]+[-_ ]?\d|\D{2,}": 0.5,
    }
    return next((points for shape, points in shapes.items() if is_like(shape, text)), 0.0)


@lru_cache(maxsize=100_000)
def _names_no_person(word: str, may_be_short: bool) -> bool:
    """V1 and A2 are a visit and a vowel's take among a few values, but people among many."""
    if re.fullmatch(r"[^\W\d]\d+", word) and not (may_be_short and len(word) == 2):
        return False
    if re.fullmatch(r"[^\W\d]{2}\d{2,}", word) and not is_like(_NOT_A_PERSON, word):
        return False  # initials and a number
    return is_like(rf"{_NOT_A_PERSON}|(?!s\d)(?:{words.SESSION})", word) or words.names_a_task(word)


def _for_counts(ids: list[str]) -> float:
    """More people are likelier than few, unless they are dates or two things crossed."""
    if len(ids) == 1:
        return -1.5
    are_dates = len(ids) > 3 and bool(compact_dates(ids))
    return 0.5 * math.log2(min(len(ids), 32)) - ("0" in ids) - 3 * are_dates - _crossing(ids)


def _crossing(ids: list[str]) -> float:
    """The points lost by values such as P01_x, P01_y, P02_x and P02_y."""
    heads = {loose(re.sub(r"^(\D*\d+|[^\W_]+).*", r"\1", text)) for text in ids}
    if len(heads) < 0.75 * len(ids) and not is_like(CODE, ids[0]):
        is_site_and_number = len(heads) <= 6 and all(is_like(r"\d+[-_]\d{3,}", t) for t in ids)
        return 0.5 if is_site_and_number else 3
    pairs = [m.groups() for text in ids if (m := re.fullmatch(r"(\D+)[-_ ](\D*\d+)", text))]
    labels, numbers = {label for label, _ in pairs}, {number for _, number in pairs}
    is_crossed = len(labels) > 1 and len(pairs) >= 0.85 * len(labels) * len(numbers)
    return 2 * (is_crossed and not all(map(words.names_a_cohort, labels)))


def _for_place(examples: Found, found: Found) -> float:
    points = fmean(_place(name, span) for name, span in examples)
    # Values that each stay within a folder that could be a person's are that person's utterances.
    pairs = {(loose(name[span]), _folder_above(name, span)) for name, span in found}
    folders = {folder for _, folder in pairs}
    least_looks = 1 if len(folders) < 5 else 0.5
    is_nested = (
        1 < len(folders) <= len(pairs) / 2
        and min(map(_looks, folders)) >= least_looks
        and _share((name[span] for name, span in examples), lambda text: _looks(text) < 2) > 0.5
    )
    return points - 1.5 * is_nested


def _folder_above(name: Name, span: Span) -> str:
    return name.text[: span[0]].rpartition("/")[0].rpartition("/")[2]


def _place(name: Name, span: Span) -> float:
    text, before, after = name[span], name.text[: span[0]], name.text[span[1] :]
    points = 0.0
    if before[-1:].isalnum():
        points -= 1
    if after[:1].isalnum():
        points -= 0.3 if text[-1].isdigit() else 2
    if before[-1:] in ("", "/") and after[:1] == "/":
        points += 1
    label = re.search(r"([^\W\d_]+)[-_ (]*$", before)
    if text.isdigit() and label and is_like(_NOT_A_PERSON, label[1]):
        points -= 1.5 if is_like(words.RECORDER, label[1]) else 4
    elif is_like(r"0?\d|[1-9]\d", text) and before[-1:] not in ("", "/") and not after.strip(")"):
        points -= 1.5  # where takes are numbered
    if is_like(rf"(?:{words.RECORDER})[-_ ]+\d+", text.rpartition("New ")[2]):
        points -= 2
    # A folder and the files in it often both have the speaker's number.
    own, mark = name.part_at(span[0]), re.sub(r"^\D+(?=\d+$)", "", text).casefold()
    elsewhere = (s for part, spans in enumerate(name.tokens) if part != own for s in spans)
    return points + (
        is_like(r"\d{2,}", mark) and any(name[s].casefold() == mark for s in elsewhere)
    )


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _share(texts: Iterable[str], test: Callable[[str], bool]) -> float:
    return fmean(map(test, texts))
