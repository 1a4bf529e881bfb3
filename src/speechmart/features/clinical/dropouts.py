"""Finds where a device muted a held vowel, as a phone's noise suppression does.

When a speaker stops, the room is heard. In a drop-out either the voice goes on faintly at the same
pitch, or the room vanishes too; and the vowel then returns as it was.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechmart.features.clinical.contours import Contours, Floats, Runs, hertz, runs
from speechmart.readers.spectra import mean_spectrum, split_frames, steady_pitch

DEPTH_DB, LONGEST_S = 12, 4.0
HELD_S, FLANK_S = 0.15, 0.6  # the vowel on either side: at least, and at most looked at
SHORTEST_FAINT_S = 0.3  # a voice can dip for less by itself
SAME_PITCH_ST, SAME_LEVEL_DB = 2, 8
BELOW_ROOM_DB, SILENCED_DB = 10, 60
EDGE_DB, EDGE_S = 2, 0.05


def find_dropouts(sound: Any, contours: Contours) -> Runs:
    """The frames of each drop-out, with its fades."""
    level, held = contours.smooth_db(contours.power, 0.015), contours.frames(HELD_S)
    if level.size < 3 * held:
        return np.empty((0, 2), int)
    sustained = sliding_window_view(np.pad(level, held // 2, "edge"), held | 1).min(axis=1)
    either_side = np.minimum(
        np.maximum.accumulate(sustained), np.maximum.accumulate(sustained[::-1])[::-1]
    )
    is_vowel = either_side > sustained.max() - 25
    outside = level[~is_vowel]
    room_db = np.percentile(outside, 25) if outside.size >= contours.frames(0.1) else np.inf

    is_muted = np.zeros(level.size, bool)
    flank, edge = contours.frames(FLANK_S), contours.frames(EDGE_S)
    for start, end in runs(is_vowel & (level < either_side - DEPTH_DB), edge):
        before, after = slice(max(start - flank, 0), start), slice(end, end + flank)
        flanks_db = [np.percentile(level[each], 70) for each in (before, after)]
        pitches = [contours.semitones[each][contours.is_voiced[each]] for each in (before, after)]
        if end - start > contours.frames(LONGEST_S) or min(map(len, pitches)) < held:
            continue
        pitch, later_pitch = map(float, map(np.median, pitches))
        if abs(pitch - later_pitch) > SAME_PITCH_ST or np.ptp(flanks_db) > SAME_LEVEL_DB:
            continue
        first = start - np.argmax(level[before][::-1] > flanks_db[0] - EDGE_DB)
        last = end + np.argmax(level[after] > flanks_db[1] - EDGE_DB)
        floor_db = np.percentile(level[start:end], 25)
        if 20 < min(flanks_db) - room_db < SILENCED_DB + BELOW_ROOM_DB:
            is_silenced = floor_db < room_db - BELOW_ROOM_DB
        else:  # with no room to compare, only edges that no voice could make will do
            is_abrupt = max(start - first, last - end) <= edge
            is_silenced = is_abrupt and floor_db < min(flanks_db) - SILENCED_DB
        if is_silenced or _goes_on(sound, contours, level, slice(start, end), pitch):
            is_muted[max(first - edge, 0) : last + edge] = True
    return runs(is_muted)


def _goes_on(sound: Any, contours: Contours, level: Floats, dip: slice, semitones: float) -> bool:
    """Whether a dip holds the same pitch at an even level, unlike an echo, which dies away."""
    length = dip.stop - dip.start
    if length < contours.frames(SHORTEST_FAINT_S):
        return False
    middle = slice(dip.start + length // 4, dip.stop - length // 4)
    if np.ptp(np.percentile(level[middle], [10, 90])) > SAME_LEVEL_DB + 2:
        return False
    rate = sound.sampling_frequency
    hop = round(contours.step_s * rate)
    frames = split_frames(sound.values[0, hop * middle.start : hop * middle.stop], 14 * hop)
    found_hz, periodicity = steady_pitch(mean_spectrum(frames, np.ones(len(frames), bool)), rate)
    # The strongest harmonic may pass for the pitch.
    ratio = found_hz / float(hertz(semitones))
    return periodicity > 0.4 and abs(ratio / max(round(ratio), 1) - 1) < 0.06
