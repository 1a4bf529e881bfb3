"""Who says each line, and which speaker is the participant.

Labels may be people's names, so no message repeats one.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile
from unicodedata import normalize

from speechmart.problems import InputError
from speechmart.readers.transcripts.transcript import Document, Passage, check_length
from speechmart.readers.transcripts.words import spoken_words, words_of

_PARTICIPANT = "participant|patient|subject|interviewee|respondent|client|child|par|chi|pt|p"
_EXAMINER = (
    "examiner|interviewer|investigator|experimenter|researcher|clinician|therapist|doctor|tester|"
    "assessor|moderator|inv|exa|exp|int|res|slp|e|i|q"
)
_ROLE = rf"(?i:{_PARTICIPANT}|{_EXAMINER}|speaker|spk)(?:[ _]?[A-Z]{{0,3}}\d+|[ _][A-Z?])?"
CAPITALS = "A-ZÀ-ÖØ-ÞĀ-ſΑ-ΩЀ-Я"
NAME = rf"[{CAPITALS}][\w.'’-]{{0,20}}(?:,? [{CAPITALS}\d][\w.'’-]{{0,20}}){{0,2}}"
UNLABELLED_TURN = "[SPEAKER_TURN]"  # whisper.cpp's mark; captions have >>
HEADER = re.compile(
    r"(?:(?:participant|subject|patient|speaker) ?(?:id|code|number|name)|id|name|date|time|task|"
    r"session|visit|title|file|duration|age|sex|language|transcriber|transcribed by) ?:.*"
    r"|(?:participant|subject|patient) ?: ?[\w-]*\d[\w-]*",
    re.IGNORECASE,
)


def is_participant(label: str) -> bool:
    return _has_role(label, _PARTICIPANT)


def is_examiner(label: str) -> bool:
    return _has_role(label, _EXAMINER)


def is_role(label: str) -> bool:
    return re.fullmatch(_ROLE, label) is not None


def _has_role(label: str, roles: str) -> bool:
    return re.fullmatch(rf"(?:{roles})(?: ?\d+| [a-z]{{1,3}}\d+)?", fold(label)) is not None


def _read_labels(passages: Sequence[Passage], speaker: str | None) -> list[Passage]:
    """Turns labels such as `Examiner:` into speakers. A label holds until the next."""
    check_length(passage.text for passage in passages)
    known = f"{_ROLE}|(?i:{re.escape(speaker)})" if speaker else _ROLE
    label = re.compile(
        rf"(?:- |>> ?|\*+|\d+[.)]? )?(?:[\[(](?P<bracketed>{known})[\])]:?"
        rf"|(?P<bare>Interviewer|Examiner|Investigator|Participant)(?: [-–—] |$)"
        rf"|(?:\[(?=[^:]*\]))?(?P<name>{known}|{NAME}|[^\W\d]{{2,20}})\]?"
        r"(?: [\[(][^()\[\]]*+[\])])?(?: \d\d?:[\d:.]{2,9}\b)?\** ?[:：](?!\d)\**)"
    )
    new_turn = rf"[\r\n]+|(?<=\D[.?!]) (?=(?:{known}):\s)| (?=\(speaker [\d?]\))"
    lines = [
        (passage, text, label.match(text))
        for passage in passages
        for line in re.split(new_turn, re.sub(r"[^\S\r\n]+", " ", passage.text))
        if (text := line.strip())
    ]
    lines = list(dropwhile(lambda line: HEADER.fullmatch(line[1]), lines))
    names = [
        match and (match["bracketed"] or match["bare"] or match["name"]) for _, _, match in lines
    ]
    uses = Counter(filter(None, names))
    # One "Look:" among unlabelled lines is speech, and so is one "look:" among labelled ones.
    sure = {name for name, count in uses.items() if count > 1 or re.fullmatch(known, name)}
    is_labelled = bool(sure) or (len(uses) > 1 and names[0] is not None)
    if sure:
        names = [name if name in sure or re.match(NAME, name or "") else None for name in names]
    labelled, current = [], None
    for (passage, text, match), name in zip(lines, names, strict=True):
        if match and name and is_labelled:
            current, text = "?" if name.endswith("?") else name, text[match.end() :]
        labelled.append(replace(passage, text=text, speaker=passage.speaker or current))
    return labelled


def participant_only(
    passages: Sequence[Passage], speaker: str | None, language: str | None = None
) -> Document:
    """Keeps everything if nobody is named, and otherwise the participant's passages."""
    passages = _read_labels(passages, speaker)
    labels = [fold(passage.speaker or "") for passage in passages]
    if not any(labels):
        texts = [passage.text for passage in passages]
        if any(UNLABELLED_TURN in text for text in texts) or any(
            text.startswith(">>") for text in texts[1:]
        ):
            message = "it marks where the speaker changes, but not who speaks; label the turns"
            raise InputError(message, "ambiguous_speaker")
        return Document(passages, language)
    chosen = choose_speaker({label: label for label in labels if label}, speaker)
    kept, doubtful = [], 0
    for passage, label in zip(passages, labels, strict=True):
        if label == chosen:
            kept.append(passage)
        elif not (label and speaker) and not is_examiner(label):  # perhaps a mistyped label
            doubtful += len(words_of(spoken_words(passage.text)))
    return Document(kept, language, doubtful_words=doubtful)


def fold(label: str) -> str:
    """The form in which labels are compared."""
    return " ".join(re.findall(r"[^\W_]+", normalize("NFKC", label).casefold()))


def choose_speaker(roles: dict[str, str], speaker: str | None) -> str:
    """The participant's label, given each speaker's folded label and role."""
    if speaker:
        # One tool writes the same speaker as "speaker 1" in its text and as "1" in its JSON.
        forms = (fold(speaker), f"speaker {fold(speaker)}", fold(speaker).removeprefix("speaker "))
        if not (found := [form for form in forms if form in roles]):
            message = f"none of its {len(roles)} speakers has the label that `speaker` gives"
            raise InputError(message, "no_participant")
        return found[0]
    candidates = [label for label, role in roles.items() if is_participant(role)] or [
        label for label, role in roles.items() if not is_examiner(role)
    ]
    if len(candidates) == 1:
        return candidates[0]
    advice = "set `speaker` under [[transcripts]] to the participant's label"
    if candidates:
        message = f"any of {len(candidates)} speakers could be the participant; {advice}"
        raise InputError(message, "ambiguous_speaker")
    raise InputError(f"only the examiner's lines are labelled; {advice}", "no_participant")
