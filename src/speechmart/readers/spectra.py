"""Short-time spectra, and the pitch that an average of them shows."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

FRAME_S = 0.025
DIGITAL_SILENCE = 1e-11  # below what 16-bit rounding leaves: padding or a noise gate
LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ = 47, 1100


def split_frames(samples: Floats, width: int) -> Floats:
    """The samples as rows that do not overlap, without the remainder."""
    return samples[: samples.size // width * width].reshape(-1, width)


def frame_power(frames: Floats) -> Floats:
    """Each frame's power about its own mean."""
    mean = frames.sum(axis=1) / frames.shape[1]
    return np.asarray(np.einsum("ij,ij->i", frames, frames) / frames.shape[1] - mean**2)


@cache
def hann(width: int) -> NDArray[np.float32]:
    return np.hanning(width + 1)[:-1].astype(np.float32)


def power_spectra(frames: Floats, padding: int = 1) -> Floats:
    """Each frame's spectrum, scaled so that it sums to the frame's power."""
    width = frames.shape[1]
    tapered = (frames - frames.mean(axis=1, keepdims=True)) * hann(width)
    spectra = np.abs(np.fft.rfft(tapered, padding * width)) ** 2
    return np.asarray(spectra * (16 / 3 / padding / width**2))


def mean_spectrum(frames: Floats, chosen: NDArray[np.bool_], most: int = 16) -> Floats:
    """The mean spectrum of a few of the chosen frames, padded to twice their length."""
    rows = np.flatnonzero(chosen)
    return np.asarray(power_spectra(frames[rows[:: -(-rows.size // most)]], 2).mean(axis=0))


def steady_pitch(spectrum: Floats, rate: float) -> tuple[float, float]:
    """The rate in Hz at which a `mean_spectrum`'s sound repeats, and how well, from 0 to 1."""
    width = spectrum.size - 1
    lags = np.arange(min(int(rate / LOWEST_PITCH_HZ), int(0.6 * width)))
    if lags.size < 3 or not spectrum.any():
        return 0.0, 0.0
    # Dividing by the window's own autocorrelation undoes the taper (Boersma 1993).
    share = lags / width
    turn = 2 * np.pi * share
    taper = (1 - share) * (2 + np.cos(turn)) / 3 + np.sin(turn) / (2 * np.pi)
    curve = np.fft.irfft(spectrum)[lags] / taper
    before, here, after = curve[:-2], curve[1:-1], curve[2:]
    is_peak = (here > before) & (here >= after) & (np.minimum.accumulate(before) < 0)
    peaks = np.flatnonzero(is_peak & (lags[1:-1] >= rate / HIGHEST_PITCH_HZ) & (here > 0))
    if not peaks.size:
        return 0.0, 0.0
    at = peaks[np.argmax(here[peaks] > 0.9 * here[peaks].max())]  # its multiples are as high
    offset = 0.5 * (after[at] - before[at]) / (2 * here[at] - before[at] - after[at])
    # Rumble also repeats once or twice, but only a pitch still does at the longest lags.
    return float(rate / (at + 1 + offset)), float(curve[lags.size // 2 :].max() / curve[0])


def decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + 1e-20))
