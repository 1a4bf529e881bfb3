"""The size of a two-arm trial that compares slopes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from speechmart.endpoints.block import SIGNIFICANT, Columns, first_reason
from speechmart.endpoints.progression import MONTH_DAYS, Timeline
from speechmart.repeatability.stacks import Floats
from speechmart.repeatability.trials import participants_per_arm
from speechmart.settings.endpoints import EndpointSettings
from speechmart.settings.repeatability import Trial

KEY = ["cohort", "task", "feature_set", "feature"]
FITTED = ["scale", "status", "n_participants", "slope_per_month", "p", "sd_slope", "sd_residual"]
NO_ERROR = ["no_sem", "within_day_error", "undated_error"]


class SlopeTrial(NamedTuple):
    months: Sequence[float]  # of each visit
    is_like_study: bool
    slowing: float
    alpha: float
    power: float
    dropout: float

    @classmethod
    def of(cls, settings: EndpointSettings, timeline: Timeline) -> "SlopeTrial":
        """By default, the visits are as many and span as long as a typical participant's."""
        months = settings.visit_months
        if months is None and timeline.has_follow_up:
            months = np.linspace(0, max(1, round(timeline.length)), timeline.n_visits).tolist()
        terms = settings.slowing, settings.alpha, settings.power, settings.dropout
        return cls(months or [], settings.visit_months is None, *terms)

    @property
    def length(self) -> float:
        return self.months[-1] - self.months[0] if self.months else np.nan

    def error(self, fit: Columns) -> Floats:
        """The error of one participant's slope. Two visits each support no other schedule."""
        spread = len(self.months) * np.var(self.months) if self.months else np.nan
        is_known = (fit["status"] != "two_visits") | self.is_like_study
        return np.where(is_known, fit["sd_residual"] / np.sqrt(spread), np.nan)

    def size(self, fit: Columns, slope: Floats) -> Floats:
        """The participants an arm, if `slope` is the true one. NaN gives NaN."""
        found, asked = np.full(len(slope), np.nan), ~np.isnan(slope)
        found[asked] = participants_per_arm(
            self.error(fit)[asked] / np.sqrt(2),  # which counts an error at each of two ends
            fit["sd_slope"][asked],
            self.slowing * slope[asked],
            alpha=self.alpha,
            power=self.power,
            dropout=self.dropout,
        )
        return found


def least_slope(fit: Columns) -> Floats:
    """The slowest change that the interval allows, as a positive number; NaN if it allows none."""
    slowest = np.maximum(fit["low"], -fit["high"])
    return np.where(slowest > 0, slowest, np.nan)


def plan_from_slopes(
    plans: pd.DataFrame, progression: pd.DataFrame, trials: Sequence[Trial]
) -> pd.DataFrame:
    """Complete `trial_plans` from the mixed model.

    It serves the trials that list their visits, and those for which the retests give no error.
    """
    plans = plans.assign(source="retests")
    if plans.empty:
        return plans
    plans = plans.astype({"n_followed": "Int64", "scale": object, "status": object})
    fits = plans[KEY].merge(
        progression.reindex(columns=[*KEY, *FITTED]).astype(dict.fromkeys(KEY, "str")), "left"
    )
    named = {trial.name: trial for trial in trials}
    for _, rows in plans.groupby(["trial", "duration_days"], dropna=False):
        trial = named.get(rows.trial.iloc[0], Trial(name="default"))
        fit, days = fits.loc[rows.index], rows.duration_days.iloc[0]
        if not trial.visit_months:
            lacks_error = rows.status.isin(NO_ERROR) & (days > 0)
            fit = fit[lacks_error & (fit.status == "ok")]
        if len(fit):
            months = trial.visit_months or [0, days / MONTH_DAYS]
            found = _plan(
                trial,
                months,
                {c: fit[c].to_numpy(float if c in FITTED[2:] else object) for c in FITTED},
            )
            for column, values in found.items():
                plans.loc[fit.index, column] = values
    return plans


def _plan(trial: Trial, months: list[float], fit: Columns) -> dict[str, Any]:
    terms = trial.alpha, trial.power, trial.dropout
    design = SlopeTrial(sorted(months * trial.sessions), False, 1, *terms)
    change = fit["slope_per_month"] * design.length
    difference = np.where(fit["p"] < SIGNIFICANT, trial.slowing * np.abs(change), np.nan)
    if trial.difference:
        difference = np.full(len(change), abs(trial.difference))
    if trial.sd_change:
        fit = fit | {"sd_slope": np.full(len(change), trial.sd_change / design.length)}
    scale = trial.scale or ("raw" if trial.difference or trial.sd_change else fit["scale"])
    gaps = {
        "too_little_follow_up": fit["status"] != "ok",
        "other_scale": fit["scale"] != scale,
        "no_clear_change": np.isnan(difference),
    }
    status = first_reason(gaps)
    sizes = design.size(fit, np.where(status == "ok", difference / design.length, np.nan))
    return {
        "source": "progression",
        "scale": np.where(fit["scale"] == "log", "log", "raw"),
        "duration_days": design.length * MONTH_DAYS,
        "n_followed": np.nan_to_num(fit["n_participants"]).astype(int),
        "mean_change": change,
        "sem": fit["sd_residual"],
        "sd_change": fit["sd_slope"] * design.length,
        "difference": difference,
        "n_per_arm": sizes,
        "n_total": 2 * sizes,
        "status": status,
    }
