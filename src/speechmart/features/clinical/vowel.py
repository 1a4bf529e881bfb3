"""Finds a sustained vowel in its recording, and the steady part of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.features.clinical.contours import (
    PAUSE_S,
    Contours,
    Floats,
    Runs,
    decibels,
    find_phrases,
    inside,
    runs,
)
from speechmart.features.clinical.dropouts import find_dropouts
from speechmart.readers.presence import Presence, find_voice

STEADY_RANGE_DB = 20
SHORTEST_EDGE_S, LONGEST_EDGE_S = 0.1, 0.5
SNAP_S = 0.1
CUT_WITHIN_S, CUT_DB = 0.025, 10  # a vowel this near its level so near the file's end was cut


@dataclass(frozen=True)
class Vowel:
    frames: Runs  # one run: the longest phonation, with its drop-outs
    dropouts: Runs
    steady: slice  # of the samples
    time_s: float | str  # the phonation time, or why it is unknown


def find_vowel(sound: Any, contours: Contours) -> Vowel | None:
    count, dropouts = contours.power.size, find_dropouts(sound, contours)
    is_muted = inside(dropouts, count)
    phrases = runs(inside(find_phrases(contours), count) | is_muted, contours.frames(PAUSE_S))
    if not phrases.size:
        # Its level alone cannot tell a toneless vowel with no margins from an empty room.
        if find_voice(sound.values[0], round(sound.sampling_frequency)) is not Presence.VOICE:
            return None
        phrases = np.array([[0, count]])
    start, end = phrases[np.diff(phrases).argmax()]
    heard = start + np.flatnonzero(~is_muted[start:end])
    if not heard.size:
        return None
    level = decibels(contours.power[heard])
    strong = np.flatnonzero(level > np.percentile(level, 90) - STEADY_RANGE_DB)
    frames = heard[strong[0] : strong[-1] + 1]
    onset, offset = _settling(contours, frames), _settling(contours, frames[::-1])
    hop = round(contours.step_s * sound.sampling_frequency)
    edges = hop * np.array([frames[onset], frames[-1 - offset] + 1])
    if min(onset, offset) >= contours.frames(SNAP_S):
        # Counted from the loudest sample, the edges do not depend on where the file begins.
        peak = hop * start + np.abs(sound.values[0, hop * start : hop * end]).argmax()
        grid = hop * contours.frames(SNAP_S)
        edges = peak + grid * np.round((edges - peak) / grid).astype(int)

    time_s: float | str = (end - start) * contours.step_s
    if _is_cut(contours, contours.power, start):
        time_s = "the recording starts in mid-vowel"
    elif _is_cut(contours, contours.power[::-1], count - end):
        time_s = "the recording ends in mid-vowel"
    within = dropouts[(dropouts[:, 0] >= start) & (dropouts[:, 1] <= end)]
    return Vowel(np.array([[start, end]]), within, slice(*edges), time_s)


def _is_cut(contours: Contours, power: Floats, margin: int) -> bool:
    """Whether the vowel is under way at the end of the recording from which `power` runs."""
    edge = contours.frames(CUT_WITHIN_S)
    nearby = np.median(power[: contours.frames(0.3)])
    return margin < edge and bool(power[:edge].max() > nearby * 10 ** (-CUT_DB / 10))


def _settling(contours: Contours, frames: NDArray[np.intp]) -> int:
    """How many of these frames pass before pitch and level reach those of the next second."""
    most = min(contours.frames(LONGEST_EDGE_S), frames.size // 5)
    later = frames[most : most + contours.frames(1)]
    power = contours.power[frames]
    # The second test finds an abrupt start exactly, whether or not the file begins with it.
    is_loud = (power > np.median(contours.power[later]) / 4) & (power > np.roll(power, -3) / 3.5)
    settled = int(is_loud.argmax()) + contours.frames(SHORTEST_EDGE_S)
    if settled < most and contours.is_voiced[later].mean() > 0.5:
        away = contours.semitones[frames[settled:]] - np.nanmedian(contours.semitones[later])
        settled += int((np.abs((away + 6) % 12 - 6) < 0.5).argmax())  # octave jumps aside
    return min(settled, most)
