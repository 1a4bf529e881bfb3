"""A feature's day-to-day error, and its ICC among people who are alike in the covariates."""

import numpy as np
import pandas as pd

from speechmart.endpoints.block import Block, Columns, first_reason
from speechmart.endpoints.covariates import design_of
from speechmart.endpoints.linear import fit_linear
from speechmart.endpoints.lines import Visits
from speechmart.repeatability.layout import divide

MIN_DF = 3
MAX_SCATTER = 2  # the mixed model's residual SD, over the retests' error
AMPLE_DF = 10  # with fewer retests than this, the mixed model's residual is the better estimate


class Retests:
    """One cohort's visits inside the retest window. Sessions of one day are one visit."""

    def __init__(
        self, visits: pd.DataFrame, participants: pd.DataFrame, covariates: list[str]
    ) -> None:
        retests = visits[visits.is_retest]
        people, who = pd.factorize(retests.participant_id)
        self.visits = Visits(retests.index.to_numpy(), people)
        self.source = "undated_retests" if retests.month.isna().all() else "retests"
        design = np.column_stack([np.ones(len(who)), design_of(participants, covariates, who)])
        self.is_known = ~np.isnan(design).any(axis=1)
        self.design = design[self.is_known]

    def columns(self, block: Block, progression: Columns) -> Columns:
        """The error, where it comes from, and the adjusted ICC by the method of moments."""
        lines = self.visits.lines(block)
        df = lines.retests.sum(axis=0)
        residual = np.where(
            np.isnan(progression["change_limit"]), np.nan, progression["sd_residual"]
        )
        has_residual = ~np.isnan(residual)
        is_retested = df >= np.where(has_residual, AMPLE_DF, MIN_DF)
        retest_variance = divide(lines.residual_ss, df)
        # A score that was copied to every retest, or a value that never moves, shows no error.
        is_retested &= retest_variance > block.noise
        # Scatter over months can dwarf that within days, as it does in an interpolated score.
        is_retested &= ~(residual > MAX_SCATTER * np.sqrt(retest_variance) * block.unit)
        error = np.where(is_retested, retest_variance, (residual / block.unit) ** 2)

        counts = lines.count[self.is_known]
        fit = fit_linear(np.where(counts > 0, lines.mean[self.is_known], np.nan), self.design)
        share = divide(((counts > 0) / counts.clip(1)).sum(axis=0), (counts > 0).sum(axis=0))
        between = (fit.sd**2 - error * share).clip(0)
        source = first_reason({self.source: is_retested, "residual": has_residual}, None)
        return {
            "icc_adjusted": divide(between, between + error),
            "error_sd": np.sqrt(error) * block.unit,
            "error_source": source,
        }
