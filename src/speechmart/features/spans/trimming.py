"""Cuts off speech before and after the prompt, such as the examiner's."""

from collections.abc import Sequence
from itertools import pairwise

from speechmart.features.aligned.alignment import SHORTEST_TURN_S, Alignment, align
from speechmart.readers.base import Span

MARGIN_S = 0.2  # kept on either side of the reading, unless other speech is nearer
LONGEST_WORD_S = 1.2  # at the usual pace
JOINED_S = 0.15  # a short sound this near a word is part of it


def reading_span(alignment: Alignment) -> Span:
    """From the first word to the last, with whatever was said in place of words at either end."""
    first, last = alignment.words[0], alignment.words[-1]
    word_s = LONGEST_WORD_S * alignment.evidence.stretch
    missing = len(alignment.prompt.words) - 1 - last.number
    backwards = [(-end, -start) for start, end in reversed(alignment.other_speech)]
    return (
        -_run_on(-first.start_s, backwards, first.number * word_s),
        _run_on(last.end_s, alignment.other_speech, missing * word_s),
    )


def _run_on(end_s: float, other_speech: Sequence[Span], spare_s: float) -> float:
    """Extends `end_s` over the speech that follows, for up to `spare_s`."""
    limit_s = end_s + spare_s
    for start, end in other_speech:
        is_joined = start - end_s < JOINED_S and end - end_s < SHORTEST_TURN_S
        if start >= end_s and (end <= limit_s or is_joined):
            end_s = end
    return end_s


def widen(span: Span, margin_s: float, others: Sequence[Span], duration_s: float) -> Span:
    """The span with a margin, which stops halfway to any of `others`."""
    start_s, end_s = span
    before = [(end + start_s) / 2 for start, end in others if start < start_s and end < end_s]
    after = [(start + end_s) / 2 for start, end in others if start > start_s and end > end_s]
    return (
        round(max(0, start_s - margin_s, *before), 3),
        round(min(duration_s, end_s + margin_s, *after), 3),
    )


def trim(alignment: Alignment) -> Span | None:
    """The part to keep; None if there is nothing to cut, or if the prompt was not recognised.

    Where the prompt is read twice the second reading is kept, since an examiner models a sentence
    before the participant repeats it, and a participant's second try corrects the first.
    """
    if alignment.is_wrong_text:
        return None
    spectra = alignment.spectra
    for word, following in pairwise(alignment.words):
        if following.number == 0 and word.number >= 0.75 * (len(alignment.prompt.words) - 1):
            between_s = (word.end_s + following.start_s) / 2
            if second := _reading_after(alignment, between_s):
                return second
    reading = start_s, end_s = reading_span(alignment)
    before = [span for span in alignment.other_speech if span[1] <= start_s]
    after = [span for span in alignment.other_speech if span[0] >= end_s]
    first_s, last_s = widen(reading, MARGIN_S, before + after, spectra.duration_s)
    if not alignment.is_turn(after):
        last_s = spectra.duration_s
    elif second := _reading_after(alignment, last_s):
        return second
    if not alignment.is_turn(before):
        first_s = 0
    return (first_s, last_s) if (first_s, last_s) != (0, spectra.duration_s) else None


def _reading_after(first: Alignment, start_s: float) -> Span | None:
    rest = first.spectra.between(start_s, first.spectra.duration_s)
    again = align(rest, first.prompt)
    if not again.is_whole_reading:
        return None
    start, end = trim(again) or (0, rest.duration_s)
    start = max(start, reading_span(again)[0] - MARGIN_S)
    return round(start_s + start, 3), round(start_s + end, 3)
