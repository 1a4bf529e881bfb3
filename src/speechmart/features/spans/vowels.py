"""Finds held vowels among other speech, and says which vowel each is."""

from collections.abc import Collection

import numpy as np

from speechmart.features.aligned.cepstra import (
    STEP_S,
    Mask,
    Spectra,
    runs,
    unliftered,
    with_slopes,
)
from speechmart.features.aligned.model import Frames, acoustic_model
from speechmart.readers.base import Span

# The English phones that stand for each vowel.
VOWEL_PHONES = {
    "a": ("AA", "AO", "AH", "AE"),
    "e": ("EH", "EY"),
    "i": ("IY", "IH"),
    "o": ("OW", "AO"),
    "u": ("UW", "UH"),
}
# In frames: a stretch longer than a vowel in a word, a break in the voice, and a whole vowel.
STEADY, LONGEST_BREAK, SHORTEST = 41, 25, 50
# The SD of the spectrum's shape within a steady stretch. A strained voice wavers more, and is
# known by keeping to one vowel for longer.
MOST_DRIFT = {STEADY: 1.8, 3 * STEADY: 2.8}
MOST_RIPPLE_DB = 3.5  # the level of repeated syllables rises and falls by more
LEAST_STEADY = 0.6  # of a vowel's time; very slow speech has steady moments too
FADE_DB = 18
ANOTHER_VOWEL = 3  # a difference in log likelihood that repeats of one vowel seldom reach
LONGEST_EDGE = 150  # frames of unsteady onset or fade that may belong to a vowel
# The mean cepstrum of read speech, which stands in for the microphone's where little was read.
USUAL_CEPSTRUM = np.array([48, 11, 9, 18, 2, -4, -2, -2, -2, -1, 0, -2, 2])
USUAL_WEIGHT = 300  # in frames
VOWEL_LEVEL = 10  # the first cepstrum of a vowel, above the mean of speech


def find_steady(spectra: Spectra) -> Mask:
    """The frames of sounds whose spectrum keeps its shape for longer than in any word."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

    cepstra = unliftered(spectra.cepstra())[:, 1:9]
    level, is_steady = uniform_filter1d(spectra.level_db, 5), np.zeros(len(cepstra), bool)
    ripple = level - uniform_filter1d(level, STEADY)
    for frames, most_drift in MOST_DRIFT.items():
        shape = uniform_filter1d(cepstra, frames // 6 | 1, axis=0)
        mean = uniform_filter1d(shape, frames, axis=0)
        variance = (uniform_filter1d(shape**2, frames, axis=0) - mean**2).sum(axis=1)
        is_loud = minimum_filter1d(level, frames) > spectra.quiet_db
        is_even = uniform_filter1d(ripple**2, frames) < MOST_RIPPLE_DB**2
        is_steady |= maximum_filter1d(is_loud & is_even & (variance < most_drift**2), frames)
    return is_steady


def find_vowels(
    spectra: Spectra, is_steady: Mask, is_read: Mask, wanted: Collection[str]
) -> list[tuple[Span, str]]:
    """Each held vowel outside the texts that were read, named as /a/, /i/ or one of `wanted`."""
    cepstra = spectra.cepstra()
    speech = cepstra[is_read & spectra.is_sound]
    cepstra -= (speech.sum(axis=0) + USUAL_WEIGHT * USUAL_CEPSTRUM) / (len(speech) + USUAL_WEIGHT)
    is_held = is_steady & ~is_read
    cores = [
        (first, end) for first, end in runs(is_held) if is_held[first] and end - first >= STEADY
    ]
    names = _name([cepstra[first:end] for first, end in cores], wanted) if cores else []
    found: list[tuple[int, int, str]] = []
    for (first, end), vowel in zip(cores, names, strict=True):
        floor = max(spectra.quiet_db, float(np.median(spectra.level_db[first:end])) - FADE_DB)
        stops = np.flatnonzero(np.append((spectra.level_db < floor) | is_read | is_held, True))
        start = stops[stops < first].max(initial=-1) + 1
        first = max(start, first - LONGEST_EDGE, found[-1][1] if found else 0)
        end = min(stops[stops >= end].min(), end + LONGEST_EDGE)
        if found and found[-1][2] == vowel and first - found[-1][1] < LONGEST_BREAK:
            first = found.pop()[0]
        found.append((int(first), int(end), vowel))
    return [
        ((first * STEP_S, end * STEP_S), vowel)
        for first, end, vowel in found
        if end - first >= SHORTEST and is_held[first:end].mean() >= LEAST_STEADY
    ]


def _name(held: list[Frames], wanted: Collection[str]) -> list[str]:
    """In dysarthria every vowel may lie nearest to /a/. So a vowel that seems to be missing is
    given the sounds that are much more like it than the others of their name are."""
    vowels = sorted({"a", "i", *wanted})
    fits = np.array([[_fit(cepstra, vowel) for vowel in vowels] for cepstra in held])
    names = fits.argmax(axis=1)
    for missing in [n for n, vowel in enumerate(vowels) if vowel in wanted and n not in names]:
        leads = fits.max(axis=1) - fits[:, missing]
        clearest = np.array([leads[names == name].max() for name in names])
        names[leads < np.minimum(clearest - ANOTHER_VOWEL, clearest / 2)] = missing
    return [vowels[name] for name in names]


def _fit(cepstra: Frames, vowel: str) -> float:
    model, features = acoustic_model(), with_slopes(cepstra)[::5]
    features[:, 0] += VOWEL_LEVEL - np.median(features[:, 0])
    middles = model.plain_senones(VOWEL_PHONES[vowel])[:, 1]
    return float(model.score(features, middles).mean(axis=1).max())
