"""From samples to the mel cepstra that the acoustic model was trained on, 100 frames a second."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.features.aligned.model import CEPSTRA, Frames, Indices

Mask = NDArray[np.bool_]

RATE, HOP, WINDOW, FFT = 16000, 160, 410, 512
STEP_S = HOP / RATE
BANDS, LOWEST_HZ, HIGHEST_HZ, LIFTER = 25, 130, 6800, 22
# Scalings of the frequency axis, which fit shorter and longer vocal tracts to the model's.
WARPS = (0.88, 0.92, 0.96, 1.0, 1.04, 1.08, 1.12, 1.16)
FLOOR_DB = 50  # below the speech; the model has never heard digital silence
LEAST_KEPT = 0.05  # of a band's power, when the room's noise is taken from it
DIGITAL_SILENCE_DB, SOFTEST_SPEECH_DB = -70, -30


@dataclass(frozen=True)
class Spectra:
    """Frame `i` is centred on `(i + 0.5) * STEP_S`."""

    power: Frames
    level_db: Frames  # below the level of the speech
    quiet_db: float  # the level under which a frame is probably silence

    @classmethod
    def measure(cls, samples: NDArray[np.int16], rate: int) -> "Spectra":
        from scipy.fft import rfft

        signal = samples.astype(np.float32)
        if rate != RATE:
            import soxr

            signal = soxr.resample(signal, rate, RATE)
        count = max(signal.size // HOP, 1)
        signal = np.pad(signal[1:] - 0.97 * signal[:-1], ((WINDOW - HOP) // 2 + 1, WINDOW))
        windows = sliding_window_view(signal, WINDOW)[::HOP][:count]
        taper = np.hamming(WINDOW).astype(np.float32)
        power = np.empty((count, FFT // 2 + 1), np.float32)
        for start in range(0, count, 2000):
            power[start : start + 2000] = abs(rfft(windows[start : start + 2000] * taper, FFT)) ** 2
        return cls.from_power(power)

    @classmethod
    def from_power(cls, power: Frames) -> "Spectra":
        level = 10 * np.log10(power @ _filters(1.0).sum(axis=1) + 1e-3)
        level -= np.percentile(level[level > np.percentile(level, 99) - 25], 90)
        heard = level[level > DIGITAL_SILENCE_DB]  # digital silence says nothing of the room
        return cls(power, level, float(np.clip(np.percentile(heard, 5) + 6, -40, -20)))

    @property
    def is_sound(self) -> Mask:
        return self.level_db > self.quiet_db

    @property
    def quietness_db(self) -> Frames:
        """How far each frame is under the softest speech. A room's noise may come and go, so this
        is never judged by the quietest moments alone."""
        return max(self.quiet_db, SOFTEST_SPEECH_DB) - self.level_db

    @property
    def duration_s(self) -> float:
        return len(self.power) * STEP_S

    def between(self, start_s: float, end_s: float) -> "Spectra":
        """A stretch on its own, with its own level of speech."""
        return Spectra.from_power(self.power[to_frames(start_s, end_s)])

    def bands(self, warp: float = 1.0) -> Frames:
        """The power in each mel band."""
        return self.power @ _filters(warp)

    def cepstra(self, warp: float = 1.0) -> Frames:
        bands = self.bands(warp)
        speech = bands.mean(axis=0, where=self.is_sound[:, None])
        is_room = ~self.is_sound & (self.level_db > DIGITAL_SILENCE_DB)
        if is_room.sum() >= 10:
            noise = np.median(bands[is_room], axis=0)
            bands = np.maximum(bands - noise, LEAST_KEPT * bands)
        floor = (speech + 0.01 * speech.mean()) * 10 ** (-FLOOR_DB / 10) + 1e-6
        return np.asarray(np.log(bands + floor) @ _cosines(), np.float32)


def to_frames(start_s: float, end_s: float) -> slice:
    first = round(start_s / STEP_S)
    return slice(first, max(round(end_s / STEP_S), first + 1))


def to_mask(spans: Iterable[tuple[float, float]], count: int) -> Mask:
    mask = np.zeros(count, bool)
    for span in spans:
        mask[to_frames(*span)] = True
    return mask


def runs(values: NDArray[Any]) -> list[tuple[int, int]]:
    """The first frame of each run of equal values, and the frame after its last."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return list(pairwise([0, *changes.tolist(), values.size]))


def unliftered(cepstra: Frames) -> Frames:
    """Cepstra in which a distance is the distance between the log spectra."""
    return np.asarray(cepstra / _lifter(), np.float32)


def _lifter() -> NDArray[np.float64]:
    return 1 + LIFTER / 2 * np.sin(np.pi * np.arange(CEPSTRA) / LIFTER)


@cache
def _filters(warp: float) -> Frames:
    """Triangles of unit area, evenly spaced in mels."""
    low, high = np.log1p(np.array([LOWEST_HZ, HIGHEST_HZ]) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, BANDS + 2)) * warp
    hz = np.fft.rfftfreq(FFT, 1 / RATE)
    triangles = [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.asarray(np.transpose(triangles) * 2 / (edges[2:] - edges[:-2]), np.float32)


@cache
def _cosines() -> Frames:
    order = np.arange(CEPSTRA)
    basis = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, order)) * np.sqrt(2 / BANDS)
    basis[:, 0] /= np.sqrt(2)
    return np.asarray(basis * _lifter(), np.float32)


def with_slopes(cepstra: Frames, stretch: float = 1.0, only: Indices | None = None) -> Frames:
    """The model's three streams. Speech that is `stretch` times slower than usual has its slopes
    taken over that much longer, so that it looks to the model like any other."""
    frames = np.arange(len(cepstra)) if only is None else only

    def at(offset: int) -> Frames:
        whole, part = divmod(offset * stretch, 1)
        early, late = (cepstra.take(frames + int(whole) + n, axis=0, mode="clip") for n in (0, 1))
        return np.asarray(early + part * (late - early), np.float32)

    return np.hstack([cepstra[frames], at(2) - at(-2), at(3) - at(-1) - at(1) + at(-3)])
