"""Jitter and shimmer of a held vowel: Praat's local measures, pooled over short windows."""

import numpy as np
from numpy.typing import NDArray

from speechmart.features.clinical.contours import Floats, Mask, Named

WINDOW_S, WINDOWS_APART_S = 0.25, 0.0625
SHORTEST_PERIOD_S, LONGEST_PERIOD_S = 0.0001, 0.025
PERIOD_FACTOR, AMPLITUDE_FACTOR = 1.3, 1.6  # Praat leaves out neighbours that differ by more
PHASES = 32  # the places in a cycle at which its amplitude is taken
AMPLITUDE_REACH = 0.2  # of a period either way, as in Praat
TINY = 1e-12


def measure_perturbation(samples: Floats, rate: float, pulses_s: Floats, pieces_s: Floats) -> Named:
    """Jitter and shimmer within the pieces; nothing if too few cycles follow one another.

    Roughness comes in bursts that multiply a window's value, so windows are pooled by their
    geometric mean. Every window counts, and one catch in the voice moves the result little.
    """
    periods = np.diff(pulses_s)
    is_period = (periods > SHORTEST_PERIOD_S) & (periods < LONGEST_PERIOD_S)
    is_regular = is_period[1:] & is_period[:-1] & _are_alike(periods, PERIOD_FACTOR)
    if not is_regular.any():
        return {}
    windows = np.searchsorted(pulses_s, _windows_s(pieces_s))
    jitter, counts = _local(periods[:, None], is_regular[:, None], windows, pulses_used=3)

    # Praat takes the amplitude at the pulse, which it may put anywhere in the cycle, so that the
    # same sound can read 3% or 5%. Here every place counts, and the strongest count most.
    amplitudes = _amplitudes(samples, pulses_s * rate)
    is_pair = (is_regular[1:] & is_regular[:-1])[:, None]
    is_used = is_pair & _are_alike(amplitudes, AMPLITUDE_FACTOR)
    shimmer, pairs = _local(amplitudes, is_used, windows, pulses_used=4)
    strength = _window_sums(is_pair * amplitudes[1:] ** 2, windows, pulses_used=4) ** 2
    shares = strength / (strength.sum(axis=1, keepdims=True) + TINY**4)
    found = {"jitter_pct": (jitter, counts), "shimmer_pct": (shimmer, pairs * shares)}
    return {
        name: float(100 * np.exp(np.average(np.log(values + TINY), weights=weights)))
        for name, (values, weights) in found.items()
        if weights.any()
    }


def _windows_s(pieces_s: Floats) -> Floats:
    """The start and end of each window. Together they cover each piece that can hold one."""
    width = min(WINDOW_S, np.diff(pieces_s).max())
    starts = [
        np.linspace(first, last - width, 1 + round((last - first - width) / WINDOWS_APART_S))
        for first, last in pieces_s
        if last - first >= width
    ]
    return np.asarray(np.concatenate(starts)[:, None] + [0, width])


def _are_alike(values: Floats, factor: float) -> Mask:
    """Whether each row is within a factor of the next."""
    return (values[1:] < factor * values[:-1]) & (values[:-1] < factor * values[1:])


def _amplitudes(samples: Floats, pulses: Floats) -> Floats:
    """The Hann-windowed RMS at each phase of the cycle around every pulse but the outer two."""
    cycles = np.arange((pulses.size - 1) * PHASES + 1) / PHASES
    edges = np.interp(cycles, np.arange(pulses.size), pulses)
    energy = np.interp(edges, np.arange(samples.size + 1), np.append(0, np.cumsum(samples**2)))
    window = np.hanning(2 * round(AMPLITUDE_REACH * PHASES) + 2) ** 2
    power = np.convolve(np.diff(energy) / np.maximum(np.diff(edges), TINY), window, "same")
    return np.asarray(np.sqrt(power[PHASES // 2 : -PHASES // 2].clip(0)).reshape(-1, PHASES))


def _local(
    values: Floats, is_used: Mask, windows: NDArray[np.intp], pulses_used: int
) -> tuple[Floats, Floats]:
    """Each window's mean change between rows over their mean size, and its count of changes."""
    changes, sizes, counts = (
        _window_sums(np.where(is_used, each, 0.0), windows, pulses_used)
        for each in (np.abs(np.diff(values, axis=0)), (values[1:] + values[:-1]) / 2, 1.0)
    )
    return changes / (sizes + TINY), counts


def _window_sums(values: Floats, windows: NDArray[np.intp], pulses_used: int) -> Floats:
    """Sums the rows whose pulses lie in each window. Row `i` uses those from pulse `i` on."""
    running = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])
    first = np.minimum(windows[:, 0], len(values))
    return np.asarray(running[np.maximum(windows[:, 1] - pulses_used + 1, first)] - running[first])
