"""The scale on which each feature of a task is analysed, and everyone's lines on that scale."""

import numpy as np
import pandas as pd

from speechmart.endpoints.block import Block
from speechmart.endpoints.lines import MIN_SCALE_DF, TIMING, Lines, Visits, prefers_log
from speechmart.endpoints.progression import Timeline


class Scales:
    """`visits` has all of a task's, since the cohorts that are compared must share a scale."""

    def __init__(self, visits: pd.DataFrame) -> None:
        self.timeline, rows = Timeline(visits), np.arange(len(visits))
        self.by_cohort = Visits(rows, pd.factorize(visits.cohort)[0])
        self.by_person = self.timeline.visits
        if visits.month.isna().any():
            people = pd.factorize(visits.participant_id)[0]
            self.by_person = Visits(rows, people, visits.month.fillna(0).to_numpy(float))

    def choose(self, raw: Block, scale: str) -> tuple[Block, Lines]:
        """The block on `scale`, which may be `auto`, and the lines of `timeline` through it."""
        is_log = (raw.low > 0) & (scale != "raw")
        if scale != "auto" or not is_log.any():
            block = raw.with_logs(is_log)
            return block, self.timeline.visits.lines(block)
        positive = np.flatnonzero(is_log)
        logged, visits = raw.with_logs(is_log).select(positive), self.by_person
        lines = visits.lines(raw)
        if lines.select(positive).retests.sum(axis=0).max() < MIN_SCALE_DF:
            # With few repeated visits, the scatter is that about each cohort's mean.
            visits = self.by_cohort
            lines = visits.lines(raw)
        logs = visits.lines(logged)
        is_log[positive] = prefers_log(lines.select(positive), raw.unit[positive], logs, logged)
        block = raw.with_logs(is_log)
        if visits is not self.timeline.visits:
            return block, self.timeline.visits.lines(block)
        for ours, theirs in [*zip(lines, logs, strict=True)][TIMING:]:
            ours[:, is_log] = theirs[:, is_log[positive]]
        return block, lines
