"""Two searches of a recording: the second is fitted to the speaker, the microphone and the pace."""

import numpy as np

from speechmart.features.aligned.cepstra import WARPS, Mask, Spectra, runs, with_slopes
from speechmart.features.aligned.model import Frames, Indices, acoustic_model
from speechmart.features.aligned.network import Evidence, Path, PromptNetwork

# Other speech scores this far under the best phone. The allowance grows with how badly the
# speaker's own words fit, so that unclear words are not taken for other speech.
FIRST_ALLOWANCE, ALLOWANCE, MISFIT_WEIGHT = 5.0, 2.5, 1.5
OTHER_ALLOWANCE = -2.0  # a held /i/ fits the word "the" better than any phone out of context
SLOWEST = 4.0
SAMPLED_FRAMES = 100  # enough to choose a warp and an offset


def search_adapted(
    network: PromptNetwork, spectra: Spectra, quietness: Frames, is_other: Mask | None = None
) -> tuple[Path, Evidence]:
    """`is_other` marks held vowels or a second voice, which are kept out of the words and out of
    the fit to the speaker."""
    is_other = np.zeros_like(spectra.is_sound) if is_other is None else is_other
    cepstra = spectra.cepstra()
    cepstra -= np.average(cepstra, axis=0, weights=(spectra.is_sound & ~is_other) + 1e-6)
    allowance = np.where(is_other, OTHER_ALLOWANCE, FIRST_ALLOWANCE)
    evidence = Evidence(with_slopes(cepstra), quietness, allowance.astype(np.float32))
    path = network.search(evidence)
    spoken = np.flatnonzero(path.word >= 0)
    if not spoken.size:
        return path, evidence

    fit, senones = network.fit(path, evidence.features)
    phones = [
        network.phone_of[path.state[first]]
        for first, _ in runs(network.segments(path)[1])
        if path.word[first] >= 0
    ]
    typical = sum(map(acoustic_model().typical_frames, phones))
    stretch = float(np.clip(spoken.size / typical, 1, SLOWEST))
    allowance[~is_other] = ALLOWANCE + MISFIT_WEIGHT * max(-float(np.median(fit[spoken])), 0)
    sampled = spoken[:: max(spoken.size // SAMPLED_FRAMES, 1)]
    cepstra, warp = _fit_to_speaker(spectra, cepstra, stretch, sampled, senones[sampled])
    features = with_slopes(cepstra, stretch)
    evidence = Evidence(features, quietness, allowance.astype(np.float32), stretch, warp)
    return network.search(evidence), evidence


def _fit_to_speaker(
    spectra: Spectra, cepstra: Frames, stretch: float, frames: Indices, senones: Indices
) -> tuple[Frames, float]:
    """The cepstra with the warp and the offset that make these frames most like their senones."""
    centre = cepstra[frames].mean(axis=0)

    def warped(warp: float) -> Frames:
        each = spectra.cepstra(warp)
        return np.asarray(each - each[frames].mean(axis=0) + centre)

    tried = np.vstack([with_slopes(warped(warp), stretch, frames) for warp in WARPS])
    scores, means, precisions = (
        part.reshape(len(WARPS), frames.size, -1)
        for part in acoustic_model().expected(tried, np.tile(senones, len(WARPS)))
    )
    best = int(scores.sum(axis=(1, 2)).argmax())
    cepstra = warped(WARPS[best])
    offset = np.average(cepstra[frames] - means[best], axis=0, weights=precisions[best])
    return np.asarray(cepstra - offset), WARPS[best]
