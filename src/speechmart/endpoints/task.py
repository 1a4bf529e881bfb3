"""Every endpoint table for one task, in one pass over its features.

`analyse_task` depends on its arguments alone. Its unit is a task, and not a cohort, because the
cohorts are compared with each other and must share a scale.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from speechmart.endpoints.block import ASSESSMENTS, COMPOSITES, Block, Columns
from speechmart.endpoints.cohort import Cohort
from speechmart.endpoints.composite import apply_composite
from speechmart.endpoints.covariates import Comparison
from speechmart.endpoints.differences import Differences
from speechmart.endpoints.lines import prefers_log
from speechmart.endpoints.results import Results
from speechmart.repeatability.layout import codes_of
from speechmart.repeatability.stacks import Floats
from speechmart.session_means import SessionMeans
from speechmart.settings.endpoints import EndpointSettings

BLOCK_CELLS = 500_000  # small enough for the allocator to reuse memory
MIN_BLOCK_FEATURES = 64
VISIT = ["participant_id", "cohort", "visit"]


class Task(NamedTuple):
    """All that the analysis of one task needs, apart from the features' values."""

    name: str
    # Each one's recording_id, session_id, task, item and VISIT, with the visit's month,
    # is_baseline, is_retest and is_follow_up.
    recordings: pd.DataFrame
    scores: pd.DataFrame  # a row for each recording, and a column for each score
    participants: pd.DataFrame  # indexed by participant_id
    comparisons: list[Comparison]
    covariates: list[str]
    settings: EndpointSettings


def analyse_task(
    task: Task, matrices: Iterable[tuple[str, list[str], Floats]]
) -> dict[str, pd.DataFrame]:
    """`matrices` yields a feature set's name, some of its features, and their values."""
    analysis = _Analysis(task)
    width = max(MIN_BLOCK_FEATURES, BLOCK_CELLS // len(task.recordings))
    for feature_set, names, values in matrices:
        for start in range(0, len(names), width):
            part = slice(start, start + width)
            analysis.add(feature_set, names[part], analysis.means.of(values[:, part]))
        del values  # before the next set is read
    return analysis.finish()


class _Analysis:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.means = SessionMeans(task.recordings, VISIT)
        self.visits = visits = self.means.rows.reset_index(drop=True)
        self.people = codes_of(visits.participant_id.to_numpy())
        self.cohort_codes = codes_of(visits.cohort.to_numpy())
        scores = pd.DataFrame(self.means.of(task.scores), columns=task.scores.columns)
        self.scores = scores.dropna(axis=1, how="all")
        self.cohorts = {
            str(name): Cohort(own, self.scores, task.participants, task.covariates, task.settings)
            for name, own in visits.groupby("cohort")
        }
        self.differences = [
            Differences(comparison, visits, task.participants, task.covariates)
            for comparison in task.comparisons
        ]
        self.composites = [
            composite
            for composite in task.settings.composites
            if (composite.task or task.name).casefold() == task.name.casefold()
        ]
        self.wanted = {term.feature for composite in self.composites for term in composite.terms}
        self.terms: dict[str, list[Floats]] = defaultdict(list)
        self.found: dict[tuple[str, ...], list[Columns]] = defaultdict(list)

    def add(self, feature_set: str, features: list[str], values: Floats) -> None:
        """Analyse visits × features."""
        values[np.isinf(values)] = np.nan
        for column, feature in enumerate(features) if self.wanted else ():
            for name in self.wanted & {feature, f"{feature_set}.{feature}"}:
                self.terms[name].append(values[:, column].copy())
        block = Block.of(feature_set, features, values, self._is_log(feature_set, values))
        self.found["features",].append(
            {
                "feature_set": np.full(len(features), feature_set, object),
                "feature": np.array(features, object),
                "scale": np.array(["raw", "log"], object)[block.is_log.astype(int)],
            }
        )
        for name, cohort in self.cohorts.items():
            for (kind, measure), columns in cohort.analyse(block):
                self.found[kind, name, measure].append(columns)
        for differences in self.differences:
            variable = differences.comparison.variable
            for level, columns in differences.at_baseline(block):
                self.found["group_differences", variable, level].append(columns)
            for level, columns in differences.in_slope(block) if differences.has_slopes else ():
                self.found["slope_differences", variable, level].append(columns)

    def _is_log(self, feature_set: str, values: Floats) -> np.ndarray:
        scale = "raw" if feature_set in (ASSESSMENTS, COMPOSITES) else self.task.settings.scale
        is_log = (np.fmin.reduce(values) > 0) & (scale != "raw")
        if scale == "auto" and is_log.any():
            positive = values[:, is_log] / np.fmax.reduce(values)[is_log]
            months = self.visits.month.fillna(0).to_numpy(float)
            is_log[is_log] = prefers_log(positive, self.people, months, self.cohort_codes)
        return np.asarray(is_log)

    def finish(self) -> dict[str, pd.DataFrame]:
        if len(self.scores.columns):
            self.add(ASSESSMENTS, list(self.scores.columns), self.scores.to_numpy(float, copy=True))
        # A bare name that two feature sets have is no better than one that none has.
        terms = {name: found[0] for name, found in self.terms.items() if len(found) == 1}
        applied = {
            composite.name: apply_composite(composite, terms, self.people)
            for composite in self.composites
            if all(term.feature in terms for term in composite.terms)
        }
        if applied:
            self.add(COMPOSITES, list(applied), np.column_stack(list(applied.values())))
        if not self.found:
            return {}
        columns = {
            key: {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
            for key, blocks in self.found.items()
        }
        task = self.task
        tables = Results(columns, self.cohorts, task.comparisons, task.settings).tables()
        visits = self.visits[["participant_id", "session_id", "cohort", "month"]]
        if applied:
            scores = [visits.assign(composite=name, value=value) for name, value in applied.items()]
            tables["composite_scores"] = pd.concat(scores, ignore_index=True)
        for table in tables.values():
            table.insert(int("cohort" in table.columns[:1]), "task", task.name)
        return tables
