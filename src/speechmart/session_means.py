"""A session's value of a feature: the mean over takes, then over items.

An item with more takes therefore weighs no more than another. The `session_features` table is the
same calculation in SQL.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

NESTING = ("session_id", "task", "item")  # from the outside in; an item holds takes


class SessionMeans:
    """The mean of some recordings' values for each distinct combination of the columns `by`.

    Takes are averaged first, then items, and then tasks and sessions unless `by` keeps them apart.

    Parameters
    ----------
    recordings
        A row for each recording, with the columns `by`, `session_id`, `task` and `item`.
    by
        The columns that tell one result from another.

    Attributes
    ----------
    rows
        The first recording of each result, sorted by `by`.
    row_numbers
        Each recording's position in `rows`.

    Examples
    --------
    >>> takes = pd.DataFrame({"participant_id": "p1", "session_id": "1", "task": "vowel",
    ...                       "item": ["a", "a", "a", "i"]})
    >>> SessionMeans(takes).of([[1], [2], [3], [10]])
    array([[6.]])
    """

    def __init__(
        self,
        recordings: pd.DataFrame,
        by: Sequence[str] = ("participant_id", "session_id", "task"),
    ) -> None:
        keys = list(dict.fromkeys([*by, *NESTING]))
        self.steps: list[Integers] = []  # the groups of each round of averaging
        self.row_numbers: Integers = np.arange(len(recordings))
        for count in range(len(keys), len(by) - 1, -1):
            groups = np.asarray(recordings.groupby(keys[:count], dropna=False).ngroup(), np.intp)
            recordings = recordings.iloc[first_rows(groups)]
            self.steps.append(groups)
            self.row_numbers = groups[self.row_numbers]
        self.rows = recordings
        self._changing = [g for g in self.steps if not np.array_equal(g, np.arange(len(g)))]

    @property
    def is_identity(self) -> bool:
        """Whether each recording is a row of its own, in the same place."""
        return not self._changing

    def of(self, values: ArrayLike) -> Floats:
        """Turn recordings × features into `rows` × features. NaN is missing, and is skipped."""
        means = np.array(values, float, copy=self.is_identity or None)
        for groups in self._changing:
            means = mean_by(groups, means)
        return means


def first_rows(groups: Integers) -> Integers:
    """The position where each of the group codes 0, 1, ... first appears."""
    return np.unique(groups, return_index=True)[1]


def sum_by(
    groups: Integers, values: Floats | NDArray[np.bool_], weights: Floats | None = None
) -> Floats:
    """A row of sums for each of the group codes 0, 1, ..."""
    weights = np.ones(len(groups)) if weights is None else weights
    shape = (groups.max(initial=-1) + 1, len(groups))
    members = sparse.csc_array((weights, groups, np.arange(len(groups) + 1)), shape)
    return np.asarray(members @ values)


def mean_by(groups: Integers, values: Floats) -> Floats:
    """A row of means for each of the group codes 0, 1, ..., all of which must be in use."""
    sizes = np.bincount(groups)
    if len(sizes) == len(groups):
        return values[np.argsort(groups)]
    sums = sum_by(groups, values)
    if not np.isnan(sums).any():
        return np.asarray((sums.T / sizes).T)
    present = ~np.isnan(values)
    counts = sum_by(groups, present)
    return sum_by(groups, np.where(present, values, 0)) / np.where(counts, counts, np.nan)
