"""Smoothed cepstral peak prominence, from Praat's cepstrogram.

The last step equals Praat's "Get CPPS", done on all frames at once, and a test holds them together.
"""

import numpy as np

from speechmart.features.clinical.contours import Floats
from speechmart.features.smile_set import TOO_SHORT

# The usual step is 2 ms, which costs five times as much and ranks voices the same.
# At 20 ms, where the frames happen to fall moves a short clip's value by 0.3 dB.
STEP_S = 0.01
USUAL_RANGE_HZ, MARGIN = (60.0, 330.0), 1.1
HIGHEST_HZ = 5000
SMOOTHING_BINS = 10  # 1 ms of quefrency
BLOCK_S = 60  # Praat holds the whole cepstrogram in memory
SHORTEST_S = 0.1  # its analysis window


def cpps(samples: Floats, rate: float, pitch_hz: Floats | None = None) -> float | str:
    """The peak is sought in the usual range, widened where the voice's pitch lies outside it."""
    import parselmouth
    from parselmouth.praat import call

    if samples.size < SHORTEST_S * rate:
        return TOO_SHORT
    floor_hz, ceiling_hz = USUAL_RANGE_HZ
    if pitch_hz is not None and np.isfinite(pitch_hz).any():
        low, high = np.nanpercentile(pitch_hz, [5, 95])
        floor_hz, ceiling_hz = min(floor_hz, low / MARGIN), max(ceiling_hz, high * MARGIN)
    prominences = []
    for block in np.array_split(samples, int(np.ceil(samples.size / (BLOCK_S * rate)))):
        sound = parselmouth.Sound(block, rate)
        cepstrogram = call(sound, "To PowerCepstrogram", 60, STEP_S, HIGHEST_HZ, 50)
        powers = call(cepstrogram, "To Matrix").values.T
        prominences.append(_prominences_db(powers, floor_hz, ceiling_hz).mean())
    return float(np.mean(prominences))


def _prominences_db(powers: Floats, floor_hz: float, ceiling_hz: float) -> Floats:
    """Each frame's cepstral peak, above a straight line fitted by Theil's method."""
    frames, count = powers.shape
    reach, box = SMOOTHING_BINS // 2, np.ones(SMOOTHING_BINS)
    between = np.pad((powers[:, 1:] + powers[:, :-1]) / 2, ((0, 0), (reach, reach)))
    sums = np.convolve(between.ravel(), box, "same").reshape(frames, -1)[:, reach : reach + count]
    widths = np.convolve(np.pad(np.ones(count - 1), reach), box, "valid")
    levels = 10 * np.log10(sums / widths + 1e-30)

    apart = count - count // 2
    slopes = np.median(levels[:, apart:] - levels[:, :-apart], axis=1) / apart
    intercepts = np.median(levels - slopes[:, None] * np.arange(count), axis=1)

    shortest, longest = 2 * HIGHEST_HZ / ceiling_hz, min(2 * HIGHEST_HZ / floor_hz, count - 2)
    first, last = int(np.ceil(shortest)), int(longest)
    left, here, right = (levels[:, first + shift : last + 1 + shift] for shift in (-1, 0, 1))
    is_peak = (here > left) & (here >= right)
    offsets = np.where(is_peak, 0.5 * (right - left), 0) / np.where(
        is_peak, 2 * here - left - right, 1
    )
    heights = here + 0.25 * (right - left) * offsets
    rows, best = np.arange(frames), heights.argmax(axis=1)
    places = np.clip(first + best + offsets[rows, best], shortest, longest)
    return np.asarray(heights[rows, best] - slopes * places - intercepts)
