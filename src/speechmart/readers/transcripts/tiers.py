"""TextGrids and ELAN files, and which of their tiers holds the participant's words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from speechmart.problems import InputError
from speechmart.readers.base import Options
from speechmart.readers.textgrid import is_silence, read_tiers
from speechmart.readers.transcripts.speakers import (
    choose_speaker,
    fold,
    is_examiner,
    is_participant,
    participant_only,
)
from speechmart.readers.transcripts.transcript import Document, Passage

_WORDS = re.compile(
    r"\b(?:words?|utterances?|sentences?|phrases?|transcript(?:ion)?s?|text|tx|ort|ortho\w*|speech"
    r"|default)\b"
)
_NOT_WORDS = re.compile(
    r"\b(?:phon\w*|segments?|syll\w*|silences?|pauses?|notes?|comments?|ipa|kan|mau|vowels?"
    r"|translations?|gloss\w*|gestures?|gaze|ref|morph\w*)\b"
)
_DEEPEST_TIER = 20
_ADVICE = "set `tier` under [[transcripts]] to the name or number of the tier of words"


@dataclass(frozen=True)
class Tier:
    name: str = field(repr=False)
    passages: Sequence[Passage]
    speaker: str = field(default="", repr=False)  # where the format says so apart from the name
    parent: str | None = field(default=None, repr=False)  # the tier that this one annotates


def read_textgrid(text: str, options: Options) -> Document:
    tiers = [
        Tier(name, [Passage(label, (a, b)) for a, b, label in intervals if _is_speech(label)])
        for name, intervals in read_tiers(text.encode()).items()
    ]
    return participants_tier(tiers, options)


def _is_speech(label: str) -> bool:
    is_punctuation = label in (".", "?", "!", ",")
    return is_punctuation or not (is_silence(label) or label.lower() == "sounding")


def read_elan(text: str, options: Options) -> Document:
    from rustling.elan import ELAN

    damaged = InputError("not an ELAN file, or cut short; save it again in ELAN", "bad_elan")
    if not text.rstrip().endswith("</ANNOTATION_DOCUMENT>") or _has_endless_references(text):
        raise damaged
    try:
        [found] = ELAN.from_strs([text], parallel=False).tiers()
    except ValueError:
        raise damaged from None
    tiers = []
    for tier in found.values():
        passages = [
            Passage(each.value)
            if each.start_time is None or each.end_time is None
            else Passage(each.value, (each.start_time / 1000, each.end_time / 1000))
            for each in tier.annotations
            if _is_speech(each.value)
        ]
        if all(passage.span for passage in passages):
            passages.sort(key=lambda passage: passage.span or ())
        tiers.append(Tier(tier.id, passages, tier.participant, tier.parent_id))
    return participants_tier(tiers, options)


def _has_endless_references(text: str) -> bool:
    """Whether annotations refer to each other in a circle, which rustling would follow for ever."""
    links = [
        dict(re.findall(r"""\bANNOTATION_(ID|REF)\s*+=\s*+["']([^"']*+)""", tag))
        for tag in re.findall(r"<REF_ANNOTATION\b[^<]*+", text)
    ]
    for _ in range(_DEEPEST_TIER):
        referring = {link.get("ID") for link in links}
        links = [link for link in links if link.get("REF") in referring]
    return bool(links)


def participants_tier(tiers: Sequence[Tier], options: Options) -> Document:
    if not tiers:
        raise InputError("it has no tier of intervals, so no words", "no_word_tier")
    speaker = options.get("speaker")
    tier = _named(tiers, options["tier"]) if options.get("tier") else _likeliest(tiers, speaker)
    return participant_only(tier.passages, speaker)


def names_a_kind(name: str) -> bool:
    """Whether a tier's name says what it holds, and so is more than a speaker's label."""
    return bool(_WORDS.search(fold(name)) or _NOT_WORDS.search(fold(name)))


def _named(tiers: Sequence[Tier], wanted: str) -> Tier:
    by_name = {str(number): tier for number, tier in enumerate(tiers, 1)}
    by_name |= {form(tier.name): tier for form in (fold, str.casefold) for tier in tiers}
    if not (tier := by_name.get(wanted.casefold()) or by_name.get(fold(wanted))):
        message = f"none of its {len(tiers)} interval tiers is the one that `tier` gives"
        raise InputError(message, "no_word_tier")
    return tier


def _likeliest(tiers: Sequence[Tier], speaker: str | None) -> Tier:
    if not any(tier.passages for tier in tiers):
        return tiers[0]
    by_speaker: dict[str, list[Tier]] = {}
    for tier in tiers:
        name = fold(tier.name)
        if not _NOT_WORDS.search(name) and (tier.parent is None or _WORDS.search(name)):
            by_speaker.setdefault(_owner(tier, speaker), []).append(tier)
    used = {owner for owner, own in by_speaker.items() if any(tier.passages for tier in own)}
    if not used:
        raise InputError(f"its tiers hold phones or notes, not words; {_ADVICE}", "no_word_tier")
    if speaker and fold(speaker) in by_speaker:
        owner = fold(speaker)
    else:
        # A tier named only for its kind is taken for the participant's, unless another is.
        roles = {owner: owner for owner in by_speaker if owner in used or is_participant(owner)}
        if "" in used and not any(map(is_participant, roles)):
            roles[""] = "participant"
        try:
            owner = choose_speaker(roles, None if "" in used else speaker)
        except InputError as error:
            message = "no tier or speaker, or more than one, is plainly the participant's"
            advice = "set `speaker` or `tier` under [[transcripts]]"
            raise InputError(f"{message}; {advice}", error.code) from None
    return _fullest(by_speaker[owner])


def _owner(tier: Tier, speaker: str | None) -> str:
    """Whose tier it is. Its name may give a kind, a speaker or both, as "PAR - words" does."""
    names = [_WORDS.sub("", fold(name or "")).strip() for name in (tier.name, tier.parent)]
    labels = [label for label in (fold(tier.speaker), *names) if label]
    asked = [label for label in labels if speaker and label == fold(speaker)]
    roles = [label for label in labels if is_participant(label) or is_examiner(label)]
    return next(iter(asked + roles + labels), "")


def _fullest(tiers: Sequence[Tier]) -> Tier:
    """Prefers sentences, which have the punctuation, unless that tier holds only names for them."""
    sizes = [sum(len(passage.text.split()) for passage in tier.passages) for tier in tiers]
    most = max(sizes)
    full = [at for at, size in enumerate(sizes) if 2 * size >= most]
    return tiers[max(full, key=lambda at: ("word" not in tiers[at].name.casefold(), sizes[at]))]
