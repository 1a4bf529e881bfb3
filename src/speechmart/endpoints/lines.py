"""Each participant's least-squares line, which is all that the mixed model needs to know."""

from dataclasses import dataclass, fields

import numpy as np

from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot
from speechmart.session_means import sum_by

NO_SPREAD = 1e-9  # squared months; visits on different days are far above this
MIN_SCALE_DF = 10
MIN_LOG_GAIN = 0.02


@dataclass(frozen=True)
class Lines:
    """Arrays of participants × features, with zero where a participant has no value."""

    count: Floats  # the visits with a value
    mean_month: Floats
    spread: Floats  # the sum of squares of the months about their mean
    mean: Floats
    slope: Floats  # zero for a single visit
    residuals: Floats  # visits × features

    @classmethod
    def fit(cls, values: Floats, people: Integers, months: Floats) -> "Lines":
        """Fit visits × features, in which NaN is missing. `people` has codes from zero."""
        present = presence(values)
        has_gaps = not present.all()
        count = sum_by(people, present)
        share = 1 / count.clip(1)
        mean_month = sum_by(people, present, months) * share
        offsets = (months[:, None] - mean_month[people]) * present
        spread = sum_by(people, offsets**2)
        spread *= spread > NO_SPREAD
        filled = np.where(present, values, 0) if has_gaps else values
        mean = sum_by(people, filled) * share
        residuals = filled - mean[people]
        if has_gaps:
            residuals *= present
        slope = sum_by(people, residuals * offsets) / np.where(spread > 0, spread, np.inf)
        residuals -= slope[people] * offsets
        timing = (np.broadcast_to(part, mean.shape) for part in (count, mean_month, spread))
        return cls(next(timing), next(timing), next(timing), mean, slope, residuals)

    def select(self, features: Integers | slice) -> "Lines":
        return Lines(*(getattr(self, field.name)[:, features] for field in fields(self)))

    @property
    def retests(self) -> Floats:
        """Each participant's visits beyond those that their line uses up."""
        return np.asarray(self.count - (self.count > 0) - (self.spread > 0))

    @property
    def residual_ss(self) -> Floats:
        return dot(self.residuals, self.residuals)


def presence(values: Floats) -> Flags:
    """Which values are known. One column serves all if every feature has the same gaps."""
    present = ~np.isnan(values)
    return present[:, :1] if (present == present[:, :1]).all() else present


def prefers_log(values: Floats, people: Integers, months: Floats, cohorts: Integers) -> Flags:
    """Whether each all-positive feature's scatter clearly grows with its level.

    This is Box and Cox's criterion, with absolute residuals so that one outlier cannot decide it.
    The scatter is about each participant's line or, with few repeated visits, each cohort's mean.
    """
    lines = Lines.fit(values, people, months)
    if lines.retests.sum(axis=0).max() < MIN_SCALE_DF:
        people, months = cohorts, np.zeros(len(cohorts))
        lines = Lines.fit(values, people, months)
    logs = Lines.fit(np.log(values), people, months)
    retests = lines.retests
    df = retests.sum(axis=0)
    typical = np.exp(divide(dot(logs.mean, retests), df))
    raw_scatter, log_scatter = (np.abs(fit.residuals).sum(axis=0) for fit in (lines, logs))
    margin = np.maximum(MIN_LOG_GAIN, 2.5 / df.clip(1))
    has_scatter = raw_scatter > 1e-9 * typical * df
    return np.asarray(has_scatter & (log_scatter * typical * np.exp(margin) < raw_scatter))
