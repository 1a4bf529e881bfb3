"""Precision, timing, rhythm and pauses, from the times of the words and phones."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from speechmart.features.aligned.alignment import Alignment
from speechmart.features.aligned.cepstra import STEP_S
from speechmart.features.aligned.model import VOWELS, acoustic_model

Named = dict[str, float | str]  # each measure's value, or the reason why it has none

PAUSE_S = 0.2  # as in the clinical set; shorter silences are stop closures
TYPICAL_PAUSE_S = 0.3  # at punctuation
MISREAD_FIT = -6.0  # what a phone scores on speech of another text


def measure(alignment: Alignment) -> Named:
    named = _precision(alignment) | {
        "words_said_pct": 100 * alignment.share_said,
        "repeated_word_count": len(alignment.words) - alignment.word_count,
        "timing_alignment_pct": _timing_alignment_pct(alignment),
    }
    return named | _lengths(alignment) | _pauses(alignment) if alignment.words else named


def _mean(values: Iterable[float], otherwise: str) -> float | str:
    listed = list(values)
    return float(np.mean(listed)) if listed else otherwise


def _typical_s(phones: Iterable[str]) -> float:
    return STEP_S * sum(map(acoustic_model().typical_frames, phones))


def _precision(alignment: Alignment) -> Named:
    """Speech that is too unclear to be aligned counts, or the worst would be left unscored. Words
    that were left unread do not."""
    misread = [MISREAD_FIT] * (len(alignment.misread_s) if alignment.words else 1)
    vowels = misread + [phone.fit for phone in alignment.phones if phone.label in VOWELS]
    consonants = misread + [phone.fit for phone in alignment.phones if phone.label not in VOWELS]
    return {
        "articulatory_precision": float(np.mean(vowels + consonants)),
        "vowel_precision": _mean(vowels, "no vowels"),
        "consonant_precision": _mean(consonants, "no consonants"),
    }


def _timing_alignment_pct(alignment: Alignment) -> float:
    """The time that this reading and a typical one share, word by word and pause by pause, as a
    share of the longer of the two."""
    prompt, words = alignment.prompt, alignment.words
    if not words:
        return 0
    typical, readings = [_typical_s(ways[0]) for ways in prompt.sounds], alignment.readings
    shared = sum(min(gap, TYPICAL_PAUSE_S) for gap in _gaps(alignment)[1])
    for reading in readings:
        lengths = {word.number: word.end_s - word.start_s for word in reading}
        shared += sum(min(length, typical[number]) for number, length in lengths.items())
    pauses = len(readings) * (sum(prompt.ends_phrase[:-1]) + 1) - 1
    typical_s = len(readings) * sum(typical) + TYPICAL_PAUSE_S * pauses
    return min(100 * shared / max(typical_s, words[-1].end_s - words[0].start_s), 100)


def _lengths(alignment: Alignment) -> Named:
    phones = alignment.phones
    vowels = [phone.end_s - phone.start_s for phone in phones if phone.label in VOWELS]
    consonants = [phone.end_s - phone.start_s for phone in phones if phone.label not in VOWELS]
    total_s = sum(vowels + consonants)
    contrasts = (200 * abs(one - other) / (one + other) for one, other in pairwise(vowels))
    return {
        "duration_ratio": total_s / _typical_s(phone.label for phone in phones),
        "vowel_mean_s": _mean(vowels, "no vowels"),
        "consonant_mean_s": _mean(consonants, "no consonants"),
        "vowel_time_pct": 100 * sum(vowels) / total_s,
        "vowel_npvi": _mean(contrasts, "fewer than two vowels"),
    }


def _gaps(alignment: Alignment) -> tuple[list[float], list[float]]:
    """The times between words inside the prompt's phrases, and between its phrases."""
    within: list[float] = []
    between: list[float] = []
    restarts = [reading[0] for reading in alignment.readings[1:]]
    for word, following in pairwise(alignment.words):
        ends_phrase = any(alignment.prompt.ends_phrase[word.number : following.number])
        gaps = between if ends_phrase or following in restarts else within
        gaps.append(following.start_s - word.end_s)
    return within, between


def _pauses(alignment: Alignment) -> Named:
    within, between = _gaps(alignment)
    pauses = [gap for gap in within if gap >= PAUSE_S]
    reading_s = alignment.words[-1].end_s - alignment.words[0].start_s
    return {
        "within_phrase_pause_count": len(pauses),
        "within_phrase_pause_pct": 100 * sum(pauses) / reading_s,
        "between_phrase_pause_mean_s": _mean(between, "only one phrase"),
    }
