"""Finds mains hum: lines at multiples of 50 or 60 Hz that keep their amplitude and phase.

A voice passes through those frequencies but never holds its phase there, so each line can be
estimated from the moments when the voice is elsewhere, and subtracted without filtering the voice.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.readers.spectra import (
    Floats,
    frame_power,
    hann,
    mean_spectrum,
    steady_pitch,
)

Complexes = NDArray[np.complexfloating]
Mask = NDArray[np.bool_]

MAINS_HZ, DRIFT_HZ = (50, 60), 0.4
HIGHEST_HZ = 2000
BLOCK_S = 0.1  # whole cycles of both mains, so that each line has a bin to itself
SEGMENT_BLOCKS = 120  # 6 s, over which the mains keeps its frequency
FEWEST_BLOCKS = 8
FAINTEST_DB = 32  # below the loudest block; fainter hum is never taken for a pitch
AGREEMENT = 0.1  # a block shows a line when what is left has under this share of its power
HARMONIC_HZ = 3  # a line this near a harmonic of a held pitch may be the voice


@dataclass(frozen=True)
class Hum:
    samples: NDArray[np.float32]  # the hum alone, as long as the recording
    mains_hz: int
    below_voice_db: float


def find_hum(samples: Floats | NDArray[np.int16], rate: int) -> Hum | None:
    """The hum in a recording, or None if it has none that matters."""
    hop = round(BLOCK_S * rate / 2)
    if samples.size < (FEWEST_BLOCKS + 1) * hop or rate < 3 * HIGHEST_HZ:
        return None
    blocks = sliding_window_view(samples.astype(np.float32, copy=False), 2 * hop)[::hop]
    power = frame_power(blocks)
    is_loud = power > power.max() / 10
    # Before a held vowel begins, a line on one of its harmonics can only be hum.
    is_before = np.arange(power.size) < is_loud.argmax() - 1
    hum, mains_hz, least_power = None, 0, power.max() * 10 ** (-FAINTEST_DB / 10)
    for rows in np.array_split(np.arange(power.size), -(-power.size // SEGMENT_BLOCKS)):
        part = slice(rows[0], rows[-1] + 1)
        found = _fit_segment(blocks[part], rate, is_loud[part], is_before[part], least_power)
        if found is None:
            continue
        hz, amplitudes, mains_hz = found
        start = part.start * hop
        end = samples.size if part.stop == power.size else part.stop * hop
        wave = _synthesise(hz, amplitudes, end - start, rate)
        # A noise gate or an edit silences the hum too, and none must be put back there.
        has_hum = power[part] > np.mean(wave**2) / 2
        wave *= np.interp(np.arange(end - start) / hop - 1, np.arange(rows.size), has_hum)
        hum = np.zeros(samples.size, np.float32) if hum is None else hum
        hum[start:end] = wave
    if hum is None or not hum.any():
        return None
    ratio = power[power > power.max() / 30].mean() / np.mean(hum[hum != 0] ** 2)
    return Hum(hum, mains_hz, float(10 * np.log10(ratio)))


def _fit_segment(
    blocks: Floats, rate: int, is_loud: Mask, is_before: Mask, least_power: float
) -> tuple[Floats, Complexes, int] | None:
    """The frequencies and complex amplitudes of the lines, and which mains they are from."""
    width = blocks.shape[1]
    spectra = np.fft.rfft(blocks * hann(width))[:, : round(HIGHEST_HZ * BLOCK_S) + 2] * (4 / width)
    heights = np.abs(spectra)
    times = (np.arange(len(blocks)) + 1) * (width / 2 / rate)
    best, most_power, pitch_hz = None, least_power, None
    for mains_hz in MAINS_HZ:
        numbers = np.arange(1, HIGHEST_HZ // mains_hz + 1)
        bins = numbers * round(mains_hz * BLOCK_S)
        is_peak = (heights[:, bins] > np.maximum(heights[:, bins - 1], heights[:, bins + 1])).T
        is_strong = is_peak & (most_power / 2 < heights[:, bins].T ** 2)
        fewest = max(len(blocks) // 5, 6)
        if is_strong.sum(axis=1).max() < fewest:
            continue
        pitch_hz = pitch_hz or _held_pitch(blocks, is_loud, rate)
        is_usable = _is_apart(numbers * mains_hz, pitch_hz)[:, None] | is_before
        # Most recordings have no hum, which their few strong lines show at little cost.
        strong = np.flatnonzero((is_strong & is_usable).sum(axis=1) >= 6)
        for rows in (strong, np.arange(numbers.size)) if strong.size else ():
            # Each line as it would be at the segment's start, were the mains exact.
            turns = bins[rows, None] / 2 - (numbers[rows] * mains_hz)[:, None] * times
            lines = spectra[:, bins[rows]].T * np.exp(2j * np.pi * turns)
            drift_hz = _drift(lines * (is_usable & is_peak)[rows], numbers[rows], times)
            lines *= np.exp(-2j * np.pi * drift_hz * numbers[rows, None] * times)
            # The drift can carry a high line onto a harmonic of a steady voice.
            hz = numbers[rows] * (mains_hz + drift_hz)
            is_free = is_usable[rows] & (_is_apart(hz, pitch_hz)[:, None] | is_before)
            amplitudes, is_certain, is_likely = _fit_lines(lines, is_free, is_peak[rows])
            if (power := (np.abs(amplitudes[is_certain]) ** 2).sum() / 2) <= most_power:
                break
            if rows is not strong:
                best, most_power = (hz[is_likely], amplitudes[is_likely], mains_hz), power
    return best


def _is_apart(hz: Floats | NDArray[np.intp], pitch_hz: float) -> Mask:
    """Whether each frequency is clear of the pitch's harmonics."""
    off_harmonic = np.abs((hz + pitch_hz / 2) % pitch_hz - pitch_hz / 2)
    return np.asarray(off_harmonic > np.maximum(HARMONIC_HZ, 0.004 * hz))


def _held_pitch(blocks: Floats, is_loud: Mask, rate: int) -> float:
    """The pitch that the loud blocks share; if they share none, one that no line is near."""
    if is_loud.any():
        pitch_hz, periodicity = steady_pitch(mean_spectrum(blocks, is_loud, 8), rate)
        if periodicity > 0.6:
            return pitch_hz
    return 10.0 * HIGHEST_HZ


def _drift(lines: Complexes, numbers: NDArray[np.intp], times: Floats) -> float:
    """How far the mains is from its nominal frequency: where the lines' phases hold best."""
    size = 1024
    phases = (lines / (np.abs(lines) + 1e-20)).astype(np.complex64)
    coherence = np.abs(np.fft.fft(phases, size)) ** 4
    drifts_hz = np.linspace(-DRIFT_HZ, DRIFT_HZ, 401)
    bins = np.rint(numbers[:, None] * drifts_hz * size * times[0]).astype(int) % size
    return float(drifts_hz[np.take_along_axis(coherence, bins, axis=1).sum(axis=0).argmax()])


def _fit_lines(lines: Complexes, is_usable: Mask, is_peak: Mask) -> tuple[Complexes, Mask, Mask]:
    """Each line's amplitude; whether it proves that there is hum; and whether it is part of any."""
    left = np.abs(lines) ** 2
    floor = 1e-3 * np.median(left, axis=1, keepdims=True) + 1e-20
    for _ in range(4):  # blocks count for more where the voice leaves less unexplained
        padded = np.concatenate([left[:, :1], left, left[:, -1:]], axis=1)
        weights = is_usable / (padded[:, :-2] + left + padded[:, 2:] + floor)
        total = weights.sum(axis=1) + 1e-20
        amplitudes = (weights * lines).sum(axis=1) / total
        left = np.abs(lines - amplitudes[:, None]) ** 2
    strength = np.abs(amplitudes) ** 2
    agreeing = (is_usable & is_peak & (left < AGREEMENT * strength[:, None])).sum(axis=1)
    # A steady harmonic of any phase agrees in a tenth of the blocks by chance.
    by_chance = is_usable.sum(axis=1) / 10
    is_certain = agreeing > by_chance + 5 * np.sqrt(by_chance) + 2
    return amplitudes, is_certain, is_certain | (strength * total > 4)


def _synthesise(hz: Floats, amplitudes: Complexes, length: int, rate: int) -> Floats:
    """The sum of the lines, as a product of two small tables, which saves a cosine a sample."""
    width = int(length**0.5) + 1
    steps = 2j * np.pi * hz[:, None] / rate * np.arange(width)
    wave = (amplitudes[:, None] * np.exp(steps * width)).T @ np.exp(steps)
    return np.asarray(wave.real.ravel()[:length])
