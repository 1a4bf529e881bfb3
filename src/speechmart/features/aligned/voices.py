"""Tells voices apart by their timbre: how the spectrum differs from the model's for each sound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechmart.features.aligned.cepstra import Mask, Spectra, to_mask, unliftered
from speechmart.features.aligned.model import (
    CEPSTRA,
    PHONES,
    VOWELS,
    Frames,
    Indices,
    acoustic_model,
)
from speechmart.features.aligned.network import Evidence, Path
from speechmart.readers.base import Span

SONORANTS = (*VOWELS, "L", "M", "N", "R", "W", "Y")
QUIETEST_DB = -20
# How much each coefficient varies between one person's sentences. Loudness is left out.
USUAL_SD = np.linspace(1.15, 0.42, CEPSTRA - 1)
# Within a sentence the last coefficients vary more than that, since they follow the pitch.
SPREAD = np.r_[np.full(CEPSTRA - 4, 0.9), 1.1, 1.25, 1.4]
FEWEST_FRAMES, BREAK_FRAMES, SENTENCE_FRAMES = 15, 20, 200  # of sonorants
DRIFT_FRAMES = 100  # a voice drifts, so frames beyond about this many add little certainty
CHANGED_VOICE = 38  # a contrast


@dataclass(frozen=True)
class Timbre:
    residuals: Frames  # in units of USUAL_SD
    is_sonorant: Mask
    level_db: Frames
    stretch: float  # slow speech has more frames, so each counts for less

    @classmethod
    def measure(cls, spectra: Spectra, evidence: Evidence, path: Path) -> "Timbre":
        model, best = acoustic_model(), path.rivals.argmax(axis=1)
        is_sonorant = np.isin(PHONES, SONORANTS)[best] & (spectra.level_db > QUIETEST_DB)
        middles = model.plain_senones(PHONES)[best[is_sonorant], 1]
        residuals = spectra.cepstra()
        residuals[is_sonorant] -= model.expected(evidence.features[is_sonorant], middles)[1]
        scaled = np.asarray(unliftered(residuals)[:, 1:] / USUAL_SD, np.float32)
        return cls(scaled, is_sonorant, spectra.level_db, evidence.stretch)

    def of(self, spans: list[Span]) -> NDArray[np.float32] | None:
        """The mean timbre in these spans; None if they hold too little voice."""
        chosen = self._within(spans)
        return chosen.mean(axis=0) if len(chosen) >= FEWEST_FRAMES else None

    def contrast(self, some: list[Span], others: list[Span]) -> float:
        """How surely two parts of a recording are in different voices."""
        one, other = self._within(some), self._within(others)
        if min(len(one), len(other)) < FEWEST_FRAMES:
            return 0
        return float(self._contrast(one.mean(axis=0) - other.mean(axis=0), len(one), len(other)))

    def odd_stretch(self) -> Mask | None:
        """The stretch between two breaks whose voice is most unlike the rest, if it is another's.

        In a long recording with many breaks, some stretch differs by chance, so it must do more.
        """
        frames = np.flatnonzero(self.is_sonorant)
        breaks = np.flatnonzero(np.diff(frames) > BREAK_FRAMES) + 1
        cuts = np.r_[0, breaks, frames.size]
        sums = np.pad(self.residuals[frames], ((1, 0), (0, 0))).cumsum(axis=0)[cuts]
        sentences = max(frames.size / self.stretch / SENTENCE_FRAMES, 1)
        best, found = CHANGED_VOICE * np.log(cuts.size + 2) * np.sqrt(sentences), None
        for first in range(1, cuts.size - 1):
            inside = cuts - cuts[first]
            lasts = np.flatnonzero(np.minimum(inside, frames.size - inside) >= 2 * FEWEST_FRAMES)
            inside, total = inside[lasts, None], sums[lasts] - sums[first]
            differences = total / inside - (sums[-1] - total) / (frames.size - inside)
            contrasts = self._contrast(differences, inside[:, 0], frames.size - inside[:, 0])
            if contrasts.max(initial=0) > best:
                best, found = contrasts.max(), [first, lasts[contrasts.argmax()]]
        if found is None:
            return None
        gaps = zip(frames[breaks - 1] + 1, frames[breaks], strict=True)
        edges = [0, *(a + self.level_db[a:b].argmin() for a, b in gaps), self.level_db.size]
        is_odd = np.zeros_like(self.is_sonorant)
        is_odd[edges[found[0]] : edges[found[1]]] = True
        return is_odd

    def _within(self, spans: list[Span]) -> Frames:
        return self.residuals[to_mask(spans, self.is_sonorant.size) & self.is_sonorant]

    def _contrast(self, difference: Frames, count: int | Indices, other: int | Indices) -> Frames:
        """The squared difference of two mean timbres, over its variance within one voice."""
        variance = self.stretch * (1 / count + 1 / other) + 1 / DRIFT_FRAMES
        return np.asarray(np.mean((difference / SPREAD) ** 2, axis=-1) / variance)
