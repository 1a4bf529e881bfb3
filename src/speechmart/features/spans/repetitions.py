"""Finds a run of repeated syllables (diadochokinesis) among other speech."""

import numpy as np

from speechmart.features.aligned.cepstra import STEP_S, Mask, Spectra, runs, unliftered
from speechmart.features.aligned.model import Frames
from speechmart.readers.base import Span

# In frames: a break for breath, the shortest run, and the period of a syllable or of "pataka".
LONGEST_BREAK, SHORTEST, PERIODS = 45, 200, range(10, 150)
FEWEST_PERIODS = 4
LEAST_RHYTHM = 0.3  # the spectrum's correlation with itself a period later; near 0 in a sentence
WINDOW = 300  # the pace of repetition drifts, so rhythm is measured a few seconds at a time


def find_repetitions(spectra: Spectra, is_taken: Mask) -> list[Span]:
    """Stretches between pauses in which the spectrum comes round again and again."""
    is_sound = spectra.is_sound & (spectra.level_db > -25) & ~is_taken
    for first, end in runs(is_sound)[1:-1]:
        is_sound[first:end] |= end - first < LONGEST_BREAK
    shape = unliftered(spectra.cepstra())[:, :6]
    found = []
    for first, end in runs(is_sound):
        if is_sound[first] and end - first >= SHORTEST:
            parts = np.array_split(shape[first:end], max((end - first) // WINDOW, 1))
            if np.median([_rhythm(part) for part in parts]) >= LEAST_RHYTHM:
                found.append((first * STEP_S, end * STEP_S))
    return found


def _rhythm(shape: Frames) -> float:
    """The highest peak of the autocorrelation that follows a trough."""
    from scipy.signal import fftconvolve

    centred = shape - shape.mean(axis=0)
    lags = min(PERIODS.stop, len(shape) // FEWEST_PERIODS)
    products = fftconvolve(centred, centred[::-1], axes=0).sum(axis=1)[len(shape) - 1 :][:lags]
    correlation = products / products[0]
    is_after_trough = np.minimum.accumulate(correlation) < 0
    return float((correlation * is_after_trough)[PERIODS.start :].max())
