"""Every statistic of a feature, from one value a session (Stegmann 2020, Data Analysis)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from speechmart.repeatability.influence import influence
from speechmart.repeatability.intervals import GOOD, IccPivot, grades, sem_interval, t_critical
from speechmart.repeatability.jackknife import Jackknife
from speechmart.repeatability.layout import divide
from speechmart.repeatability.reml import Components, fit
from speechmart.repeatability.stacks import Floats, Integers, dot
from speechmart.repeatability.trend import trend
from speechmart.session_means import sum_by

Columns = dict[str, NDArray[Any]]

DETECTABLE = 1.96 * np.sqrt(2)
MIN_ERROR_DF = 5
AS_ZERO = 1e-12  # of a feature's size: a smaller value, such as an SD of 3e-16, is a rounded zero
MAX_EXPONENT = 700.0  # beyond which the exponential overflows
PARTS = ("participant", "occasion", "residual")
_ZERO_NAMES = np.array(
    [", ".join(p for bit, p in enumerate(PARTS) if n >> bit & 1) or None for n in range(8)], object
)


def describe(
    values: Floats, participants: Integers, occasions: Integers, order: Floats
) -> tuple[Columns, Components]:
    """`order` numbers each session for the trend. The columns are those of `repeatability`, and
    a few that only `influence` and `trials` use."""
    raw = fit(values, participants, occasions)
    is_ok = raw.status == "ok"
    jackknife = Jackknife(values, participants, occasions, raw)
    agreement = IccPivot(raw, jackknife.ratio_se(jackknife.within), with_occasion=True)
    consistency = IccPivot(raw, jackknife.ratio_se(jackknife.residual), with_occasion=False)
    low, high = agreement.interval()
    columns: Columns = {"n_sessions": raw.n_sessions, "n_participants": raw.n_participants}

    def add(names: str, rows: Any) -> None:
        columns.update(zip(names.split(), rows, strict=True))

    smallest, largest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=0)
    positive = np.flatnonzero(is_ok & (smallest > AS_ZERO * largest))
    logs, typical = _logarithms(values.take(positive, axis=1), participants)
    log = fit(logs, participants, occasions)

    def widened(rows: Any) -> Floats:
        full = np.full((len(rows), len(is_ok)), np.nan)
        full[:, positive] = rows
        return full

    add("var_participant var_occasion var_residual", raw.variances * raw.unit**2)
    add("icc icc_low icc_high sem mdc", [raw.icc, low, high, raw.sem, DETECTABLE * raw.sem])
    limits = np.outer([1, -DETECTABLE, DETECTABLE], log.sem)
    add("wscv loa_low loa_high", widened(100 * np.expm1(limits)))
    columns["status"] = raw.status
    columns["mean"] = divide(np.sum(values, axis=0, where=~np.isnan(values)), raw.n_sessions)
    columns["zero_variance"] = _ZERO_NAMES[np.array([1, 2, 4]) @ (raw.variances == 0)]
    add("grade grade_range", grades(raw.icc, low, high))
    columns["p_good"] = agreement.p_above(GOOD)
    columns |= influence(values, jackknife, agreement)
    columns["icc_consistency"] = divide(raw.variances[0], raw.variances[0] + raw.variances[2])
    add("icc_consistency_low icc_consistency_high", consistency.interval())
    add("sem_low sem_high", sem_interval(raw, jackknife.sem_se()))
    log_limits = sem_interval(log, Jackknife(logs, participants, occasions, log).sem_se())
    add("wscv_low wscv_high", widened(100 * np.expm1(log_limits.clip(max=MAX_EXPONENT))))
    slopes = trend(jackknife, order) if is_ok.any() else np.zeros((3, 1))
    add("trend trend_low trend_high", np.where(is_ok, slopes, np.nan))

    log_sem, log_limit, typical = widened([log.sem, _change_limit(log), typical])
    # Box and Cox's criterion on the residuals alone: it asks whether error grows with the level.
    is_log = log_sem * typical < raw.sem
    columns["scale"] = np.array([None, "raw", "log"], object)[is_ok * (1 + is_log)]
    columns["log_sem"] = log_sem
    columns["change_limit"] = np.where(is_log, log_limit, _change_limit(raw))
    add("error_sd log_error_sd", [raw.error_sd, *widened([log.error_sd])])
    return columns, raw


def _logarithms(values: Floats, participants: Integers) -> tuple[Floats, Floats]:
    """The logarithms, and the geometric mean with each participant weighted by their retests."""
    reference = np.fmax.reduce(values, initial=0)  # dividing first keeps a large offset's digits
    logs = np.log(values / reference)
    present = ~np.isnan(logs)
    sizes = sum_by(participants, present)
    means = sum_by(participants, np.where(present, logs, 0)) / sizes.clip(1)
    retests = (sizes - 1).clip(0)
    return logs, reference * np.exp(divide(dot(means, retests), retests.sum(axis=0)))


def _change_limit(model: Components) -> Floats:
    """How far 95% of a stable participant's sessions lie from their true level."""
    error = model.variances[1:].sum(axis=0)
    df = divide(2 * error**2, model.covariance[1:, 1:].sum(axis=(0, 1)))
    # A large shift between just two occasions has one degree of freedom, whose t quantile of 12.7
    # would hide every change.
    df = np.maximum(df, np.minimum(model.residual_df, MIN_ERROR_DF))
    return np.asarray(t_critical(df) * model.error_sd)
