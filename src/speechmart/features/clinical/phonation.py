"""Measures of a sustained vowel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from speechmart.features.clinical import tremor
from speechmart.features.clinical.analysis import NO_SPEECH, Analysis
from speechmart.features.clinical.cepstrum import cpps
from speechmart.features.clinical.contours import (
    ALTERNATION_DB,
    SHORTEST_VOICING_S,
    Contours,
    Floats,
    Mask,
    Named,
    Runs,
    decibels,
    hertz,
    inside,
    pitch_level_and_spread,
    runs,
    within_fences,
)
from speechmart.features.clinical.formants import measure_formants
from speechmart.features.clinical.perturbation import measure_perturbation
from speechmart.features.clinical.vowel import find_vowel
from speechmart.features.pitch.tracking import RANGE_HZ, track_pitch
from speechmart.features.smile_set import TOO_SHORT, UNVOICED
from speechmart.settings.plain import PRAAT_RANGE_HZ

MARGIN_S = 0.02
LEAST_VOICED_SHARE = 0.25  # below it, the pitch found is mostly a resonance ringing
LEAP_ST = 4  # a harmonic taken for the pitch lands 5 or 7 semitones away; tremor stays within 3
BREAK_S, BREAK_PERIODICITY = 0.15, 0.8  # a leap this long and clear is the voice's own
WIDEST_BREAK_ST = 15
SLIP_ST, LONGEST_SLIP_S = 2, 0.25  # no voice moves so far between two frames, and so soon back
LEAST_TREMOR_PCT = {"frequency": 0.3, "amplitude": 2.0}
TOO_LITTLE_VOICING = "too little voicing"


def measure(
    sound: Any, contours: Contours, pitch_range_hz: Sequence[float], name: str | None
) -> Analysis:
    import parselmouth

    vowel = find_vowel(sound, contours)
    if vowel is None:
        return Analysis(reason=NO_SPEECH)
    # In an irregular voice, Praat's pitch and pulses depend on where its frames fall.
    # So the steady part is analysed alone, with a margin for the windows.
    rate, step_s = sound.sampling_frequency, contours.step_s
    floor_hz, ceiling_hz = pitch_range_hz
    if floor_hz == RANGE_HZ[0]:
        floor_hz = _window_floor_hz(contours.semitones[slice(*vowel.frames[0])])
    margin = contours.frames(max(MARGIN_S, 1.5 / floor_hz))
    extra = round(margin * step_s * rate)
    samples = np.pad(sound.values[0], extra)[vowel.steady.start : vowel.steady.stop + 2 * extra]
    part = parselmouth.Sound(samples, rate)
    pitch = track_pitch(part, floor_hz, ceiling_hz)
    steady = Contours.measure(part, pitch)

    offset_s, count = (vowel.steady.start - extra) / rate, steady.power.size
    muted = (vowel.dropouts - round(offset_s / step_s)).clip(0)
    is_used = inside(np.array([[margin, count - margin - 1]]), count) & ~inside(muted, count)
    named, reason, semitones = _measure_steady(part, pitch.praat, steady, is_used, name)
    return Analysis(
        named | {"phonation_time_s": vowel.time_s},
        reason,
        times_s=offset_s + np.arange(count) * step_s,
        pitch_hz=hertz(semitones),
        speech_s=contours.seconds(vowel.frames),
        dropouts_s=contours.seconds(vowel.dropouts),
        steady_s=offset_s + runs(is_used) * step_s,
    )


def _window_floor_hz(semitones: Floats) -> float:
    """The floor sets the length of the window, on which HNR depends.

    So it is Praat's usual one, unless the voice comes too near that.
    """
    if np.isnan(semitones).all():
        return PRAAT_RANGE_HZ[0]
    low_hz = hertz(np.nanpercentile(semitones, 30))
    return float(np.clip(np.floor(low_hz / 1.15), RANGE_HZ[0], PRAAT_RANGE_HZ[0]))


def _measure_steady(
    sound: Any, pitch: Any, contours: Contours, is_used: Mask, vowel: str | None
) -> tuple[Named, str, Floats]:
    """The measures that could be taken, the reason for any others, and the pitch that was used."""
    from parselmouth.praat import call

    step_s, rate, pieces = contours.step_s, sound.sampling_frequency, runs(is_used)
    no_pitch = np.full(is_used.size, np.nan)
    if is_used.sum() < 2:
        return {}, TOO_SHORT, no_pitch
    level, times = decibels(contours.power), np.arange(is_used.size) * step_s
    is_voiced = contours.is_voiced & is_used
    is_pitched = is_voiced.sum() >= max(
        LEAST_VOICED_SHARE * is_used.sum(), contours.frames(SHORTEST_VOICING_S)
    )
    semitones, is_held = _held_pitch(contours, is_voiced) if is_pitched else (no_pitch, is_voiced)
    edges = np.round(pieces * step_s * rate).astype(int)
    samples = np.concatenate([sound.values[0, start:end] for start, end in edges])
    named: Named = {
        "cpps_db": cpps(samples, rate, hertz(semitones)),
        "intensity_decay_db_per_s": -np.polyfit(times[is_used], level[is_used], 1)[0],
    }
    named |= _tremor("amplitude", level * np.log(10) / 20, pieces, step_s)
    if is_voiced.sum() < contours.frames(SHORTEST_VOICING_S):
        return named, UNVOICED, no_pitch

    periodicity = np.clip(contours.periodicity[is_voiced], 1e-6, 1 - 1e-6)
    named["hnr_db"] = decibels(periodicity / (1 - periodicity)).mean()
    if not is_pitched:
        return named, TOO_LITTLE_VOICING, no_pitch

    is_tracked, weights = np.isfinite(semitones), np.ones(semitones.size)
    weights[is_held] = within_fences(semitones[is_held])
    named |= pitch_level_and_spread(semitones[is_tracked], weights[is_tracked])
    if is_held.sum() >= contours.frames(SHORTEST_VOICING_S):
        named["pitch_period_entropy"] = _pitch_period_entropy(
            semitones[is_held], contours.frames(0.01)
        )
    is_unbroken = is_used & (is_held | ~is_tracked)
    if is_held.sum() >= 0.75 * is_unbroken.sum():
        filled = np.interp(times, times[is_held], semitones[is_held])
        named |= _tremor("frequency", filled * np.log(2) / 12, runs(is_unbroken), step_s)
    pulses = call([sound, pitch], "To PointProcess (cc)")
    if call(pulses, "Get number of points"):
        pulses_s = call(pulses, "To Matrix").values[0]
        named |= measure_perturbation(sound.values[0], rate, pulses_s, contours.seconds(pieces))
        pulses_s = pulses_s[np.interp(pulses_s, times, is_used) > 0.5] - edges[0, 0] / rate
        whole = sound.values[0, edges[0, 0] : edges[-1, 1]]
        named |= measure_formants(whole, rate, pulses_s, vowel)
    is_long = is_used.sum() * step_s >= tremor.SHORTEST_S
    return named, TOO_LITTLE_VOICING if is_long else TOO_SHORT, semitones


def _held_pitch(contours: Contours, is_voiced: Mask) -> tuple[Floats, Mask]:
    """The pitch without tracking errors, and the frames that are on the main note.

    The others that keep a pitch are breaks, in which the voice leaps to another note and stays.
    """
    semitones = np.where(is_voiced, contours.semitones, np.nan)
    centre = np.nanquantile(semitones, 0.5, method="lower")
    is_low, is_high = (np.abs(semitones - note) < LEAP_ST / 2 for note in (centre, centre + 12))
    if is_high.sum() >= 0.1 * is_voiced.sum() and _is_doubled(contours, is_low):
        centre += 12
    is_low = np.abs(semitones + 12 - centre) < LEAP_ST
    if is_low.any() and _is_doubled(contours, is_low):
        semitones[is_low] += 12
    centre = np.nanquantile(semitones, 0.5, method="lower")
    is_held = np.abs(semitones - centre) < LEAP_ST
    is_slip = _slips(semitones - centre, is_held, contours.frames(LONGEST_SLIP_S))
    semitones[is_slip], is_held[is_slip] = np.nan, False
    for start, end in runs(is_voiced & ~is_held):
        is_clear = np.median(contours.periodicity[start:end]) > BREAK_PERIODICITY
        if end - start < contours.frames(BREAK_S) or not is_clear:
            semitones[start:end] = np.nan
    semitones[np.abs(semitones - centre) > WIDEST_BREAK_ST] = np.nan
    return semitones, is_held


def _slips(from_centre: Floats, is_held: Mask, longest: int) -> Mask:
    """The brief stretches that the track steps to, a few semitones off the note.

    Where one harmonic is far the strongest, say the fifth, four or six of its cycles pass for a
    period. That is 3 or 4 semitones away, as near as a deep tremor goes, but tremor glides there.
    """
    is_slip, frames = np.zeros_like(is_held), np.flatnonzero(is_held)
    steps = 1 + np.flatnonzero(np.abs(np.diff(from_centre[frames])) > SLIP_ST)
    for stretch in np.split(frames, steps) if steps.size else ():
        is_slip[stretch] = stretch.size < longest and np.abs(from_centre[stretch]).min() > SLIP_ST
    return is_slip


def _is_doubled(contours: Contours, frames: Mask) -> bool:
    """Whether cycles alternate or stumble there, which halves the pitch of an unchanged note."""
    alternation_db, periodicity = contours.alternation_db[frames], contours.periodicity[frames]
    return bool(np.median(alternation_db) > ALTERNATION_DB or np.median(periodicity) < 0.95)


def _tremor(kind: str, log_contour: Floats, pieces: Runs, step_s: float) -> Named:
    long = [
        log_contour[start:end]
        for start, end in pieces
        if (end - start) * step_s >= tremor.SHORTEST_S
    ]
    found = tremor.tremor(long, step_s, LEAST_TREMOR_PCT[kind]) if long else (TOO_SHORT, TOO_SHORT)
    return {f"{kind}_tremor_rate_hz": found[0], f"{kind}_tremor_depth_pct": found[1]}


def _pitch_period_entropy(semitones: Floats, lag: int) -> float:
    """Entropy of what a two-step linear predictor leaves of the pitch, scaled to 0..1."""
    centred = semitones - semitones.mean()
    past = np.column_stack([centred[lag:-lag], centred[: -2 * lag]])
    residual = centred[2 * lag :] - past @ np.linalg.lstsq(past, centred[2 * lag :])[0]
    counts, _ = np.histogram(np.clip(residual, -1.5, 1.5), bins=300, range=(-1.5, 1.5))
    counts = np.convolve(counts, np.hanning(9))  # so that the bins' edges do not matter
    shares = counts[counts > 0] / counts.sum()
    return float((shares * np.log(1 / shares)).sum() / np.log(counts.size))
