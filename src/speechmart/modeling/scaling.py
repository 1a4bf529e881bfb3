"""Putting features on one scale, and filling their gaps."""

from dataclasses import dataclass

import numpy as np

from speechmart.modeling.columns import Matrix

NORMAL_IQR = 1.349
LINEAR_RANGE = 2.0  # robust standard deviations, past which values are drawn in logarithmically
FARTHEST = 6.0  # standard deviations


def _compress_tails(values: Matrix, median: Matrix, spread: Matrix) -> Matrix:
    with np.errstate(over="ignore"):
        compressed: Matrix = np.arcsinh(
            np.clip((values - median) / (spread * LINEAR_RANGE), -1e30, 1e30)
        )
    return compressed


@dataclass(frozen=True)
class Scaler:
    """Acoustic features have long tails, so they are drawn in before being standardised."""

    median: Matrix
    spread: Matrix
    mean: Matrix
    gain: Matrix  # 0 for a feature that never varied

    @classmethod
    def fit(cls, values: Matrix) -> "Scaler":
        count = len(values) - np.isnan(values).sum(axis=0)
        ordered = np.sort(values, axis=0)  # NaN last; many times faster than nanquantile
        least, low, median, high, most = (
            np.nan_to_num(ordered[np.rint(share * (count - 1)).astype(int), np.arange(len(count))])
            for share in (0, 0.25, 0.5, 0.75, 1)
        )
        del ordered
        quartiles = high / NORMAL_IQR - low / NORMAL_IQR
        spread = np.where(quartiles > 0, quartiles, most / 4 - least / 4)
        spread[spread == 0] = 1
        compressed = _compress_tails(values, median, spread)
        gaps, count = np.isnan(compressed), np.maximum(count, 1)
        compressed[gaps] = 0
        mean = (compressed.sum(axis=0, dtype=float) / count).astype(np.float32)
        compressed -= mean
        compressed[gaps] = 0
        deviation = np.sqrt(np.square(compressed, out=compressed).sum(axis=0, dtype=float) / count)
        gain = np.divide(1, deviation, out=np.zeros(len(count)), where=deviation > 0)
        return cls(median, spread, mean, gain.astype(np.float32))

    def apply(self, values: Matrix) -> Matrix:
        """Standard scores. A gap gets the training mean, which is 0."""
        scaled = _compress_tails(values, self.median, self.spread)
        scaled -= self.mean
        scaled *= self.gain
        scaled[np.isnan(scaled)] = 0
        return np.clip(scaled, -FARTHEST, FARTHEST, out=scaled)
