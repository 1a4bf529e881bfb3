"""Each participant's least-squares line, which is all that the mixed model needs to know."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from speechmart.endpoints.block import Block
from speechmart.repeatability.crossed import pick
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot

NO_SPREAD = 1e-9  # squared months; visits on different days are far above this
ROUNDING = 1e-14  # of the sums here, for values from -1 to 1
MIN_SCALE_DF = 10
MIN_LOG_GAIN = 0.02
TIMING = 5  # how many of the fields of `Lines` follow from the visits' times alone
GROUP_VISITS = 400  # fitted at once; keeps the working arrays near the processor


@dataclass(frozen=True)
class Lines:
    """Arrays of participants × features, with zero where a participant has no value.

    Those that follow from the visits' times alone have one column if there are no gaps.
    """

    count: Floats  # the visits with a value
    follow_ups: Floats  # those of them that are follow-up
    mean_month: Floats
    spread: Floats  # the sum of squares of the months about their mean
    bend_spread: Floats  # and that of the squared months about their own line
    mean: Floats
    slope: Floats  # zero for a single visit
    squares: Floats  # the sum of the squared residuals
    scatter: Floats  # of their absolute values
    bend: Floats  # and of their products with the squared months

    def __iter__(self) -> Iterator[Floats]:
        return iter(vars(self).values())

    def select(self, features: Integers) -> "Lines":
        return Lines(*(pick(part, features) for part in self))

    def among(self, people: Integers) -> "Lines":
        return self if len(people) == len(self.mean) else Lines(*(part[people] for part in self))

    @property
    def retests(self) -> Floats:
        """Each participant's visits beyond those that their line uses up."""
        return np.asarray(self.count - (self.count > 0) - (self.spread > 0))

    @property
    def is_followed(self) -> Flags:
        """Who has a slope that reaches beyond the retest window."""
        return np.asarray((self.follow_ups > 0) & (self.spread > 0))

    @property
    def residual_ss(self) -> Floats:
        return np.asarray(self.squares.sum(axis=0))


class Visits:
    """Some rows of a block, to which a line is fitted for each of the codes 0, 1, ... in `people`.

    This is the one step that reads every value. Participants with equally many visits are stacked
    as participants × visits × features, and fitted together.
    """

    def __init__(
        self, rows: Integers, people: Integers, months: Any = 0.0, is_follow_up: Any = False
    ) -> None:
        sizes, order = np.bincount(people), np.argsort(people, kind="stable")
        firsts, self.n_people = np.cumsum(sizes) - sizes, len(sizes)
        times = np.array(np.broadcast_arrays(months, is_follow_up, rows)[:2], float)
        self.groups = []
        for size in np.unique(sizes):
            alike, step = np.flatnonzero(sizes == size), max(1, GROUP_VISITS // size)
            for start in range(0, len(alike), step):
                who = alike[start : start + step]
                places = order[firsts[who, None] + np.arange(size)]
                when, is_later = times[:, places, None]
                self.groups.append((who, rows[places], _Timing(when, is_later, None)))
        self.timing = np.empty((TIMING, self.n_people, 1))
        for who, _, timing in self.groups:
            self.timing[:, who] = timing.sums
        self.spread = self.timing[3, :, 0]  # of each participant's months

    def lines(self, block: Block) -> Lines:
        shape = (self.n_people, len(block.features))
        timings, sums = self.timing, np.empty((len(fields(Lines)) - TIMING, *shape))
        for who, rows, timing in self.groups:
            values = block.at(rows)
            totals = _weigh(timing.weights, values)
            if np.isnan(totals).any():
                is_missing = np.isnan(values)
                values[is_missing] = 0
                timing = _Timing(timing.months, timing.is_follow_up, ~is_missing)
                if timings is self.timing:
                    timings = np.broadcast_to(timings, (TIMING, *shape)).copy()
                timings[:, who], totals = timing.sums, _weigh(timing.weights, values)
            mean, slope = timing.take_out_line(values, totals)
            squares, bend = _weigh(values, values), _weigh(timing.bends, values)
            scatter = _weigh(np.ones_like(timing.months), np.abs(values, out=values))
            sums[:, who] = mean, slope, squares, scatter, bend
        lines = Lines(*timings, *sums)
        # A value that never moves must show no slope, or rounding could pass for a steady change.
        rounding = ROUNDING**2 * lines.count
        lines.slope[lines.spread * lines.slope**2 < rounding] = 0
        is_exact = lines.squares < rounding
        lines.squares[is_exact] = lines.scatter[is_exact] = lines.bend[is_exact] = 0
        return lines


class _Timing:
    """When a stack of participants have values. `present` is None if they have them all."""

    def __init__(self, months: Floats, is_follow_up: Floats, present: Flags | None) -> None:
        self.months, self.is_follow_up = months, is_follow_up
        self.weights = np.ones_like(months) if present is None else present.astype(float)
        self.count = _weigh(np.ones_like(months), self.weights)
        mean_month = _weigh(months, self.weights) / self.count.clip(1)
        self.offsets = (months - mean_month[:, None]) * self.weights
        rounding = _weigh(np.ones_like(months), self.offsets) / self.count.clip(1)
        self.offsets -= rounding[:, None] * self.weights  # or a level would leak into the slope
        self.spread = _weigh(self.offsets, self.offsets)
        self.spread *= self.spread > NO_SPREAD
        self.bends = months**2 * self.weights
        self.take_out_line(self.bends, _weigh(months**2, self.weights))
        bend_spread, follow_ups = _weigh(self.bends, self.bends), _weigh(is_follow_up, self.weights)
        bend_spread *= bend_spread > 1e-12
        self.sums = self.count, follow_ups, mean_month, self.spread, bend_spread

    def take_out_line(self, values: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """Turns values, with zero for each gap, into residuals. Returns the means and slopes."""
        mean = totals / self.count.clip(1)
        slope = _weigh(self.offsets, values) / np.where(self.spread > 0, self.spread, np.inf)
        if self.weights.shape[2] == 1:
            values -= np.dstack([self.weights, self.offsets]) @ np.stack([mean, slope], axis=1)
        else:
            values -= mean[:, None] * self.weights
            values -= slope[:, None] * self.offsets
        return mean, slope


def _weigh(weights: Floats, values: Floats) -> Floats:
    """The sum of products over each participant's visits."""
    if weights.shape[2] == 1:
        return np.asarray((weights.swapaxes(1, 2) @ values)[:, 0])
    return np.asarray(np.einsum("pvf,pvf->pf", weights, values))


def presence(values: Floats) -> Flags:
    """Which values are known. One column serves all if every feature has the same gaps."""
    present = ~np.isnan(values)
    return present[:, :1] if (present == present[:, :1]).all() else present


def prefers_log(raw: Lines, raw_unit: Floats, logs: Lines, logged: Block) -> Flags:
    """Whether each all-positive feature's scatter about its lines clearly grows with its level.

    This is Box and Cox's criterion, with absolute residuals so that one outlier cannot decide it.
    """
    retests = raw.retests
    df = retests.sum(axis=0)
    typical = np.exp(logged.centre + logged.unit * divide(dot(logs.mean, retests), df))
    raw_scatter = raw.scatter.sum(axis=0) * (raw_unit / typical)
    log_scatter = logs.scatter.sum(axis=0) * logged.unit
    margin = np.maximum(MIN_LOG_GAIN, 2.5 / df.clip(1))
    return np.asarray((raw_scatter > 1e-9 * df) & (log_scatter * np.exp(margin) < raw_scatter))
