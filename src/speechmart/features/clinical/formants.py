"""F1 and F2 of a held vowel, by quasi-closed-phase linear prediction (Airaksinen et al. 2014).

Burg's method, which Praat uses, is drawn to the nearest harmonic and loses F2 of /u/ in noise.
Here neighbouring glottal cycles are averaged, which removes noise, and the fit leans on the part
of the cycle in which the tract rings freely.
"""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.features.clinical.contours import Floats, Named

Complexes = NDArray[np.complex128]

SPACING_S, HOPS = 0.1, 2  # each window reaches this far either way; windows in that distance
FEWEST_CYCLES = 6
SLIP = 0.04  # of a period
LONGEST_S = 60
POINTS = 256  # to a cycle
# Ceilings in Hz with their orders. The mean over them suits long and short tracts alike.
MODELS = ((3500, 8), (3750, 8), (4000, 10), (4400, 10), (4800, 10), (5000, 12), (5500, 12))
# Weight by the share of the cycle since the glottis closed.
CLOSED_PHASE = ((0.03, 0.07, 0.3, 0.5), (0.05, 1, 1, 0.05))
# These only choose among the resonances found. An unnamed vowel gets the one that fits best.
TYPICAL_HZ = {"a": (750, 1250), "i": (310, 2350), "u": (340, 900), "ə": (500, 1500)}
SPREAD = 0.35  # in log frequency
LOWEST_HZ, HIGHEST_HZ = 150, 3400
CANDIDATES = 4


def measure_formants(samples: Floats, rate: float, pulses_s: Floats, vowel: str | None) -> Named:
    """F1, F2 and their fluctuation; nothing if there are too few regular cycles."""
    harmonics, f0 = _average_cycles(samples, rate, pulses_s)
    if not f0.size:
        return {}
    fits = [_resonances(harmonics, f0, min(hz, rate / 2), order) for hz, order in MODELS]
    hz, bandwidth = np.concatenate(fits, axis=1)
    chosen = _choose(hz, bandwidth, vowel).reshape(len(MODELS), -1, 2)
    named: Named = {}
    for name, by_model in zip(("f1", "f2"), chosen.T, strict=True):
        was_found = by_model < np.log(HIGHEST_HZ)
        usable = was_found.any(axis=1)
        track = by_model[usable].mean(axis=1, where=was_found[usable])
        if track.size:
            named[f"{name}_hz"] = np.exp(track.mean())
        if track.size > 2 * HOPS:
            # A moving tongue shows in every fit and lasts. One fit's leap to another resonance is
            # an error, so it is the median over fits, and the middle half over time, that count.
            changes = np.median(np.abs(by_model[usable][HOPS:] - by_model[usable][:-HOPS]), axis=1)
            middle_half = np.quantile(changes, np.linspace(0.25, 0.75, 21))
            named[f"{name}_fluctuation_pct"] = 100 * middle_half.mean()
    return named


def _average_cycles(samples: Floats, rate: float, pulses_s: Floats) -> tuple[Complexes, Floats]:
    """The harmonics and F0 of the mean cycle around each of a series of times."""
    periods = np.diff(pulses_s)
    if periods.size < FEWEST_CYCLES:
        return np.empty((0, 0), complex), np.empty(0)
    is_used = (np.abs(np.log(periods / np.median(periods))) < 0.35) & (pulses_s[1:] < LONGEST_S)
    starts, periods = pulses_s[:-1][is_used], periods[is_used]
    times = starts[:, None] + periods[:, None] * (np.arange(POINTS) / POINTS - 0.3)
    cycles = np.interp(times * rate, np.arange(samples.size), samples)
    _align(cycles, starts)
    means, f0 = [], []
    for centre in np.arange(0, min(samples.size / rate, LONGEST_S), SPACING_S / HOPS)[1:]:
        near = slice(*np.searchsorted(starts, [centre - SPACING_S, centre + SPACING_S]))
        if starts[near].size >= FEWEST_CYCLES:
            weights = np.cos(np.pi / 2 * (starts[near] - centre) / SPACING_S) ** 2
            means.append(weights @ cycles[near])
            f0.append(weights.sum() / (weights @ periods[near]))
    return np.fft.rfft(np.reshape(means, (-1, POINTS)))[:, : POINTS // 4], np.array(f0)


def _align(cycles: Floats, starts: Floats) -> None:
    """Turns each stretch to match the last, since after a catch Praat may mark another phase."""
    intervals = np.diff(starts)
    if not intervals.size:
        return
    usual = np.median(sliding_window_view(np.pad(intervals, 4, "reflect"), 9), axis=1)
    restarts = 1 + np.flatnonzero(np.abs(intervals / usual - 1) > SLIP)
    for start, end in pairwise([*restarts, len(cycles)]):
        before, after = cycles[max(start - 10, 0) : start], cycles[start:end]
        last, first = np.fft.rfft([before.mean(axis=0), after[:10].mean(axis=0)])
        after[:] = np.roll(after, np.fft.irfft(last * first.conj()).argmax(), axis=1)


def _resonances(harmonics: Complexes, f0: Floats, ceiling: float, order: int) -> Floats:
    """Frequencies and bandwidths of each window's lowest resonances, in rising order."""
    points = POINTS // 2
    harmonics = harmonics[:, : int(ceiling / f0.min()) + 1]
    hz = f0[:, None, None] * np.arange(harmonics.shape[1])
    delay = np.exp(-1j * np.pi * hz / ceiling)  # by one sample at twice the ceiling
    emphasised = harmonics[:, None] * (1 - delay) * (hz < ceiling)
    lagged = np.fft.irfft(emphasised * delay ** np.arange(order + 1)[:, None], points)

    error = (lagged[:, :1] - _predictor(lagged, np.ones(points)) @ lagged[:, 1:]) ** 2
    blur = np.exp(-0.5 * (2 * np.pi * 0.025 * np.arange(points // 2 + 1)) ** 2)
    # The glottis closes where the error peaks. With no clear peak, the weights come out even.
    closure = np.fft.irfft(np.fft.rfft(error) * blur) ** 4
    closed_phase = np.interp(np.arange(points) / points, *CLOSED_PHASE)
    weights = np.fft.irfft(np.fft.rfft(closure) * np.fft.rfft(closed_phase))
    weights /= weights.max(axis=2, keepdims=True) + 1e-300

    companion = np.tile(np.eye(order, k=-1), (len(f0), 1, 1))
    companion[:, :1] = _predictor(lagged, weights)
    poles = np.linalg.eigvals(companion)
    found = np.angle(poles) * ceiling / np.pi
    found[(found < LOWEST_HZ) | (found > HIGHEST_HZ)] = 1e5  # sorts last, and is never typical
    bandwidth = np.abs(np.log(np.abs(poles) + 1e-9)) * 2 * ceiling / np.pi
    lowest = np.argsort(found, axis=1)[None, :, :CANDIDATES]
    return np.take_along_axis(np.stack([found, bandwidth]), lowest, axis=2)


def _predictor(lagged: Floats, weights: Floats) -> Floats:
    covariance = (lagged * weights) @ lagged.mT
    ridge = (1e-9 * covariance[:, :1, :1] + 1e-30) * np.eye(lagged.shape[1] - 1)
    return np.asarray(
        np.linalg.solve(covariance[:, 1:, 1:] + ridge, covariance[:, 1:, :1]).mT, float
    )


def _choose(hz: Floats, bandwidth: Floats, vowel: str | None) -> Floats:
    """Each fit's log F1 and F2: the mean of its pairs of resonances, weighted by plausibility.

    A good pair is sharp, typical of the vowel, and passes over no sharp resonance. One pair
    nearly always dominates; in a nasal voice, where two vie, the result moves smoothly.
    """
    first, second = np.triu_indices(CANDIDATES, 1)
    pairs = np.log(np.stack([hz[:, first], hz[:, second]], axis=-1))
    sharpness = 4 / (1 + (bandwidth / 400) ** 2)
    passed_over = (sharpness.cumsum(axis=1) - sharpness)[:, second] - sharpness[:, first]
    cost = passed_over + np.log((bandwidth[:, first] + 100) * (bandwidth[:, second] + 100))
    vowels = [TYPICAL_HZ[vowel]] if vowel in TYPICAL_HZ else TYPICAL_HZ.values()
    distances = [(pairs - np.log(each)) / SPREAD for each in vowels]
    costs = [cost + (distance**2 / 2 + (distance / 2) ** 4).sum(axis=-1) for distance in distances]
    cost = min(costs, key=lambda each: float(np.median(each.min(axis=1))))
    weights = np.exp(cost.min(axis=1, keepdims=True) - cost)[..., None]
    return np.asarray((weights * pairs).sum(axis=1) / weights.sum(axis=1))
