"""The pitch of any voice, high or low, with no range to set.

Over so wide a range, correlation alone is misled in two ways. A voice whose cycles alternate
repeats best at twice its period, and a rough voice's first formant rings like a high pitch. The
spectrum shows both, so such candidates are marked down before Praat finds the path through them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from speechmart.features.pitch.correlation import VOICING_THRESHOLD, Correlations
from speechmart.features.pitch.peaks import Floats, Indices
from speechmart.readers.spectra import hann

RANGE_HZ = (47.0, 735.0)  # 50 to 700 Hz, with room for a voice to waver at either end
KEPT = 5  # candidates a frame
WINDOW_S, SPECTRUM_STEP, HIGHEST_HZ = 0.064, 2, 3000
PENALTY = 0.35  # as much as alternate cycles can add to the correlation and still be one voice
LOW_PITCH_HZ, LOW_PITCH_COST = 100, 0.15
SUBHARMONIC_DB = (6, 11)  # below the harmonics either side: from no penalty to all of it
LOWEST_FORMANT_HZ, RINGING_S = 280, 0.007
BELOW_FORMANT_DB = (-15, -5)


@dataclass(frozen=True)
class PitchTrack:
    praat: Any  # the `Pitch`, for finding pulses; its strengths include the penalties
    hz: Floats  # of each frame; NaN where unvoiced
    periodicity: Floats  # the correlation of neighbouring periods
    alternation_db: Floats  # how much weaker the odd harmonics are than the even


def track_pitch(sound: Any, floor_hz: float, ceiling_hz: float) -> PitchTrack:
    """The pitch of a mono sound of 16-bit samples that lasts over two periods of the floor."""
    tracker = _Tracker(sound, floor_hz, min(ceiling_hz, sound.sampling_frequency / 3))
    pitch = tracker.best_path()
    chosen = pitch.selected_array["frequency"]
    frames, hz, periodicity, alternation_db = np.hstack(tracker.offered)
    is_chosen = (hz == chosen[frames.astype(int)]) & (hz < tracker.ceiling_hz)
    found = np.full((3, chosen.size), [[np.nan], [0], [0]])
    found[:, frames[is_chosen].astype(int)] = np.stack([hz, periodicity, alternation_db])[
        :, is_chosen
    ]
    return PitchTrack(pitch, *found)


class _Tracker(Correlations):
    least_energy = 1.0

    def __init__(self, sound: Any, floor_hz: float, ceiling_hz: float) -> None:
        super().__init__(sound, floor_hz, ceiling_hz)
        self.peak = self.peak or 1.0
        self.offered: list[Floats] = [np.empty((4, 0))]
        width = 2 * round(WINDOW_S / self.dx / 2)
        self.windows = sliding_window_view(
            np.pad(self.samples.astype(np.float32), width // 2), width
        )

    def candidates(self, frames: Indices, curves: Floats) -> tuple[Indices, Floats, Floats]:
        before, here, after = curves[:, 1:-2], curves[:, 2:-1], curves[:, 3:]
        rows, lags = np.nonzero(
            (here > 0.7 * VOICING_THRESHOLD) & (here > before) & (here >= after)
        )
        is_in_range = (lags + 3) * self.dx * self.ceiling_hz >= 1
        rows, lags = rows[is_in_range], lags[is_in_range] + 2
        if not rows.size:
            return rows, np.empty(0), np.empty(0)
        left, top, right = (curves[rows, lags + shift] for shift in (-1, 0, 1))
        offset = 0.5 * (right - left) / (2 * top - left - right)
        heights, periods = top + (right - left) * offset / 4, lags + offset

        penalties, alternation_db = self._penalties(frames, curves, rows, periods, heights)
        order = np.lexsort((0.02 * np.log2(periods) + penalties - heights, rows))
        kept = np.sort(order[np.arange(rows.size) - np.searchsorted(rows, rows) < KEPT])
        hz, periodicity = self.refine(curves, rows[kept], lags[kept])
        self.offered.append(np.stack([frames[rows[kept]], hz, periodicity, alternation_db[kept]]))
        return rows[kept], hz, periodicity - penalties[kept]

    def _penalties(
        self, frames: Indices, curves: Floats, rows: Indices, periods: Floats, heights: Floats
    ) -> tuple[Floats, Floats]:
        """What to take off each candidate's correlation, and how its harmonics alternate."""
        width = self.windows.shape[1]
        shared, which = np.unique(frames[rows] // SPECTRUM_STEP, return_inverse=True)
        centres = np.rint(self.times[shared * SPECTRUM_STEP] / self.dx).astype(int)
        bins = min(round(HIGHEST_HZ * WINDOW_S), width // 2)
        spectra = np.abs(np.fft.rfft(self.windows[centres] * hann(width))[:, : bins + 1])
        levels = 20 * np.log10(spectra + 1e-9)
        places = np.rint(width / periods[:, None] * np.arange(1, 11)).astype(int)
        harmonics = levels[which[:, None], np.minimum(places, bins)]
        hz = 1 / self.dx / periods

        def correlation(lags: Floats) -> Floats:
            nearest = np.minimum(np.rint(lags).astype(int), curves.shape[1] - 1)
            return np.asarray(curves[rows, nearest])

        doubt = np.zeros(rows.size)
        for factor in 2, 3, 5:
            is_possible = (hz * factor < self.ceiling_hz) & (
                correlation(periods / factor) > np.maximum(heights - 0.45, 0.3)
            )
            dip_db = _dip_db(harmonics, factor)
            doubt = np.maximum(doubt, is_possible * np.interp(dip_db, SUBHARMONIC_DB, (0, 1)))

        # Nothing lies below a true pitch, and it goes on repeating after a formant has rung out.
        lowest = round(90 * WINDOW_S)
        up_to = np.maximum.accumulate(levels[:, lowest:], axis=1)
        below = up_to[
            which, np.clip(np.rint(0.7 * width / periods).astype(int) - lowest, 0, bins - lowest)
        ]
        is_high = hz > LOWEST_FORMANT_HZ
        doubt = np.maximum(
            doubt, is_high * np.interp(below - harmonics[:, 0], BELOW_FORMANT_DB, (0, 1))
        )
        later = correlation(periods * np.ceil(RINGING_S / self.dx / periods))
        penalties = np.maximum(PENALTY * doubt, is_high * (heights - later - 0.25))
        # Any rough voice repeats a little at some long lag.
        penalties += LOW_PITCH_COST * np.log2(LOW_PITCH_HZ / hz).clip(0)
        return penalties, (harmonics[:, 1:6:2] - harmonics[:, 0:5:2]) @ [0.6, 0.2, 0.2]


def _dip_db(harmonics: Floats, factor: int) -> Floats:
    """How far the other harmonics lie below every `factor`th, as they would under a higher pitch.

    Each is held against the weaker of its two strong neighbours, which no one formant can raise.
    """
    strong = harmonics[:, factor - 1 :: factor]
    weak = np.array([number for number in range(1, 8) if number % factor])
    below, above = np.maximum(weak // factor - 1, 0), weak // factor
    dips = np.minimum(strong[:, below], strong[:, above]) - harmonics[:, weak - 1]
    ordered = np.sort(dips)
    if factor > 2:
        return np.asarray(ordered[:, 1])
    lacks_first = ((dips[:, 0] - 15) / 3).clip(0, 4)
    return np.asarray(ordered[:, 1:3].mean(axis=1) + lacks_first)
