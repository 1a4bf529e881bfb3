"""Some features' values at every visit, on the scale on which they are analysed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.repeatability.blocks import Values
from speechmart.repeatability.stacks import Flags, Floats, Integers

Columns = dict[str, NDArray[Any]]

ASSESSMENTS, COMPOSITES = "assessments", "composites"  # analysed as if they were feature sets
ROUNDING = 1e-13  # of a feature's size: averaging equal values can leave this much
SIGNIFICANT = 0.05


@dataclass
class Block:
    """A feature's value on its scale is `centre + unit × at(visits)`, so no square can overflow."""

    sets: list[str]  # each feature's set
    features: list[str]
    raw: Values  # visits × features, with NaN for missing
    low: Floats  # each feature's least raw value
    high: Floats
    is_log: Flags

    def __post_init__(self) -> None:
        ends = np.array([self.low, self.high])
        ends[:, self.is_log] = np.log(ends[:, self.is_log])
        low, high = ends / 2
        self.centre, half_range = low + high, high - low
        varies = half_range > ROUNDING * np.maximum(np.abs(self.centre), self.is_log)
        self.unit = np.where(varies, half_range, 1)
        self._factor, self._logged = varies / self.unit, np.flatnonzero(self.is_log)

    @classmethod
    def of(cls, sets: list[str], features: list[str], values: Values) -> "Block":
        """The features on their raw scale. An infinite value is a missing one."""
        low, high = np.array([np.fmin.reduce(values), np.fmax.reduce(values)], float)
        if np.isinf([low, high]).any():
            return cls.of(sets, features, np.where(np.isinf(values), np.nan, values))
        return cls(sets, features, values, low, high, np.zeros(len(features), bool))

    def with_logs(self, is_log: Flags) -> "Block":
        return replace(self, is_log=is_log.copy())

    def select(self, features: Integers) -> "Block":
        """Some of the features, in rising order."""
        if len(features) == len(self.features):
            return self
        sets, names = ([texts[n] for n in features] for texts in (self.sets, self.features))
        bounds, raw = (self.low[features], self.high[features]), self.raw.take(features, axis=1)
        return Block(sets, names, raw, *bounds, self.is_log[features])

    def split(self) -> Iterator["Block"]:
        """Each feature as a block of its own, which holds on to no other's values."""
        columns = np.empty(self.raw.shape[::-1], self.raw.dtype)
        for first in range(0, len(self.raw), 512):  # in pieces, which is several times quicker
            columns[:, first : first + 512] = self.raw[first : first + 512].T
        for n, column in enumerate(columns):
            parts = self.low[[n]], self.high[[n]], self.is_log[[n]]
            yield Block([self.sets[n]], [self.features[n]], column[:, None].copy(), *parts)

    def at(self, visits: Integers) -> Floats:
        """A new array of the values at some visits, from -1 to 1, with a last axis of features."""
        values = np.asarray(self.raw[visits], float)
        if self.is_log.all():
            np.log(values, out=values)
        elif self._logged.size:
            values[..., self._logged] = np.log(values.take(self._logged, axis=-1))
        values -= self.centre
        values *= self._factor
        return values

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
