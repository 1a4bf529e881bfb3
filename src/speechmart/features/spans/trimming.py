"""Cuts off speech before and after the prompt, such as the examiner's."""

from collections.abc import Sequence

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
    before the participant repeats it, and a participant's second try corrects the first. Three
    readings or more are a task of repetition, and all are kept.
    """
    if alignment.is_wrong_text:
        return None
    span = _without_turns(alignment)
    if following := _next_reading(alignment):
        offset_s, second = following
        if _next_reading(second):
            span = span[0], alignment.spectra.duration_s
        else:
            start_s, end_s = _without_turns(second)
            start_s = max(start_s, reading_span(second)[0] - MARGIN_S)
            span = round(offset_s + start_s, 3), round(offset_s + end_s, 3)
    return None if span == (0, alignment.spectra.duration_s) else span


def _without_turns(alignment: Alignment) -> Span:
    reading, duration_s = reading_span(alignment), alignment.spectra.duration_s
    before = [span for span in alignment.other_speech if span[1] <= reading[0]]
    after = [span for span in alignment.other_speech if span[0] >= reading[1]]
    start_s, end_s = widen(reading, MARGIN_S, before + after, duration_s)
    return (
        start_s if alignment.is_turn(before) else 0,
        end_s if alignment.is_turn(after) else duration_s,
    )


def _next_reading(alignment: Alignment) -> tuple[float, Alignment] | None:
    """What follows the first reading, if it is the prompt again: its start, and its alignment."""
    first, *later = alignment.readings
    spectra = alignment.spectra
    start_s = (first[-1].end_s + later[0][0].start_s) / 2 if later else _without_turns(alignment)[1]
    if start_s == spectra.duration_s:
        return None
    again = align(spectra.between(start_s, spectra.duration_s), alignment.prompt)
    return (start_s, again) if again.is_whole_reading else None
