"""Measures of diadochokinesis: /pa/ or /pataka/, repeated as fast as possible."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from speechmart.features.clinical.analysis import NO_SPEECH, Analysis
from speechmart.features.clinical.contours import (
    Contours,
    Floats,
    Mask,
    Named,
    Runs,
    find_phrases,
    inside,
)
from speechmart.features.clinical.syllables import find_nuclei

SMOOTHING_S = 0.04
DIP_DB = (2, 5)  # weak closures make shallow dips, so the dip follows the range of levels
BREATH_S, BREATH_INTERVALS = 0.7, 3  # a gap longer than both is a breath, not a slow syllable
FEWEST_SYLLABLES = 4


def find_syllables(contours: Contours, phrases: Runs) -> tuple[Floats, Floats]:
    """When each syllable's vowel starts, in seconds, and its peak level."""
    level = contours.smooth_db(contours.vowel_power, SMOOTHING_S)
    if not phrases.size:
        return np.empty(0), np.empty(0)
    swing_db = np.ptp(np.percentile(level[inside(phrases, level.size)], [10, 90]))
    dip_db = float(np.clip(swing_db / 2, *DIP_DB))
    peaks = find_nuclei(contours, level, phrases, dip_db)
    if peaks.size >= FEWEST_SYLLABLES:
        peaks = peaks[~_is_burst(contours, level, peaks)]
    # A vowel's top is flat, so its rising edge keeps better time than its peak.
    onsets = []
    for previous, peak in zip([0, *peaks], peaks, strict=False):
        edge = level[peak] - dip_db
        below = previous + np.flatnonzero(level[previous:peak] <= edge)
        last = below[-1] if below.size else previous
        onsets.append(np.interp(edge, level[last : last + 2], [last, last + 1]))
    return np.array(onsets) * contours.step_s, level[peaks]


def _is_burst(contours: Contours, level: Floats, peaks: NDArray[np.intp]) -> Mask:
    """A loud release makes a peak of its own: just before a vowel, with far less energy."""
    dips = [start + level[start:end].argmin() for start, end in pairwise(peaks)]
    energy = np.add.reduceat(contours.vowel_power, [0, *dips])
    is_close = np.diff(peaks) < 0.5 * np.percentile(np.diff(peaks), 75)
    return np.append(is_close & (energy[:-1] < 0.2 * energy[1:]), False)


def measure(contours: Contours) -> Analysis:
    phrases = find_phrases(contours)
    onsets, levels = find_syllables(contours, phrases)
    if not onsets.size:
        return Analysis(reason=NO_SPEECH)
    named: Named = {"syllable_count": onsets.size}
    if onsets.size >= FEWEST_SYLLABLES:
        intervals = np.diff(onsets)
        intervals = intervals[intervals <= max(BREATH_S, BREATH_INTERVALS * np.median(intervals))]
        relative = 100 * intervals / intervals.mean()
        named["ddk_rate_per_s"] = 1 / intervals.mean()
        named["ddk_interval_cv_pct"] = relative.std(ddof=1)
        named["ddk_jitter_pct"] = np.abs(np.diff(relative)).mean()
        # The curvature of time against count, which the uneven beat of /pataka/ hardly disturbs.
        elapsed = np.append(0, relative.cumsum()) / relative.size
        named["ddk_slowing_pct"] = 2 * np.polyfit(np.linspace(0, 1, elapsed.size), elapsed, 2)[0]
        named["ddk_intensity_sd_db"] = levels.std(ddof=1)
    return Analysis(named, "too few syllables", speech_s=contours.seconds(phrases), nuclei_s=onsets)
