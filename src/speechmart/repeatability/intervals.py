"""Intervals and tests for ICCs, from REML's estimates and their covariance.

On balanced data these are McGraw and Wong's F-based formulas. Their mean squares do not exist
when sessions are missing, so the participants' mean square is replaced by the combination of the
three variances that is uncorrelated with the error variances, and every degree of freedom is
Satterthwaite's.

Those formulas assume normal data. Each limit and p-value is therefore the more cautious of theirs
and one from the jackknife's standard error.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from speechmart.repeatability.layout import divide
from speechmart.repeatability.reml import Components
from speechmart.repeatability.stacks import Floats, Integers, apply, dot

TAIL = 0.025
GRADES = ("poor", "moderate", "good", "excellent")
GRADE_FLOORS = (0.5, 0.75, 0.9)
GOOD = 0.75
MIN_DF = 1.0  # a single mean square never has fewer
MAX_REACH = 30.0  # keeps the exponential of a limit finite


class IccPivot:
    """The participants' mean square / (odds × error + noise), which follows F at the true odds.

    `jackknife_se` is the standard error of the logarithm of that mean square over the error.
    """

    def __init__(self, fit: Components, jackknife_se: Floats, with_occasion: bool) -> None:
        self.jackknife_se, self.jackknife_df = jackknife_se, fit.n_participants - 1
        self.errors, self.spread = fit.variances[1:], fit.covariance[1:, 1:]
        (occasion, both), (_, residual) = self.spread
        occasion = occasion + fit.is_unshared
        adjugate = np.array([[residual, -both], [-both, occasion]])
        shared = fit.covariance[1:, 0]
        self.noise = divide(-apply(adjugate, shared), occasion * residual - both**2)
        self.counted = np.array([[float(with_occasion)], [1.0]])
        self.error = (self.counted * self.errors).sum(axis=0)
        self.odds = divide(fit.variances[0], self.error)
        self.noise_odds = divide(dot(self.noise, self.errors), self.error)
        self.between = fit.variances[0] + dot(self.noise, self.errors)
        self.between_df = _df(self.between, fit.covariance[0, 0] + dot(self.noise, shared))

    def _expected(self, odds: Floats | float) -> tuple[Floats, Floats]:
        weights = odds * self.counted + self.noise
        expected = dot(weights, self.errors)
        return expected, _df(expected, dot(weights, apply(self.spread, weights)))

    def shifted_odds(self, shifts: Floats) -> Floats:
        """The ICC's odds, were the logarithm of F to change by `shifts`."""
        return np.asarray((self.odds + self.noise_odds) * np.exp(shifts) - self.noise_odds).clip(0)

    def interval(self) -> tuple[Floats, Floats]:
        error_df = self._expected(self.odds)[1]
        normal = -np.log(special.fdtri(self.between_df, error_df, [[1 - TAIL], [TAIL]]))
        odds = self.shifted_odds(_wider(normal, self.jackknife_se, self.jackknife_df))
        low, high = odds / (1 + odds)
        return low, high

    def p_above(self, icc: float) -> Floats:
        """The one-sided p-value against a true ICC of `icc` or less."""
        expected, df = self._expected(icc / (1 - icc))
        ratio = divide(self.between, expected)
        t = divide(np.log(ratio.clip(1e-300)), self.jackknife_se)
        jackknifed = np.nan_to_num(special.stdtr(self.jackknife_df, -t))
        return np.asarray(np.maximum(special.fdtrc(self.between_df, df, ratio), jackknifed))


def _wider(normal: Floats, jackknife_se: Floats, df: Integers) -> Floats:
    """Two limits, as distances from an estimate's logarithm, each moved out to the jackknife's."""
    reach = np.nan_to_num(t_critical(df) * jackknife_se).clip(max=MAX_REACH)
    return np.array([np.minimum(normal[0], -reach), np.maximum(normal[1], reach)])


def _df(estimate: Floats, variance: Floats) -> Floats:
    return divide(2 * estimate**2, variance).clip(MIN_DF)


def sem_interval(fit: Components, jackknife_se: Floats) -> Floats:
    df = fit.residual_df.clip(MIN_DF)
    normal = np.log(df / special.chdtri(df, [[TAIL], [1 - TAIL]])) / 2
    return np.asarray(fit.sem * np.exp(_wider(normal, jackknife_se, fit.n_participants - 1)))


def t_critical(df: Floats | Integers) -> Floats:
    distinct, places = np.unique(df.clip(MIN_DF), return_inverse=True)
    return np.asarray(special.stdtrit(distinct, 1 - TAIL)[places])


def grades(icc: Floats, low: Floats, high: Floats) -> NDArray[np.object_]:
    """The grade, if the whole interval earns it; and the range of grades that it spans."""
    names = np.array(
        [[(a, a) if a == b else ("uncertain", f"{a} to {b}") for b in GRADES] for a in GRADES],
        object,
    )
    found = names[np.digitize(low, GRADE_FLOORS), np.digitize(high, GRADE_FLOORS)]
    found[np.isnan(low)] = "uncertain", None
    found[np.isnan(icc)] = None
    return np.asarray(found.T)


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjustment, over the values that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted
