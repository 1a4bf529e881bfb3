"""Slow modulation of a held vowel's pitch or amplitude."""

from collections.abc import Sequence

import numpy as np

from speechmart.features.clinical.contours import Floats

BAND_HZ = (2.0, 15.0)
SEGMENT_S = 2.0
SHORTEST_S = 0.75  # three cycles of a 4 Hz tremor
NO_TREMOR = "no tremor"
PEAK_HZ = 1.0  # a tremor's power lies within this of its rate
LEAST_SHARE = 0.6  # of the band's power per octave


def tremor(
    log_contours: Sequence[Floats], step_s: float, least_depth_pct: float
) -> tuple[float | str, float]:
    """Rate in Hz, and depth as the percentage by which a sine of equal power would swing.

    Every voice wanders, so there is a rate only where one rhythm stands out, and is deep enough.
    """
    size = 8 * round(SEGMENT_S / step_s)
    hz = np.fft.rfftfreq(size, step_s)
    in_band = (hz >= BAND_HZ[0]) & (hz <= BAND_HZ[1])
    spectra = [_spectrum(contour, step_s, size)[in_band] for contour in log_contours]
    hz, power = hz[in_band], np.average(spectra, axis=0, weights=list(map(len, log_contours)))

    per_octave = hz * power + 1e-300  # which discounts drift
    is_near = np.abs(hz - hz[per_octave.argmax()]) <= PEAK_HZ
    share = per_octave[is_near].sum() / per_octave.sum()
    is_tremor = share >= LEAST_SHARE and _depth_pct(power[is_near]) >= least_depth_pct
    rate_hz = float(np.average(hz[is_near], weights=per_octave[is_near] ** 2 + 1e-300))
    return rate_hz if is_tremor else NO_TREMOR, _depth_pct(power)


def _depth_pct(power: Floats) -> float:
    return float(100 * np.sqrt(2 * power.sum()))


def _spectrum(contour: Floats, step_s: float, size: int) -> Floats:
    width = min(contour.size, round(SEGMENT_S / step_s))
    spare = contour.size - width
    starts = np.linspace(0, spare, 1 + int(np.ceil(12 * spare / width))).astype(int)
    segments = contour[starts[:, None] + np.arange(width)]
    trend = np.vander(np.linspace(-1, 1, width), 3)
    segments -= (trend @ np.linalg.lstsq(trend, segments.T)[0]).T
    # As a share of the mean: in decibels, one brief dip would outweigh a whole tremor.
    segments = np.exp(segments)
    segments = segments / segments.mean(axis=1, keepdims=True) - 1

    # Flat but for its ends, so that a short vowel counts in full.
    taper = np.sin(np.pi / 2 * np.minimum(4 * np.bartlett(width), 1)) ** 2
    spectra = np.abs(np.fft.rfft(segments * taper, size)) ** 2
    return np.asarray(spectra.mean(axis=0) * 2 / (size * (taper**2).sum()))
