"""Smoothed cepstral peak prominence, by Praat."""

import numpy as np

from speechmart.features.clinical.contours import Floats
from speechmart.features.smile_set import TOO_SHORT

# The usual step is 2 ms, which costs five times as much and ranks voices the same.
# At 20 ms, where the frames happen to fall moves a short clip's value by 0.3 dB.
STEP_S = 0.01
USUAL_RANGE_HZ, MARGIN = (60.0, 330.0), 1.1
BLOCK_S = 60  # Praat holds the whole cepstrogram in memory
SHORTEST_S = 0.1  # its analysis window


def cpps(
    samples: Floats, rate: float, pitch_hz: Floats | None = None, step_s: float = STEP_S
) -> float | str:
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
        cepstrogram = call(sound, "To PowerCepstrogram", 60, step_s, 5000, 50)
        smoothing = (False, 0.01, 0.001)
        peak = (floor_hz, ceiling_hz, 0.05, "Parabolic")
        trend = (0.001, 0, "Straight", "Robust")
        prominences.append(call(cepstrogram, "Get CPPS", *smoothing, *peak, *trend))
    return float(np.mean(prominences))
