"""Sessions arranged as a grid of participants and occasions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from speechmart.problems import InputError
from speechmart.repeatability.stacks import Flags, Floats, Integers
from speechmart.session_means import sum_by

MAX_COLUMNS = 2000
MAX_CELLS = 20_000_000
BATCH_CELLS = 500_000  # keeps a batch's working arrays near the processor
WORTH_SHARING = 128  # fewer features than this are quicker pooled with the other odd ones


def codes_of(*keys: ArrayLike) -> Integers:
    """0, 1, ... for each distinct combination of the keys, in sorted order."""
    codes = np.zeros(1, np.intp)
    for key in keys:
        levels, level = np.unique(np.asarray(key), return_inverse=True)
        codes = np.unique(codes * len(levels) + level, return_inverse=True)[1]
    return codes


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """NaN where the divisor is zero."""
    return np.asarray(np.divide(top, np.where(np.equal(bottom, 0), np.nan, bottom)))


def standardise(values: Floats) -> tuple[Floats, Floats]:
    """Each feature moved into -1 to 1, with zero for NaN; and the unit that it is then in."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    unit = np.where(high > low, high / 2 - low / 2, 1)
    scaled = values - (low / 2 + high / 2)
    scaled /= unit
    scaled[np.isnan(scaled)] = 0
    return scaled, unit


@dataclass(frozen=True)
class Layout:
    """The factor with more levels gives the rows, because a fit costs the cube of the columns."""

    rows: Integers
    columns: Integers
    shape: tuple[int, int]
    participant_axis: int

    @classmethod
    def of(cls, participants: Integers, occasions: Integers) -> "Layout":
        people, times = int(participants.max()) + 1, int(occasions.max()) + 1
        if min(people, times) > MAX_COLUMNS or people * times > MAX_CELLS:
            raise InputError(
                f"{people:,} participants on {times:,} occasions: one of the two must be at most "
                f"{MAX_COLUMNS:,}, and their product {MAX_CELLS:,}. Use visit numbers instead.",
                "too_large",
            )
        if people >= times:
            return cls(participants, occasions, (people, times), 0)
        return cls(occasions, participants, (times, people), 1)

    def grid(self, values: Floats | Flags) -> Floats:
        """Rows × columns × features, with zero where there was no session."""
        cells = np.zeros((*self.shape, values.shape[1]))
        cells[self.rows, self.columns] = values
        return cells

    def batches(self, present: Flags, features: Integers) -> Iterator[tuple[Integers, Flags]]:
        """Some features and the sessions that they have: one column of them, if all agree."""
        size = max(1, BATCH_CELLS // (self.shape[0] * self.shape[1]))
        complete = np.asarray(present.all(axis=0))[features]
        for batch in _split(features[complete], size):
            yield batch, present[:, batch[:1]]
        gappy = features[~complete]
        known = present.take(gappy, axis=1)
        packed = np.ascontiguousarray(np.packbits(known, axis=0).T)
        _, patterns, counts = np.unique(
            packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True, return_counts=True
        )
        # Features that miss only whole rows are nearly as quick to fit together.
        seen = sum_by(self.rows, known)
        is_whole = ((seen == 0) | (seen == np.bincount(self.rows)[:, None])).all(axis=0)
        enough = np.where(is_whole, size, min(size, WORTH_SHARING)).clip(max=len(features))
        is_shared = counts[patterns] >= enough
        for pattern in np.unique(patterns[is_shared]):
            for batch in _split(gappy[patterns == pattern], size):
                yield batch, present[:, batch[:1]]
        for kind in (is_whole, ~is_whole):
            for batch in _split(gappy[kind & ~is_shared], size):
                yield batch, present.take(batch, axis=1)


def _split(features: Integers, size: int) -> list[Integers]:
    return np.array_split(features, -(-len(features) // size)) if features.size else []
