"""How the variances change when participants are left out, for every feature at once.

Normal theory takes no account of heavy tails, where one person can make or break an ICC. The
jackknife over participants does. Its mean squares are updated in closed form, with no refit: those
between and within participants are exact on balanced data, and close with missing sessions.
"""

from functools import cached_property
from typing import Any

import numpy as np

from speechmart.repeatability.intervals import t_critical
from speechmart.repeatability.layout import divide, standardise
from speechmart.repeatability.reml import Components
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot
from speechmart.session_means import sum_by

SMALLEST_SHARE = 1e-12  # a smaller remainder of a sum of squares is rounding
# Three given people are all absent from 3-5% of resamples, so a 95% interval must do without them.
MOST_LEFT_OUT = 3


class Jackknife:
    """Takes the sessions × features that `fit` was fitted to.

    A *shift* is the change in the logarithm of a mean square when participants are left out.
    Arrays named `between`, `within` and `residual` hold each participant's share of a sum of
    squares, as participants × features.
    """

    def __init__(
        self, values: Floats, participants: Integers, occasions: Integers, fit: Components
    ) -> None:
        self.participants, self.occasions, self.fit = participants, occasions, fit
        present = ~np.isnan(values)
        self.present = present[:, :1] if (present == present[:, :1]).all() else present
        self.sizes = sum_by(participants, self.present)
        self.retest_shares = _shares((self.sizes - 1).clip(0))
        self.deviations, self.unit = standardise(values)
        means = sum_by(participants, self.deviations) / self.sizes.clip(1)
        self.deviations -= means[participants]
        if not self.present.all():
            self.deviations *= self.present
        participant, *errors = fit.variances
        self.weights = _shares(divide(self.sizes, self.sizes * participant + sum(errors)))
        means -= dot(self.weights, means)
        self.levels = divide(means, np.sqrt(dot(self.weights, means**2)))  # in SDs
        self.between = self.weights * self.levels**2

    @cached_property
    def within(self) -> Floats:
        """The occasion and residual variances together."""
        return _shares(sum_by(self.participants, self.deviations**2))

    @cached_property
    def residual(self) -> Floats:
        _, occasion, residual = self.fit.variances
        shrinkage = divide(occasion, sum_by(self.occasions, self.present) * occasion + residual)
        residuals = (sum_by(self.occasions, self.deviations) * shrinkage)[self.occasions]
        residuals -= self.deviations
        residuals *= self.present
        return _shares(sum_by(self.participants, np.square(residuals, out=residuals)))

    def ratio_shifts(self, error: Floats, left_out: Flags | None = None) -> Floats:
        """The shift of F, the mean square between participants over that of `error`: without
        each participant in turn, or else without all of `left_out` at once."""
        parts: list[Any] = [self.between, self.weights * self.levels, self.weights, self.sizes > 0]
        parts += [error, self.retest_shares]
        if left_out is not None:
            parts = [(part * left_out).sum(axis=0) for part in parts]
        squares, pull, weight, people, errors, retests = parts
        rest = 1 - squares - divide(pull**2, 1 - weight)
        # Where nothing varies without them, the error's shift must not cancel this one.
        rest[rest < SMALLEST_SHARE] = SMALLEST_SHARE**2
        df = self.fit.n_participants - 1
        between: Floats = np.log(rest * divide(df, (df - people).clip(0)))
        return between - _error_shifts(errors, retests)

    def ratio_se(self, error: Floats) -> Floats:
        """The standard error of log F. Two or three outliers would mask each other, so it is
        raised until the interval holds the estimate without the most extreme few."""
        count = self.fit.n_participants
        place = (count // MOST_LEFT_OUT).clip(1, MOST_LEFT_OUT)[None]
        se = self._se(self.ratio_shifts(error))
        for shares in (self.between, error):
            smallest = np.take_along_axis(np.sort(shares, axis=0), -place, axis=0)
            shift = self.ratio_shifts(error, shares >= smallest)
            se = np.fmax(se, np.abs(shift) / t_critical(count - 1))
        return se

    def sem_se(self) -> Floats:
        """The standard error of the logarithm of the SEM."""
        return self._se(_error_shifts(self.residual, self.retest_shares)) / 2

    def _se(self, shifts: Floats) -> Floats:
        count = self.fit.n_participants.clip(1)
        centred = (shifts - shifts.sum(axis=0) / count) * (self.sizes > 0)
        return np.asarray(np.sqrt(dot(centred, centred) * (count - 1) / count))


def _shares(parts: Floats) -> Floats:
    return divide(parts, parts.sum(axis=0))


def _error_shifts(squares: Floats, retests: Floats) -> Floats:
    """From the shares of the sum of squares, and of its degrees of freedom, that are left out."""
    rest = np.where(retests < 1 - SMALLEST_SHARE, 1 - retests, np.nan)
    return np.asarray(np.log((1 - squares).clip(SMALLEST_SHARE) / rest))
