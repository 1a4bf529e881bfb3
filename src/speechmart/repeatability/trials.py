"""Participants for a two-arm comparison of change from baseline."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from speechmart.repeatability.intervals import t_critical
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Floats, Integers
from speechmart.repeatability.statistics import AS_ZERO, Columns
from speechmart.session_means import mean_by, sum_by
from speechmart.settings.repeatability import RetestDesign, Trial

NEAR = 0.25  # a follow-up counts if it is within this share of the trial's duration
MIN_FOLLOWED = 5


def participants_per_arm(
    sem: ArrayLike,
    sd_change: ArrayLike,
    difference: ArrayLike,
    *,
    sessions: int = 1,
    alpha: float = 0.05,
    power: float = 0.8,
    dropout: float = 0.0,
) -> Floats:
    """How many participants to enrol in each arm, for a two-sided t test of change from baseline.

    Parameters
    ----------
    sem
        The SD of one session's error. Count the occasion variance in it unless all participants
        pass through the same occasions.
    sd_change
        The SD of participants' true changes.
    difference
        The difference in mean change between the arms that the trial must detect.
    sessions
        How many sessions are averaged at each end of the trial.
    alpha, power
        The two-sided significance level, and the chance of detecting the difference.
    dropout
        The share of participants expected to leave.

    Returns
    -------
    Whole numbers, in the shape of the first three arguments. NaN gives NaN.

    References
    ----------
    The SEM is that of Stegmann et al. (2020), Digit Biomark, doi:10.1159/000511671. The power is
    that of the noncentral t distribution, `scipy.stats.nct`.

    Examples
    --------
    >>> int(participants_per_arm(sem=1.0, sd_change=1.5, difference=1.0, sessions=2))
    52
    """
    variance = 2 * divide(sem, difference) ** 2 / sessions + divide(sd_change, difference) ** 2
    z = special.ndtri(1 - alpha / 2)
    # The last term is Guenther's allowance for estimating the variance.
    finish = np.ceil(2 * (z + special.ndtri(power)) ** 2 * variance + z**2 / 4).clip(2)
    # It falls a little short in the smallest trials, so the exact power has the last word.
    df = 2 * finish - 2
    critical = special.stdtrit(df, 1 - alpha / 2)
    shift = np.where(finish < 50, np.sqrt(divide(finish, 2 * variance)), np.nan)
    finish = finish + (special.nctdtr(df, shift, critical) > 1 - power)
    return np.asarray(np.ceil(np.round(finish / (1 - dropout), 9)))


def counts_occasions(sessions: pd.DataFrame, design: RetestDesign) -> bool:
    """Whether the occasion variance is part of a trial's error. It cancels between the arms if
    participants pass through the same occasions, as with visits, and not if each has their own."""
    if design.occasion != "label":
        return design.occasion == "date"
    used = sessions[sessions.is_used]
    return bool(used.occasion_level.nunique() > used.visit.nunique())


def final_sessions(sessions: pd.DataFrame, trial: Trial) -> tuple[pd.DataFrame, float]:
    """The sessions of each participant's visit nearest to the trial's end, and that end in days."""
    later = sessions[sessions.is_follow_up]
    is_dated = bool(later.elapsed_days.notna().any())
    if later.empty or (trial.duration_days and not is_dated):
        return later[:0], trial.duration_days or np.nan
    time = later.elapsed_days if is_dated else later.number
    last = time.groupby(later.participant_id).max()
    end = trial.duration_days or float(last.quantile(0.5, interpolation="lower"))
    gaps = (time - end).abs()
    near = later.assign(gap=gaps)[gaps <= NEAR * end]
    chosen = near.sort_values("gap", kind="stable").drop_duplicates("participant_id")
    is_chosen = later.visit == later.participant_id.map(chosen.set_index("participant_id").visit)
    return later[is_chosen], end if is_dated else np.nan


def plan(
    trial: Trial,
    estimates: Columns,
    baseline: Floats,
    people: Integers,
    final: Floats,
    doubt: str | None = None,
) -> Columns:
    """`baseline` has a row a visit, coded by `people`, and `final` a row for each of those codes.
    `doubt` is the status to give, in place of a size, where the error is not to be relied on."""
    is_given = trial.difference is not None or trial.sd_change is not None
    scale = trial.scale or ("raw" if is_given else None)
    is_log = np.full(final.shape[1], scale == "log") if scale else estimates["scale"] == "log"
    sem = np.where(is_log, estimates["log_sem"], estimates["sem"])

    def scaled(values: Floats) -> Floats:
        values = values.copy()
        logged = values[:, is_log]
        values[:, is_log] = np.log(
            np.where(logged > AS_ZERO * estimates["mean"][is_log].clip(0), logged, np.nan)
        )
        return values

    baseline = scaled(baseline)
    changes = scaled(final) - mean_by(people, baseline)
    is_known = ~np.isnan(changes)
    count = is_known.sum(axis=0)
    followed = np.where(count >= MIN_FOLLOWED, count, np.nan)
    mean = np.nansum(changes, axis=0) / followed
    variance = np.nansum((changes - mean) ** 2, axis=0) / (followed - 1)
    baseline_noise = (is_known / sum_by(people, ~np.isnan(baseline)).clip(1)).sum(axis=0) / followed
    true_variance = variance - sem**2 * (1 + baseline_noise)
    sd_change = np.sqrt(np.where((true_variance > 0) & (doubt is None), true_variance, np.nan))
    if trial.sd_change:
        sd_change = np.full(len(sem), trial.sd_change)
    is_clear = np.abs(mean) > t_critical(followed - 1) * np.sqrt(variance / followed)
    difference = np.where(is_clear, trial.slowing * np.abs(mean), np.nan)
    if trial.difference:
        difference = np.full(len(sem), abs(trial.difference))
    gaps = {
        "no_sem": np.isnan(sem),
        **({doubt: np.ones(len(sem), bool)} if doubt else {}),
        "too_little_follow_up": np.isnan(followed) & np.isnan(sd_change + difference),
        "no_clear_change": np.isnan(difference),
        "needs_sd_change": np.isnan(sd_change),
    }
    terms = trial.model_dump(include={"sessions", "alpha", "power", "dropout"})
    per_arm = participants_per_arm(np.nan if doubt else sem, sd_change, difference, **terms)
    return {
        "scale": np.array(["raw", "log"], object)[is_log.astype(int)],
        "sem": sem,
        "n_followed": count,
        "mean_change": mean,
        "sd_change": sd_change,
        "difference": difference,
        "n_per_arm": per_arm,
        "n_total": 2 * per_arm,
        "status": np.array([*gaps, "ok"], object)[
            np.select(list(gaps.values()), range(len(gaps)), len(gaps))
        ],
    }
