"""Each level of a participant column against its reference: at baseline, and in slope."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from speechmart.endpoints.block import Block, Columns, first_reason
from speechmart.endpoints.covariates import Comparison, design_of
from speechmart.endpoints.linear import Estimates, fit_linear, ranks
from speechmart.endpoints.lines import Lines
from speechmart.endpoints.mixed import fit_mixed
from speechmart.endpoints.progression import MIN_FOLLOWED, Timeline, varies_within
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Flags, Floats
from speechmart.session_means import mean_by

MIN_GROUP = 3


class Differences:
    """One comparison within one task. All of its levels are fitted in one model."""

    def __init__(
        self,
        comparison: Comparison,
        visits: pd.DataFrame,
        participants: pd.DataFrame,
        covariates: list[str],
        whole: Timeline,
    ) -> None:
        self.comparison, self.participants = comparison, participants
        self.covariates = [name for name in covariates if name != comparison.variable]
        known = participants[self.covariates].dropna().index.intersection(comparison.members.index)
        visits = visits[visits.participant_id.isin(known)]
        baseline = visits[visits.is_baseline]
        self.rows = baseline.index.to_numpy()
        self.people, who = pd.factorize(baseline.participant_id)
        self.groups, self.design, _ = self._designs(who)
        self.timeline = Timeline(visits, whole)
        self.slope_groups, self.starts, self.slopes = self._designs(self.timeline.participants)
        followed = self.slope_groups[self.timeline.is_followed].sum(axis=0)
        self.has_slopes = followed[0] >= MIN_FOLLOWED and followed[1:].max() >= MIN_FOLLOWED

    def _designs(self, who: "pd.Index[str]") -> tuple[Flags, Floats, Floats]:
        """Who is in each group, the reference first; and the designs of intercept and slope."""
        _, reference, levels, members = self.comparison
        groups = members.reindex(who).to_numpy()[:, None] == np.array([reference, *levels], object)
        slopes = np.column_stack([np.ones(len(who)), groups[:, 1:]])
        # Where the levels cut across cohorts, as arms can, each cohort keeps its own line.
        for cohort in design_of(self.participants, ["cohort"], who).T:
            wider = np.column_stack([slopes, cohort])
            if np.linalg.matrix_rank(wider) > np.linalg.matrix_rank(slopes):
                slopes = wider
        covariates = design_of(self.participants, self.covariates, who)
        return groups, np.hstack([slopes, covariates]), slopes

    def at_baseline(self, block: Block) -> Iterator[tuple[str, Columns]]:
        """Each level's columns of `group_differences`."""
        values = mean_by(self.people, block.at(self.rows))
        counts = self.groups.T.astype(float) @ ~np.isnan(values)
        fit, ranked = fit_linear(values, self.design), ranks(values)
        by_rank = fit_linear(ranked, self.design).effects
        is_constant = ~(fit.sd**2 > np.maximum(block.noise, 1e-20))
        for row, level in enumerate(self.comparison.levels, 1):
            pair = self.groups[:, 0] | self.groups[:, row]
            own = ranked if pair.all() else ranks(np.where(pair[:, None], values, np.nan))
            wins = np.nansum(own[self.groups[:, row]], axis=0) - counts[row] * (counts[row] + 1) / 2
            effect, rank_effect = fit.effects.term(row), by_rank.term(row)
            status = first_reason(
                {
                    "too_little_data": (counts[[0, row]].min(axis=0) < MIN_GROUP)
                    | np.isnan(fit.sd),
                    "confounded": np.isnan(effect.value),
                    "constant": is_constant,
                }
            )
            is_ok = np.where(status == "ok", 1, np.nan)
            agrees = rank_effect.value * effect.value > 0
            yield (
                level,
                _columns(effect, block.unit, status, counts[[row, 0]])
                | {
                    "p_ranks": np.where(agrees, np.nan_to_num(rank_effect.p), 1) * is_ok,
                    "effect_size": divide(effect.value, fit.sd) * is_ok,
                    "auc": divide(wins, counts[0] * counts[row]),
                },
            )

    def in_slope(self, block: Block, everyone: Lines) -> Iterator[tuple[str, Columns]]:
        """Each level's columns of `slope_differences`."""
        lines = everyone.among(self.timeline.members)
        counts = self.slope_groups.T.astype(float) @ lines.is_followed
        counts = np.broadcast_to(counts, (len(counts), len(block.features)))
        is_enough = np.minimum(counts[0], counts[1:]) >= MIN_FOLLOWED
        is_enough &= (lines.count > 0).sum(axis=0) > self.starts.shape[1]
        varies = varies_within(block, lines)
        fitted = np.flatnonzero(is_enough.any(axis=0) & varies)
        found = np.full((3, self.slopes.shape[1], len(varies)), np.nan)
        converged = np.ones(len(varies), bool)
        if fitted.size:
            fit = fit_mixed(lines.select(fitted), self.starts, self.slopes)
            found[:, :, fitted], converged[fitted] = fit.slopes, fit.converged
        for row, level in enumerate(self.comparison.levels, 1):
            effect = Estimates(*found[:, row])
            status = first_reason(
                {
                    "too_little_data": ~is_enough[row - 1],
                    "constant": ~varies,
                    "not_converged": ~converged,
                    "confounded": np.isnan(effect.value),
                }
            )
            yield level, _columns(effect, block.unit, status, counts[[row, 0]])


def _columns(effect: Estimates, unit: Floats, status: np.ndarray, counts: Floats) -> Columns:
    is_ok = np.where(status == "ok", 1, np.nan)
    effect = Estimates(effect.value * unit * is_ok, effect.se * unit * is_ok, effect.df * is_ok)
    low, high = effect.interval
    return {
        "n_level": counts[0].astype(int),
        "n_reference": counts[1].astype(int),
        "difference": effect.value,
        "se": effect.se,
        "df": effect.df,
        "low": low,
        "high": high,
        "p": effect.p,
        "status": status,
    }
