"""How fast each feature changes in one cohort, and whether a straight line can be trusted."""

from functools import cached_property

import numpy as np
import pandas as pd

from speechmart.endpoints.block import Block, Columns, first_reason
from speechmart.endpoints.linear import Estimates
from speechmart.endpoints.lines import Lines, Visits, presence
from speechmart.endpoints.mixed import fit_mixed
from speechmart.repeatability.intervals import t_critical
from speechmart.repeatability.layout import codes_of, divide
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot
from speechmart.session_means import mean_by, sum_by

MONTH_DAYS = 30.4375
MIN_FOLLOWED = 3
MIN_ERROR_DF = 5
MIN_DROPOUTS = 5
CLEAR_BEND = 0.1  # the curve's distance from a straight line, as a share of the whole change
ESTIMATED = (
    "slope_per_month slope_se df low high p start sd_start sd_slope correlation sd_residual "
    "change_limit p_curved bend p_dropout"
)


class Timeline:
    """When some participants were seen. `visits` is sorted by participant, and then by month.

    `whole` is the timeline of the task, whose lines serve any part of it.
    """

    def __init__(self, visits: pd.DataFrame, whole: "Timeline | None" = None) -> None:
        dated = visits[visits.month.notna()]
        self.rows = dated.index.to_numpy()
        self.people, self.participants = pd.factorize(dated.participant_id)
        self.members = (whole or self).participants.get_indexer(self.participants)
        self.months = dated.month.to_numpy(float)
        self.is_follow_up = dated.is_follow_up.to_numpy(bool)
        by_person = dated.groupby(self.people)
        self.is_followed = (by_person.is_follow_up.any() & (by_person.size() > 1)).to_numpy(bool)
        self.has_follow_up = bool(self.is_followed.sum() >= MIN_FOLLOWED)
        self.length = 0.0  # the typical follow-up, in months
        self.n_visits = 0  # the typical number of different months with a visit
        if self.has_follow_up:
            self.length = float(np.median(by_person.month.max()[self.is_followed]))
            counts = dated.month.round().groupby(self.people).nunique()
            self.n_visits = max(2, int(np.median(counts[self.is_followed])))

    @cached_property
    def visits(self) -> Visits:
        return Visits(self.rows, self.people, self.months, self.is_follow_up)

    @cached_property
    def leaving(self) -> tuple[Integers, Integers, Floats] | None:
        """Each participant's latest visit of each period, that period, and whether they then left
        less the share who did. None if too few left."""
        people, step = self.people, self.length / (self.n_visits - 1)
        periods = np.round(self.months / step)
        is_last = np.append(people[1:] != people[:-1], True)
        latest = np.flatnonzero(is_last | np.append(periods[1:] != periods[:-1], True))
        groups, leaves = codes_of(periods[latest]), is_last[latest]
        shares = (np.bincount(groups, leaves) / np.bincount(groups))[groups]
        if (leaves * (shares <= 0.5)).sum() < MIN_DROPOUTS:
            return None
        tells = leaves != shares  # a period says nothing if all stay, or all leave
        return self.rows[latest[tells]], codes_of(groups[tells]), (leaves - shares)[tells]


def varies_within(block: Block, lines: Lines) -> Flags:
    within = lines.residual_ss + dot(lines.spread, lines.slope**2)
    return np.asarray(within > block.noise * lines.count.sum(axis=0))


def progression(block: Block, timeline: Timeline, lines: Lines) -> Columns:
    """The columns of the `progression` table, from the lines of the timeline's participants."""
    count = len(block.features)
    columns: Columns = {name: np.full(count, np.nan) for name in ESTIMATED.split()}
    columns["is_singular"] = np.full(count, None, object)
    columns["n_participants"] = np.full(count, (lines.count > 0).sum(axis=0))
    columns["n_sessions"] = np.full(count, lines.count.sum(axis=0), int)
    if not timeline.has_follow_up:
        return columns | {"status": np.full(count, "no_follow_up", object)}
    columns["status"] = first_reason(
        {
            "no_values": columns["n_sessions"] == 0,
            "too_little_data": lines.is_followed.sum(axis=0) < MIN_FOLLOWED,
            "constant": ~varies_within(block, lines),
        }
    )
    fitted = np.flatnonzero(columns["status"] == "ok")
    if not fitted.size:
        return columns
    lines = lines.select(fitted)
    ones = np.ones((len(lines.mean), 1))
    fit = fit_mixed(lines, ones, ones)
    slope, unit = fit.slopes.term(0), block.unit[fitted]
    low, high = slope.interval
    # Two visits each give the slope and its error, but leave their parts unknown.
    parts = np.where(fit.residual_df > 0, unit, np.nan)
    error_df = np.where(fit.residual_df >= MIN_ERROR_DF, fit.residual_df, np.nan)
    curvature = _curvature(lines)
    found = {
        "slope_per_month": slope.value * unit,
        "slope_se": slope.se * unit,
        "df": slope.df,
        "low": low * unit,
        "high": high * unit,
        "p": slope.p,
        "start": block.centre[fitted] + fit.start * unit,
        "sd_start": fit.sd_start * unit,
        "sd_slope": fit.sd_slope * unit,
        "correlation": fit.correlation,
        "sd_residual": fit.sd_residual * unit,
        "change_limit": t_critical(error_df) * fit.sd_residual * parts,
        "p_curved": curvature.p,
        "bend": np.abs(divide(curvature.value * timeline.length / 4, slope.value)),
        "p_dropout": _dropout(timeline, block)[fitted],
        "is_singular": fit.is_singular,
    }
    for name, column in found.items():
        columns[name][fitted[fit.converged]] = column[fit.converged]
    reasons = {"not_converged": ~fit.converged, "two_visits": fit.residual_df == 0}
    columns["status"][fitted] = first_reason(reasons)
    return columns


def _curvature(lines: Lines) -> Estimates:
    """The coefficient of month² about each participant's line, with a sandwich error."""
    joint, spread, total = lines.bend, lines.bend_spread, lines.bend_spread.sum(axis=0)
    value, share = divide(joint.sum(axis=0), total), divide(spread, total)
    misfit = joint - value * spread
    se = divide(np.sqrt(dot(misfit, divide(misfit, 1 - share))), total)
    df = divide(1, dot(share, share)) - 1
    return Estimates(value, se, np.broadcast_to(np.where(df >= 1, df, np.nan), se.shape))


def _dropout(timeline: Timeline, block: Block) -> Floats:
    """The p-value of a score test that the latest value says nothing about who leaves next.

    In each period, those who were never seen again are compared with those who were.
    """
    if not timeline.leaving:
        return np.full(len(block.features), np.nan)
    rows, groups, weights = timeline.leaving
    residuals = block.at(rows)
    present = presence(residuals)
    residuals -= mean_by(groups, residuals)[groups]
    if not present.all():
        residuals[np.isnan(residuals)] = 0
    variance = sum_by(groups, residuals**2) / (sum_by(groups, present) - 1).clip(1)
    # No one value may count for more than three standard deviations.
    limit = (3 * np.sqrt(variance))[groups]
    score = weights @ residuals.clip(-limit, limit, out=residuals)
    se = np.sqrt(dot(sum_by(groups, present, weights**2) * np.ones_like(variance), variance))
    return Estimates(score, se, np.full(len(se), len(timeline.participants) - 2.0)).p
