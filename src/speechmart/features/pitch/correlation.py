"""Pitch candidates by forward cross-correlation (Boersma 1993), handed to Praat's path finder.

Praat sums every lag of every frame one product at a time, which is most of a recording's cost.
The same sums come from an FFT here, exactly, because the samples are whole numbers. Frames,
thresholds and interpolation are Praat's, and the tests hold the two together.
"""

import math
import os
import platform
import struct
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.features.pitch.peaks import Floats, Indices, Peaks

# Praat's defaults for "To Pitch (cc)".
CANDIDATES, SILENCE_THRESHOLD, VOICING_THRESHOLD = 15, 0.03, 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICING_CHANGE_COST = 0.01, 0.35, 0.14

CHECKED_PRAAT = "6.1.38"
CHECKED_MACHINES = ("x86_64", "AMD64")  # others fuse operations, and round frame times otherwise
BLOCK_FRAMES = 2048  # bounds the memory


def to_pitch(sound: Any, floor_hz: float, ceiling_hz: float) -> Any:
    """`sound.to_pitch_cc(...)` for a mono sound of 16-bit samples, several times faster."""
    import parselmouth

    if (
        parselmouth.PRAAT_VERSION == CHECKED_PRAAT
        and platform.machine() in CHECKED_MACHINES
        and ceiling_hz < 0.1 * sound.sampling_frequency  # above, Praat interpolates otherwise
        and sound.duration > 3 / floor_hz
    ):
        try:
            return Correlations(sound, floor_hz, ceiling_hz).best_path()
        except FloatingPointError:
            pass  # a correlation of 0 / 0, where only Praat knows what Praat would do
    return sound.to_pitch_cc(pitch_floor=floor_hz, pitch_ceiling=ceiling_hz)


class Correlations:
    """Times are computed in Praat's order of operations, since many fall exactly on a sample."""

    least_energy = 0.0  # Praat sets no floor, and divides by zero in digital silence

    def __init__(self, sound: Any, floor_hz: float, ceiling_hz: float) -> None:
        self.samples: Floats = sound.values[0]
        self.domain = sound.xmin, sound.xmax
        self.dx, self.x1, self.floor_hz, self.ceiling_hz = sound.dx, sound.x1, floor_hz, ceiling_hz
        self.period = math.floor(1 / self.dx / floor_hz)
        self.width = 2 * (math.floor(1 / floor_hz / self.dx) // 2 - 1)
        self.most = max(CANDIDATES, math.floor(ceiling_hz / floor_hz)) - 1  # one means unvoiced
        self.step_s = 1 / floor_hz / 4
        duration = self.dx * len(self.samples)
        count = math.floor((duration - 2 / floor_hz) / self.step_s) + 1
        first = 0.5 * duration - 0.5 * (count * self.step_s) + 0.5 * self.step_s
        self.times = first + np.arange(count) * self.step_s
        mean = self.samples.mean()
        self.peak = max(self.samples.max() - mean, mean - self.samples.min())

    def best_path(self) -> Any:
        """Praat's `Pitch`, with the path that Praat finds through the candidates."""
        import parselmouth

        count = len(self.times)
        grid = *self.domain, count, self.step_s, self.times[0], self.ceiling_hz, self.most + 1
        descriptor, path = tempfile.mkstemp(".Pitch")  # only a file can give Praat candidates
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(b"ooBinaryFile\x07Pitch 1" + struct.pack(">ddidddh", *grid))
                for block in np.array_split(np.arange(count), math.ceil(count / BLOCK_FRAMES)):
                    file.write(self._frames(block))
            pitch = parselmouth.read(path)
        finally:
            Path(path).unlink()
        costs = OCTAVE_COST, OCTAVE_JUMP_COST, VOICING_CHANGE_COST
        pitch.path_finder(SILENCE_THRESHOLD, VOICING_THRESHOLD, *costs, self.ceiling_hz, False)
        return pitch

    def candidates(self, frames: Indices, curves: Floats) -> tuple[Indices, Floats, Floats]:
        """Each candidate's row of `curves`, frequency and strength."""
        rows, lags = self._strongest_peaks(curves)
        return rows, *self.refine(curves, rows, lags)

    def refine(self, curves: Floats, rows: Indices, lags: Indices) -> tuple[Floats, Floats]:
        """The exact frequency and correlation of the peak near each lag."""
        tops, heights = Peaks(curves, rows, lags, depth=70).tops()
        return 1 / self.dx / tops, _reflect(heights)

    def _frames(self, frames: Indices) -> bytes:
        """These frames' intensities and candidates, as Praat's binary files hold them."""
        times = self.times[frames]
        middles = self._samples_up_to(times)
        around = sliding_window_view(self.samples, 2 * self.period)[middles - self.period]
        means = around.sum(axis=1) / (2 * self.period)
        centre = around[:, self.period - self.width // 2 : self.period + self.width // 2]
        swing = np.maximum(centre.max(axis=1) - means, means - centre.min(axis=1))
        with np.errstate(invalid="raise"):
            intensity = np.minimum(swing / self.peak, 1)

        # Where silence outweighs a perfect candidate and two changes of voicing, no path is voiced.
        silence = VOICING_THRESHOLD + 2 - intensity * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD
        is_hopeless = silence > 1 + 2 * VOICING_CHANGE_COST * 0.01 / self.step_s
        live = np.flatnonzero(~is_hopeless & (swing > 0))
        starts = np.maximum(self._samples_up_to(times[live] - 1 / self.floor_hz) - 1, 0)
        curves = self._correlations(starts, means[live])
        rows, hz, strengths = self.candidates(frames[live], curves)
        return _pack(intensity, live[rows], hz, strengths)

    def _samples_up_to(self, times: Floats) -> Indices:
        return np.asarray(np.floor((times - self.x1) / self.dx + 1), np.intp)

    def _correlations(self, starts: Indices, means: Floats) -> Floats:
        """Each window's correlation with itself 0 to `width` samples later, about a local mean."""
        width = self.width
        curves = np.empty((len(starts), width + 1))
        if not len(starts):
            return curves
        size = min(n << (2 * width // n).bit_length() for n in (1, 3, 5, 9, 15, 27))
        whole = np.zeros(starts[-1] - starts[0] + size)
        stretch = self.samples[starts[0] :][: len(whole)]
        whole[: len(stretch)] = stretch * 32768
        starts, means = starts - starts[0], means * 32768
        spans = sliding_window_view(whole, size)
        sums, squares = (
            sliding_window_view(_moving_sum(values, width), width + 1)
            for values in (whole, whole**2)
        )
        for first in range(0, len(starts), 64):  # few enough to stay in the processor's cache
            part = slice(first, first + 64)
            span, total, mean = spans[starts[part]], sums[starts[part]], means[part, None]
            spectrum = np.fft.rfft(span)
            span[:, width:] = 0
            spectrum *= np.fft.rfft(span).conj()
            products = np.rint(np.fft.irfft(spectrum, size)[:, : width + 1])
            excess = mean * (total - width * mean)
            products -= excess + mean * total[:, :1]
            energy = squares[starts[part]] - excess - mean * total
            if self.least_energy > 0:
                np.maximum(energy, self.least_energy, out=energy)
            with np.errstate(divide="raise", invalid="raise"):
                curves[part] = products / np.sqrt(energy * energy[:, :1])
        curves[:, 0] = 1
        return curves

    def _strongest_peaks(self, curves: Floats) -> tuple[Indices, Indices]:
        before, here, after = curves[:, 1:-2], curves[:, 2:-1], curves[:, 3:]
        is_peak = (here > VOICING_THRESHOLD / 2) & (here > before) & (here >= after)
        rows, lags = np.divmod(np.flatnonzero(is_peak), is_peak.shape[1])
        lags += 2
        keep = (lags + 1) * self.dx * self.ceiling_hz >= 1  # the others count as unvoiced
        crowded = np.flatnonzero(np.bincount(rows)[rows] > self.most)
        if len(crowded):
            row, lag = rows[crowded], lags[crowded]
            left, top, right = (curves[row, lag + shift] for shift in (-1, 0, 1))
            offset = 0.5 * (right - left) / (2 * top - left - right)
            strength = _reflect(Peaks(curves, row, lag, depth=30).heights(offset))
            order = np.lexsort((OCTAVE_COST * np.log2(lag + offset) - strength, row))
            rank = np.arange(len(row)) - np.searchsorted(row, row)
            keep[crowded[order[rank >= self.most]]] = False
        return rows[keep], lags[keep]


def _moving_sum(values: Floats, width: int) -> Floats:
    running = np.concatenate([[0], np.cumsum(values.astype(np.int64))])
    return np.asarray(running[width:] - running[:-width], np.float64)


def _reflect(strengths: Floats) -> Floats:
    """Interpolation can overshoot a perfect correlation."""
    return np.where(strengths > 1, 1 / np.maximum(strengths, 1), strengths)


def _pack(intensity: Floats, frames: Indices, frequencies: Floats, strengths: Floats) -> bytes:
    """A frame is 7 words (intensity, count, the unvoiced candidate), then 4 for each candidate."""
    counts = np.bincount(frames, minlength=len(intensity))
    heads = 7 * np.arange(len(intensity)) + 4 * (np.cumsum(counts) - counts)
    places = 7 * (frames + 1) + 4 * np.arange(len(frames))
    words: NDArray[np.uint32] = np.zeros(7 * len(intensity) + 4 * len(frames), ">u4")
    words[heads + 2] = counts + 1
    for at, values in ((heads, intensity), (places, frequencies), (places + 2, strengths)):
        words[at], words[at + 1] = values.astype(">f8").view(">u4").reshape(-1, 2).T
    return words.tobytes()
