"""Measures of sentences and connected speech."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.features.clinical.analysis import NO_SPEECH, Analysis
from speechmart.features.clinical.cepstrum import cpps
from speechmart.features.clinical.contours import (
    ALTERNATION_DB,
    SHORTEST_VOICING_S,
    SYLLABLE_RANGE_DB,
    Contours,
    Floats,
    Mask,
    Named,
    Runs,
    find_phrases,
    hertz,
    inside,
    pitch_level_and_spread,
    ramp,
    runs,
    weighted_sd,
    within_fences,
)
from speechmart.features.clinical.syllables import find_nuclei
from speechmart.features.smile_set import UNVOICED

SMOOTHING_S, DIP_DB = 0.08, 2
HALVED_ST = 9  # below the usual pitch


def find_syllables(contours: Contours, phrases: Runs) -> NDArray[np.intp]:
    level = contours.smooth_db(contours.vowel_power, SMOOTHING_S)
    return find_nuclei(contours, level, phrases, DIP_DB)


def _without_doubling(contours: Contours, is_voiced: Mask) -> Floats:
    """The pitch, with the stretches restored in which alternating cycles have halved it."""
    semitones = contours.semitones.copy()
    if is_voiced.any():
        usual = np.percentile(semitones[is_voiced], 70)
        for start, end in runs(semitones < usual - HALVED_ST):
            if np.median(contours.alternation_db[start:end]) > ALTERNATION_DB:
                semitones[start:end] += 12
    return semitones


def measure(
    sound: Any, contours: Contours, words: int | None, syllables_s: Floats | None = None
) -> Analysis:
    """`syllables_s` are the times of an aligned prompt's syllables; else peaks are counted."""
    phrases = find_phrases(contours)
    if not phrases.size:
        return Analysis(reason=NO_SPEECH)
    spans_s, rate = contours.seconds(phrases), sound.sampling_frequency
    speaking_s = spans_s[-1, 1] - spans_s[0, 0]
    pauses_s = spans_s[1:, 0] - spans_s[:-1, 1]
    articulation_s = speaking_s - pauses_s.sum()
    pieces = [sound.values[0, start:end] for start, end in np.round(spans_s * rate).astype(int)]
    is_speech = inside(phrases, contours.power.size)
    is_voiced = is_speech & contours.is_voiced
    semitones = _without_doubling(contours, is_voiced)
    pitch_hz = np.where(is_speech, hertz(semitones), np.nan)
    if syllables_s is None:
        syllables_s = contours.seconds(find_syllables(contours, phrases))
    named: Named = {
        "speaking_time_s": speaking_s,
        "articulation_time_s": articulation_s,
        "words_per_minute": 60 * words / speaking_s if words else "no prompt text or transcript",
        "pause_count": pauses_s.size,
        "pauses_per_minute": 60 * pauses_s.size / speaking_s,
        "pause_time_pct": 100 * pauses_s.sum() / speaking_s,
        "pause_mean_s": pauses_s.mean() if pauses_s.size else "no pauses",
        "pause_sd_s": pauses_s.std(ddof=1) if pauses_s.size > 1 else "fewer than two pauses",
        "phrase_mean_s": articulation_s / len(phrases),
        "cpps_db": cpps(np.concatenate(pieces), rate, pitch_hz),
    }
    if syllables := syllables_s.size:
        named["syllable_count"] = syllables
        named["speech_rate_per_s"] = syllables / speaking_s
        named["articulation_rate_per_s"] = syllables / articulation_s
    level = contours.smooth_db(contours.power, SMOOTHING_S)
    audible = ramp(level - np.percentile(level[is_speech], 95), -SYLLABLE_RANGE_DB, -15)
    named["intensity_sd_db"] = weighted_sd(level[is_speech], audible[is_speech])
    reason = UNVOICED
    if is_voiced.sum() >= contours.frames(SHORTEST_VOICING_S):
        semitones, reason = semitones[is_voiced], "no syllables found"
        confidence = (audible * ramp(contours.periodicity, 0.45, 0.85))[is_voiced]
        named |= pitch_level_and_spread(semitones, confidence * within_fences(semitones))
    times_s = contours.seconds(np.arange(pitch_hz.size))
    return Analysis(named, reason, times_s, pitch_hz, spans_s, syllables_s)
