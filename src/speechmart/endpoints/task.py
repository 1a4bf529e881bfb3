"""Every endpoint table for one task, in one pass over its features.

`analyse_task` depends on its arguments alone. Its unit is a task, and not a cohort, because the
cohorts are compared with each other and must share a scale.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from speechmart.endpoints.block import ASSESSMENTS, COMPOSITES, Block, Columns
from speechmart.endpoints.cohort import Cohort
from speechmart.endpoints.composite import apply_composite
from speechmart.endpoints.covariates import Comparison
from speechmart.endpoints.differences import Differences
from speechmart.endpoints.lines import Lines
from speechmart.endpoints.results import Results
from speechmart.endpoints.scales import Scales
from speechmart.repeatability.blocks import Features, Reader, in_blocks, in_threads
from speechmart.repeatability.layout import codes_of
from speechmart.repeatability.stacks import Floats
from speechmart.session_means import SessionMeans
from speechmart.settings.endpoints import EndpointSettings

BLOCK_CELLS = 1_000_000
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


def analyse_task(task: Task, read: Reader) -> dict[str, pd.DataFrame]:
    analysis = _Analysis(task)
    blocks = in_blocks(read, task.recordings.recording_id.tolist(), BLOCK_CELLS)
    for outcome in in_threads(analysis.of_recordings, blocks):
        analysis.keep(outcome)
    return analysis.finish()


class _Outcome(NamedTuple):
    block: Block
    lines: Lines
    found: dict[tuple[str, ...], Columns]  # by kind of result and its labels


class _Analysis:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.means = SessionMeans(task.recordings, VISIT)
        self.visits = visits = self.means.rows.reset_index(drop=True)
        self.people = codes_of(visits.participant_id.to_numpy())
        self.scales = Scales(visits)
        people, whole = task.participants, self.scales.timeline
        scores = pd.DataFrame(self.means.of(task.scores), columns=task.scores.columns)
        self.scores = scores.dropna(axis=1, how="all")
        self.cohorts = {
            str(name): Cohort(own, self.scores, people, task.covariates, task.settings, whole)
            for name, own in visits.groupby("cohort")
        }
        self.differences = [
            Differences(comparison, visits, people, task.covariates, whole)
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

    def of_recordings(self, features: Features) -> _Outcome:
        sets, names, values = features
        values = values if self.means.is_identity else self.means.of(values)
        return self._of_visits(Block.of(sets, names, values), self.task.settings.scale)

    def _add_as_given(self, feature_set: str, names: list[str], values: Floats) -> None:
        self.keep(self._of_visits(Block.of([feature_set] * len(names), names, values), "raw"))

    def _of_visits(self, raw: Block, scale: str) -> _Outcome:
        block, lines = self.scales.choose(raw, scale)
        found: dict[tuple[str, ...], Columns] = {}
        found["features",] = {
            "feature_set": np.array(block.sets, object),
            "feature": np.array(block.features, object),
            "scale": np.array(["raw", "log"], object)[block.is_log.astype(int)],
        }
        for name, cohort in self.cohorts.items():
            for (kind, measure), columns in cohort.analyse(block, lines):
                found[kind, name, measure] = columns
        for differences in self.differences:
            variable = differences.comparison.variable
            for level, columns in differences.at_baseline(block):
                found["group_differences", variable, level] = columns
            for level, columns in (
                differences.in_slope(block, lines) if differences.has_slopes else ()
            ):
                found["slope_differences", variable, level] = columns
        return _Outcome(block, lines, found)

    def keep(self, outcome: _Outcome) -> None:
        block, lines, found = outcome
        for column, feature in enumerate(block.features) if self.wanted else ():
            for name in self.wanted & {feature, f"{block.sets[column]}.{feature}"}:
                self.terms[name].append(block.raw[:, column].astype(float))
        for cohort in self.cohorts.values():
            cohort.learn(block, lines)
        for key, columns in found.items():
            self.found[key].append(columns)

    def finish(self) -> dict[str, pd.DataFrame]:
        if len(self.scores.columns):
            self._add_as_given(ASSESSMENTS, list(self.scores.columns), self.scores.to_numpy(float))
        # A bare name that two feature sets have is no better than one that none has.
        terms = {name: found[0] for name, found in self.terms.items() if len(found) == 1}
        applied = {
            composite.name: apply_composite(composite, terms, self.people)
            for composite in self.composites
            if all(term.feature in terms for term in composite.terms)
        }
        if applied:
            self._add_as_given(COMPOSITES, list(applied), np.column_stack(list(applied.values())))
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
