"""The analyses of one cohort in one task."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from speechmart.endpoints.associations import Associations
from speechmart.endpoints.block import ASSESSMENTS, COMPOSITES, Block, Columns
from speechmart.endpoints.error import Retests
from speechmart.endpoints.learning import MIN_PARTICIPANTS, Learner
from speechmart.endpoints.lines import Lines
from speechmart.endpoints.progression import Timeline, progression
from speechmart.endpoints.sizes import SlopeTrial, least_slope
from speechmart.repeatability.stacks import Floats
from speechmart.settings.endpoints import EndpointSettings

# Held-out participants cannot expose a lone lucky feature, since every fold would choose it.
MIN_CHANGING, CHANGING_Q = 3, 0.05
MIN_CERTAIN, CERTAIN_Q = 2, 0.001
HELD_OUT_P = 0.002
NO_COMPOSITE = dict.fromkeys(["n_features", "best_feature_set", "best_feature"]) | dict.fromkeys(
    ["n_per_arm", "n_per_arm_low", "n_per_arm_high", "best_feature_n_per_arm"], np.nan
)


class Cohort:
    def __init__(
        self,
        visits: pd.DataFrame,
        scores: pd.DataFrame,
        participants: pd.DataFrame,
        covariates: list[str],
        settings: EndpointSettings,
        whole: Timeline,
    ) -> None:
        """`visits` and `scores` are indexed by the rows of the task's blocks."""
        self.timeline = Timeline(visits, whole)
        self.retests = Retests(visits, participants, covariates)
        self.trial = SlopeTrial.of(settings, self.timeline)
        self.n_participants = visits.participant_id.nunique()
        self.n_followed = int(self.timeline.is_followed.sum())
        self.associations = Associations(visits, scores.loc[visits.index])
        self.learner = Learner(self.timeline) if self.n_followed >= MIN_PARTICIPANTS else None

    def analyse(self, block: Block, everyone: Lines) -> Iterator[tuple[tuple[str, str], Columns]]:
        """Each kind of result for the block, with the score that it is about, if any."""
        fit = progression(block, self.timeline, everyone.among(self.timeline.members))
        yield ("progression", ""), fit
        yield ("error", ""), self.retests.columns(block, fit)
        for measure, columns in self.associations.columns(block):
            yield ("association", measure), columns

    def learn(self, block: Block, everyone: Lines) -> None:
        """Offers the block's features to the composite."""
        if self.learner and block.sets[0] not in (ASSESSMENTS, COMPOSITES):
            self.learner.add(block, everyone.among(self.timeline.members))

    def composite(self, q: Floats) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The row of `composites` and those of `composite_weights`. `q` is each feature's."""
        if not self.learner:
            return NO_COMPOSITE | {"status": "too_few_participants"}, []
        is_shown = (q < CHANGING_Q).sum() >= MIN_CHANGING or (q < CERTAIN_Q).sum() >= MIN_CERTAIN
        if not is_shown or not (learned := self.learner.finish()):
            return NO_COMPOSITE | {"status": "no_clear_change"}, []
        fit = self._held_out(learned.held_out)
        if not (fit["p"][0] < HELD_OUT_P and fit["slope_per_month"][0] > 0):
            return NO_COMPOSITE | {"status": "not_confirmed"}, []
        rising = np.where(fit["slope_per_month"] > 0, fit["slope_per_month"], np.nan)
        sizes = self.trial.size(fit, rising)
        row = {
            "n_features": len(learned.terms),
            "n_per_arm": sizes[0],
            "n_per_arm_low": self.trial.size(fit, fit["high"])[0],
            "n_per_arm_high": self.trial.size(fit, least_slope(fit))[0],
            "best_feature_set": learned.best.feature_set,
            "best_feature": learned.best.feature,
            "best_feature_n_per_arm": sizes[1],
            "status": "ok",
        }
        rises = [term.weight * each.unit * each.mean_slope for each, term in learned.terms]
        weights = [
            term.model_dump()
            | {"feature_set": each.feature_set, "feature": each.feature, "share": rise / sum(rises)}
            for (each, term), rise in zip(learned.terms, rises, strict=True)
        ]
        return row, weights

    def _held_out(self, scores: Floats) -> Columns:
        """The progression of the composite, and of the best feature averaged over its splits."""
        count = scores.shape[1]
        values = np.full((self.timeline.rows.max() + 1, count), np.nan)
        values[self.timeline.rows] = scores
        block = Block.of([COMPOSITES] * count, [""] * count, values)
        fits = progression(block, self.timeline, self.timeline.visits.lines(block))
        fit = {name: column[:2].copy() for name, column in fits.items()}
        for name in ("slope_per_month", "sd_slope", "sd_residual"):
            fit[name][1] = fits[name][1:].mean()
        return fit
