"""A transcript as every format gives it, and as the features take it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from speechmart.problems import InputError, Problem
from speechmart.readers.base import Options, Reading, Span
from speechmart.readers.transcripts.words import is_filler, sentences, spoken_words, tidy, words_of

MAX_WORDS = 20_000  # over two hours of speech
MAX_CHARACTERS = 500_000  # of all speakers, with codes
MAX_WORD_CHARACTERS = 500
# Speech has longer "sentences" than these only where the full stops were left out.
MAX_MEAN_UTTERANCE_WORDS, MAX_UTTERANCE_WORDS = 60, 150
MAX_SHARE_CUT = 0.2  # of a cue that may lie across a phrase's edge


@dataclass(frozen=True)
class Passage:
    """A line, cue or interval."""

    text: str = field(repr=False)  # no repr, so that no traceback or log shows a word
    span: Span | None = None
    speaker: str | None = field(default=None, repr=False)
    language: str | None = None


@dataclass(frozen=True)
class Document:
    """The participant's part of a file."""

    passages: Sequence[Passage]
    language: str | None = None
    has_utterance_lines: bool = False
    doubtful_words: int = 0  # left out, though not plainly the examiner's


@dataclass(frozen=True)
class Transcript:
    utterances: tuple[str, ...] = field(repr=False)  # tidied, and without fillers
    fillers: tuple[str, ...] = field(repr=False)
    word_count: int  # all words but fillers, in any language; a contraction is one word
    is_punctuated: bool
    other_language: str | None = None  # the declared language, unless it is English


def seconds(time: str) -> float:
    """Reads a time such as 01:02:03,5 or 62.5."""
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60.0**place for place, part in enumerate(parts))


def check_length(texts: Iterable[str]) -> None:
    """Comes before the slower work of counting the participant's words."""
    text = "\n".join(texts)
    if len(text) > MAX_CHARACTERS:
        message = f"{len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it"
        raise InputError(message, "too_long")
    if max(map(len, re.findall(r"[!-ɏ]+", text)), default=0) > MAX_WORD_CHARACTERS:  # in Latin
        raise InputError(f"not speech: it has a word of over {MAX_WORD_CHARACTERS} characters")


def select(document: Document, span: Span | None, options: Options) -> Reading[Transcript]:
    passages = document.passages if span is None else _within(document.passages, span)
    declared = _unless_english(options.get("language") or document.language)
    by_language: dict[str | None, list[str]] = {}
    for passage in passages:
        language = _unless_english(passage.language) if passage.language else declared
        by_language.setdefault(language, []).append(passage.text)
    for key, texts in by_language.items():  # a note may run from one line or cue into the next
        lines = texts if document.has_utterance_lines else [" ".join(texts)]
        by_language[key] = list(map(spoken_words, lines))
    counts = Counter({key: _count(" ".join(texts)) for key, texts in by_language.items()})
    if counts.total() > MAX_WORDS:
        message = f"{counts.total():,} words, and the limit is {MAX_WORDS:,}; split the transcript"
        raise InputError(message, "too_long")

    language = max(counts, key=lambda key: counts[key], default=declared)
    texts = by_language.get(language, [])
    whole = " ".join(texts)
    pieces = texts if document.has_utterance_lines else sentences(whole)
    utterances = tuple(filter(None, map(tidy, pieces)))
    lengths = [len(words_of(utterance)) for utterance in utterances]
    transcript = Transcript(
        utterances,
        tuple(word.lower() for word in words_of(whole) if is_filler(word)),
        counts.total(),
        (document.has_utterance_lines or len(lengths) > 1 or any(mark in whole for mark in ".?!"))
        and sum(lengths) <= MAX_MEAN_UTTERANCE_WORDS * len(lengths)
        and max(lengths, default=0) <= MAX_UTTERANCE_WORDS,
        language,
    )
    problems = []
    if left_out := counts.total() - counts[language]:
        message = f"{left_out} words in utterances marked as another language were not analysed"
        problems.append(Problem("warning", "mixed_languages", message))
    if document.doubtful_words:
        message = (
            f"{document.doubtful_words} words were left out that are labelled as neither the "
            "participant's nor the examiner's; check the labels"
        )
        problems.append(Problem("warning", "unknown_speaker", message))
    return Reading(transcript, {"word_count": transcript.word_count}, problems)


def _count(text: str) -> int:
    return sum(not is_filler(word) for word in words_of(text))


def _unless_english(language: str | None) -> str | None:
    code = (language or "").strip().lower().replace("_", "-").partition("-")[0]
    if code in ("", "en", "eng", "english"):
        return None
    return code if code.isalpha() and len(code) <= 3 else "other"


def _within(passages: Sequence[Passage], span: Span) -> list[Passage]:
    """The passages of one phrase. A single word goes where its middle is."""
    inside = []
    for passage in passages:
        word_count = len(words_of(spoken_words(passage.text)))
        if not word_count:
            continue
        if passage.span is None:
            raise InputError(
                "the recording is cut into phrases, but the transcript lacks times for its words; "
                "use a TextGrid, subtitles, Whisper JSON or CHAT with a time on every line",
                "transcript_untimed",
            )
        start, end = passage.span
        overlap = min(end, span[1]) - max(start, span[0])
        share = overlap / (end - start) if end > start else 0
        holds_phrase = overlap > (span[1] - span[0]) / 2
        if word_count > 1 and share < 1 - MAX_SHARE_CUT and (share > MAX_SHARE_CUT or holds_phrase):
            raise InputError(
                f"the words at {start:g}-{end:g} s cross an edge of the phrase at "
                f"{span[0]:g}-{span[1]:g} s; give times for each phrase or word",
                "transcript_untimed",
            )
        if span[0] <= (start + end) / 2 < span[1]:
            inside.append(passage)
    return inside
