"""Tells voices apart by their timbre: how the spectrum differs from the model's for each sound."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechmart.features.aligned.cepstra import Mask, Spectra, to_mask, unliftered
from speechmart.features.aligned.model import CEPSTRA, PHONES, VOWELS, Frames, acoustic_model
from speechmart.features.aligned.network import Path
from speechmart.readers.base import Span

SONORANTS = (*VOWELS, "L", "M", "N", "R", "W", "Y")
QUIETEST_DB = -20
# How much each coefficient varies between one person's sentences. Loudness is left out.
USUAL_SD = np.linspace(1.15, 0.42, CEPSTRA - 1)
FEWEST_FRAMES = 15


@dataclass(frozen=True)
class Timbre:
    residuals: Frames  # in units of USUAL_SD
    is_sonorant: Mask

    @classmethod
    def measure(cls, spectra: Spectra, features: Frames, path: Path) -> "Timbre":
        model, best = acoustic_model(), path.rivals.argmax(axis=1)
        is_sonorant = np.isin(PHONES, SONORANTS)[best] & (spectra.level_db > QUIETEST_DB)
        middles = model.plain_senones(PHONES)[best[is_sonorant], 1]
        residuals = spectra.cepstra()
        residuals[is_sonorant] -= model.expected(features[is_sonorant], middles)[1]
        return cls(np.asarray(unliftered(residuals)[:, 1:] / USUAL_SD, np.float32), is_sonorant)

    def of(self, spans: list[Span]) -> NDArray[np.float32] | None:
        """The mean timbre in these spans; None if they hold too little voice."""
        chosen = self.residuals[to_mask(spans, self.is_sonorant.size) & self.is_sonorant]
        return chosen.mean(axis=0) if len(chosen) >= FEWEST_FRAMES else None

    def distance(self, some: list[Span], others: list[Span]) -> float:
        """About 1 between two parts of one person's sentence."""
        one, other = self.of(some), self.of(others)
        return 0 if one is None or other is None else float(np.sqrt(np.mean((one - other) ** 2)))
