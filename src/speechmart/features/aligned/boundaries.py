"""Places each boundary between phones, once the search has settled which phones were said.

The acoustic model alone is often 20 ms out, and in slow speech its errors grow with the pace. So
its opinion is weighed with what a phonetician looks for: the moment when the spectrum moves
fastest from one sound to the next. A boundary is the mean over all timings, by their probability.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from speechmart.features.aligned.cepstra import STEP_S, Spectra
from speechmart.features.aligned.model import (
    FIRST,
    LAST,
    SILENCE,
    Frames,
    Indices,
    acoustic_model,
)
from speechmart.features.aligned.network import WORST_FRAME, Evidence, Path

Floats = NDArray[np.float64]

STOPS, AFFRICATES = ("P", "T", "K", "B", "D", "G"), ("CH", "JH")
NASALS, GLIDES = ("M", "N", "NG"), ("L", "R", "W", "Y")
SIBILANTS = {"S": "S", "Z": "S", "SH": "SH", "ZH": "SH"}  # each with its voiceless twin
VOICING_BANDS, BURST_BANDS, HISS_BANDS = slice(0, 4), slice(12, None), slice(18, None)
# These are in frames at the usual pace: how far a boundary may move, how much of each phone
# stands for its spectrum, and the blur of a slope.
REACH, SAMPLED, BLUR = 10, 4.5, 1.1
# Neighbouring frames say much the same, so the model's likelihoods are far too confident.
MODEL_WEIGHT, CHANGE_WEIGHT = 0.07, 5
# Powers of the energy. An echo prolongs a sound's logarithm, so a fall is judged by its loudness.
CONTRAST_POWER, LOUDNESS_POWER = 0.1, 0.3
RELEASE_DB = 4


def place_boundaries(
    spectra: Spectra, evidence: Evidence, path: Path, edges: Indices, phones: Sequence[str]
) -> Floats:
    """The time in seconds of each of `edges`, which are the frames between `phones`.

    Whatever lies between words is one SILENCE among the phones.
    """
    reach, bands = int(REACH * evidence.stretch), spectra.bands()
    bands = bands / (bands.mean() + 1e-9) + 1e-6
    candidates = edges[:, None] + np.arange(-reach, reach + 1)
    changes = CHANGE_WEIGHT * np.log(_changes(bands, candidates, phones, evidence.stretch) + 0.02)
    changes[(candidates <= 0) | (candidates >= edges[-1])] = -np.inf
    changes[[0, -1]] = np.where(np.arange(-reach, reach + 1) == 0, 0, -np.inf)
    scores = list(_scores(evidence, path, edges, phones, reach))
    forward = _sum_timings(scores, changes)
    backward = _sum_timings([each[::-1, ::-1] for each in scores[::-1]], changes[::-1, ::-1])
    logs = forward + changes + backward[::-1, ::-1]
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    frames = np.average(candidates, axis=1, weights=weights)
    _assign_shared(frames, phones, bands, evidence.stretch)
    return np.asarray(STEP_S * frames).round(3)


def _changes(bands: Frames, candidates: Indices, phones: Sequence[str], stretch: float) -> Floats:
    """How fast the spectrum moves from each phone to the next at each candidate, from 0 to 1."""
    from scipy.ndimage import gaussian_filter1d

    def slopes(values: Frames) -> Frames:
        steps = np.diff(values, axis=0, prepend=values[:1])
        return np.asarray(gaussian_filter1d(steps, BLUR * stretch, axis=0))

    contrast = bands**CONTRAST_POWER
    moves, falls = slopes(contrast), -slopes(bands**LOUDNESS_POWER)
    edges, sampled = candidates[:, candidates.shape[1] // 2], int(SAMPLED * stretch)
    changes = np.zeros(candidates.shape)
    for n, (left, right) in enumerate(pairwise(phones), 1):
        nearby = candidates[n].clip(0, len(bands) - 1)
        if right in STOPS + AFFRICATES and left not in (*STOPS, SILENCE):
            fading = VOICING_BANDS if left in NASALS else slice(None)
            changes[n] = falls[nearby, fading].sum(axis=1)
        elif left in SIBILANTS and right in NASALS + GLIDES:
            changes[n] = falls[nearby, HISS_BANDS].sum(axis=1)
        else:
            before = contrast[edges[n - 1] : edges[n]][-sampled:].mean(axis=0)
            after = contrast[edges[n] : edges[n + 1]][:sampled].mean(axis=0)
            changes[n] = moves[nearby] @ (after - before)
    changes = changes.clip(0)
    return np.asarray(changes / (changes.max(axis=1, keepdims=True) + 1e-12))


def _scores(
    evidence: Evidence, path: Path, edges: Indices, phones: Sequence[str], reach: int
) -> Iterator[Floats]:
    """For each phone, the weighted log likelihoods of its states at the frames within reach."""
    from scipy.ndimage import gaussian_filter1d

    model, stretch = acoustic_model(), evidence.stretch
    features = gaussian_filter1d(evidence.features, 0.3 * np.sqrt(stretch**2 - 1) + 1e-3, axis=0)
    padded, words = (
        (SILENCE, *phones, SILENCE),
        np.pad(path.word[edges[:-1]], 1, constant_values=-1),
    )
    for n, phone in enumerate(phones):
        frames = np.arange(edges[n] - reach, edges[n + 1] + reach).clip(0, edges[-1] - 1)
        if phone == SILENCE:
            scores = path.between[None, frames]
        else:
            place = FIRST * (words[n] != words[n + 1]) + LAST * (words[n + 1] != words[n + 2])
            senones = np.array(model.senones(phone, padded[n], padded[n + 2], place))
            scores = model.score(features[frames], senones) - path.best[frames]
        yield MODEL_WEIGHT / stretch * np.maximum(scores, -WORST_FRAME, dtype=float)


def _sum_timings(scores: Sequence[Floats], changes: Floats) -> Floats:
    """The forward algorithm: the log probability of all the timings that lead to each candidate."""
    arrivals, width = np.zeros(changes.shape), changes.shape[1]
    for n, states in enumerate(scores):
        totals = np.full(states.shape[1] + 1, -np.inf)
        totals[:width] = arrivals[n] + changes[n]
        for state in states:
            running = np.append(0, state.cumsum())
            totals[1:] = np.logaddexp.accumulate(totals - running)[:-1] + running[1:]
            totals[0] = -np.inf
        arrivals[n + 1] = totals[-width:]
    return arrivals


def _assign_shared(frames: Floats, phones: Sequence[str], bands: Frames, stretch: float) -> None:
    """Gives a closure or a hiss that two phones share to the second, as in "bad boy" and "his
    son". No boundary can be heard there, unless the first stop is released."""
    from scipy.ndimage import gaussian_filter1d

    level = gaussian_filter1d(10 * np.log10(bands[:, BURST_BANDS].sum(axis=1)), stretch / 2)
    for n, (left, right) in enumerate(pairwise(phones), 1):
        is_shared = left in SIBILANTS and SIBILANTS[left] == SIBILANTS.get(right)
        if left in STOPS and right in STOPS + AFFRICATES:
            first, edge, end = frames[n - 1 : n + 2].round().astype(int)
            both = level[first:end]
            floor = np.maximum(np.minimum.accumulate(both), np.minimum.accumulate(both[::-1])[::-1])
            is_shared = (both - floor)[: edge - first].max() < RELEASE_DB
        if is_shared:
            frames[n] = min(frames[n], frames[n - 1] + stretch)
