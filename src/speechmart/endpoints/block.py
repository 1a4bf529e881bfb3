"""Some features' values at every visit, on the scale on which they are analysed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.repeatability.stacks import Flags, Floats, Integers

Columns = dict[str, NDArray[Any]]

ASSESSMENTS, COMPOSITES = "assessments", "composites"  # analysed as if they were feature sets
ROUNDING = 1e-13  # of a feature's size: averaging equal values can leave this much
SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Block:
    """A feature's value on its scale is `centre + unit × values`, so no square can overflow."""

    feature_set: str
    features: list[str]
    values: Floats  # visits × features, from -1 to 1, with NaN for missing
    is_log: Flags
    centre: Floats
    unit: Floats

    @classmethod
    def of(cls, feature_set: str, features: list[str], values: Floats, is_log: Flags) -> "Block":
        scaled = np.array(values)
        scaled[:, is_log] = np.log(values[:, is_log])
        low, high = np.fmin.reduce(scaled) / 2, np.fmax.reduce(scaled) / 2
        centre, half_range = low + high, high - low
        varies = half_range > ROUNDING * np.maximum(np.abs(centre), is_log)
        unit = np.where(varies, half_range, 1)
        scaled -= centre
        scaled *= varies / unit
        return cls(feature_set, features, scaled, is_log, centre, unit)

    def at(self, visits: Integers) -> "Block":
        return (
            self if len(visits) == len(self.values) else replace(self, values=self.values[visits])
        )

    @property
    def noise(self) -> Floats:
        """The variance of `values` that rounding alone could explain."""
        size = np.maximum(np.abs(self.centre), self.is_log)
        return np.asarray((ROUNDING * (1 + size / self.unit).clip(max=1 / ROUNDING)) ** 2)


def first_reason(reasons: dict[str, Any], otherwise: str | None = "ok") -> NDArray[np.object_]:
    """For each feature, the first of the reasons that holds."""
    holds = np.broadcast_arrays(*reasons.values())
    places = np.select(holds, range(len(reasons)), len(reasons))
    return np.asarray(np.array([*reasons, otherwise], object)[places])
