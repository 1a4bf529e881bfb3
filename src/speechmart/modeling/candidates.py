"""The candidates, fitted to one set of training rows and to nothing else."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.svm import SVC, NuSVR

from speechmart.modeling import selection
from speechmart.modeling.columns import COVARIATES, Floats, Indices, Mask, Matrix
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.folds import subsample
from speechmart.modeling.predictor import Term, rbf
from speechmart.modeling.ridge import Ridge
from speechmart.modeling.scaling import Scaler
from speechmart.repeatability.reml import icc_of
from speechmart.session_means import SessionMeans
from speechmart.settings.models import ModelSettings

NU = 0.5
MIN_TASK_SPREAD = 0.25  # or a feature that hardly varies in a task would have a huge weight
# A kernel's time and memory grow with the square of its rows, and more speakers help where more
# takes of the same speakers hardly do.
MAX_TUNING_ROWS, MAX_FITTING_ROWS = 600, 6000


class Grid(NamedTuple):
    """Variants of a candidate that share a kernel matrix, the most cautious first."""

    candidate: str
    gamma: float  # of the RBF kernel, times the number of features
    strengths: tuple[float, ...]  # the ridge penalty for each row, or the SVM's C
    by_task: bool = False  # a feature may mean one thing in a vowel and another in a sentence


UNTUNED = Grid("linear", 0, (0.5,))  # the one penalty that is for all the rows together
PENALTIES = (10, 1, 0.1, 0.01, 1e-3, 1e-4)
LINEAR = (UNTUNED, Grid("linear", 0, PENALTIES), Grid("linear", 0, PENALTIES, by_task=True))
PAPER = (Grid("paper", 0.1, (1, 10)), Grid("paper", 1, (0.1, 1, 10)))
WEIGHTED = (Grid("weighted", 0.1, (1, 10)), Grid("weighted", 1, (0.1, 1)))
GRIDS = {
    "auto": (*LINEAR, Grid("paper", 0.1, (1,)), Grid("weighted", 1, (1,))),
    "linear": LINEAR,
    "paper": PAPER,
    "weighted": WEIGHTED,
    "blend": (*LINEAR, *PAPER, *WEIGHTED),
}


def target_columns(data: Dataset, rows: Indices) -> Floats:
    """The target as columns: the score, or whether a row is in each class. Two classes need one."""
    target = data.target[rows, None]
    if len(data.classes) <= 2:
        return target
    members: Floats = (target == np.arange(len(data.classes))).astype(float)
    return members


def _repeats_well(data: Dataset, rows: Indices, min_icc: float) -> Mask:
    """Whether each feature's ICC among these rows is high enough. Of tasks, the median counts."""
    retests = data.rows.iloc[rows].dropna(subset="retest_occasion")
    iccs = [np.full(len(data.columns), np.nan)]
    for _, task in retests.groupby(data.tasks[retests.index]):
        keys = ["participant_id", "retest_occasion"]
        occasions = SessionMeans(task, by=keys)
        who, when = (occasions.rows[name].to_numpy() for name in keys)
        iccs.append(icc_of(occasions.of(data.values[task.index]), who, when))
    return (pd.DataFrame(np.array(iccs)).median() > min_icc).to_numpy(copy=True)


@dataclass
class Trainer:
    """Fits candidates to some rows. Selection and Gram matrices are shared among all of them."""

    data: Dataset
    settings: ModelSettings
    rows: Indices
    scaler: Scaler
    scaled: Matrix  # the standard scores of `rows`
    usable: Mask  # the columns that vary, and that pass `min_icc`
    shortlists: bool  # whether boosting sees only each group's most promising features

    def __post_init__(self) -> None:
        targets = target_columns(self.data, self.rows)
        self.mean = targets.mean(axis=0)
        self.deviation = np.where(np.ptp(targets, axis=0) > 0, targets.std(axis=0), 1)
        self.targets = (targets - self.mean) / self.deviation
        self._gains: dict[tuple[str, ...], Floats] = {}
        self._ridges: dict[tuple[int | None, bool], tuple[Ridge, Matrix]] = {}

    @classmethod
    def for_rows(cls, data: Dataset, rows: Indices, settings: ModelSettings) -> "Trainer":
        """A trainer whose scaling and choice of usable features know these rows alone."""
        kept = subsample(rows, data.speakers, MAX_FITTING_ROWS, settings.seed)
        values = data.values[kept]
        scaler = Scaler.fit(values)
        usable = scaler.gain > 0
        if settings.min_icc is not None:
            repeats = _repeats_well(data, rows, settings.min_icc)
            repeats[data.spans.get(COVARIATES, slice(0))] = True
            usable &= repeats
        shortlists = settings.candidate in ("auto", "linear")
        return cls(data, settings, kept, scaler, scaler.apply(values), usable, shortlists)

    def for_tuning(self, among: Mask) -> "Trainer":
        """A trainer for an inner fold. It keeps this one's scaling, which never saw a target."""
        speakers = self.data.speakers[self.rows]
        kept = subsample(np.flatnonzero(among), speakers, MAX_TUNING_ROWS, self.settings.seed)
        return replace(self, rows=self.rows[kept], scaled=self.scaled[kept], shortlists=True)

    def _boost(self, columns: Indices) -> Floats:
        gains, chosen = np.zeros(len(self.usable)), self.settings
        values = self.scaled.take(columns, axis=1)
        gains[columns] = selection.gains(
            values, self.targets, chosen.trees, chosen.depth, chosen.seed
        )
        return gains

    def _offered(self, group: str) -> Indices:
        """The group's columns that boosting may choose from."""
        span = self.data.spans[group]
        columns = np.flatnonzero(self.usable[span])
        if self.shortlists:
            columns = selection.shortlist(self.scaled[:, span], self.targets, columns)
        return columns + int(span.start)

    def gains(self, groups: list[str]) -> Floats:
        """As in the paper, each group is selected alone, and a second pass sifts their union."""
        for group in groups:
            if (group,) not in self._gains:
                self._gains[group,] = self._boost(self._offered(group))
        union: Floats = np.sum([self._gains[group,] for group in groups], axis=0)
        wanted = self.settings.second_pass
        if not (len(groups) > 1 if wanted is None else wanted):
            return union
        if (key := (*groups, "again")) not in self._gains:
            self._gains[key] = self._boost(np.flatnonzero(union))
        return self._gains[key]

    def _ridge(self, groups: list[str], grid: Grid, task: int | None) -> tuple[Floats, Floats]:
        """The weights and intercepts for all rows, or for one task on its own standard scores."""
        key = task, COVARIATES in groups
        if key not in self._ridges:
            values, targets, spread = self.scaled, self.targets, np.ones(1, np.float32)
            if task is not None:
                mine = self.data.tasks[self.rows] == task
                spread = np.maximum(values[mine].std(axis=0), MIN_TASK_SPREAD)
                values, targets = values[mine] / spread, targets[mine] - targets[mine].mean(axis=0)
            self._ridges[key] = Ridge(self.data, values, targets, self.usable, key[1]), spread
        ridge, spread = self._ridges[key]
        penalties = np.multiply(grid.strengths, 1 if grid == UNTUNED else len(ridge.targets))
        weights, intercepts = ridge.fit(groups, penalties.tolist())
        return weights / spread[:, None], intercepts

    def _ridge_by_task(self, groups: list[str], grid: Grid) -> tuple[Floats, Floats]:
        count, outputs = len(self.data.task_names), len(grid.strengths) * len(self.mean)
        weights = np.zeros((count, len(self.usable), outputs))
        intercepts = np.zeros((count, outputs))
        for task in np.unique(self.data.tasks[self.rows]):
            weights[task], intercepts[task] = self._ridge(groups, grid, int(task))
        return weights, intercepts

    def _machine(self, kernel: Floats, target: Floats, cost: float) -> tuple[Floats, float]:
        """One support vector machine's weight for each row, and its intercept."""
        weights = np.zeros(len(target))
        if not np.ptp(target):
            return weights, 0.0
        if not self.data.classes:
            machine = NuSVR(nu=NU, C=cost, kernel="precomputed").fit(kernel, target)
            weights[machine.support_] = machine.dual_coef_[0]
            return weights, float(machine.intercept_[0])
        machine = SVC(C=cost, kernel="precomputed", class_weight="balanced").fit(kernel, target > 0)
        weights[machine.support_] = machine.dual_coef_[0]
        # Calibration sets the threshold. An SVM's own jumps from fold to fold at a small C.
        return weights, -float((kernel @ weights).mean())

    def fit(self, groups: list[str], grid: Grid) -> Term:
        """A term with outputs for each of the grid's strengths in turn."""
        repeats = len(grid.strengths)
        scale = np.tile(self.deviation, repeats)
        # Classes' scores stay centred, or the folds' class shares would leak into their order.
        mean = np.tile(self.mean, repeats) * (not self.data.classes)
        if grid.candidate == "linear":
            weights, intercepts = (
                self._ridge_by_task(groups, grid)
                if grid.by_task
                else self._ridge(groups, grid, None)
            )
            return Term(weights * scale, intercepts * scale + mean)
        gains = self.gains(groups)
        columns = np.flatnonzero(gains)
        importance = gains[columns] if grid.candidate == "weighted" else np.ones(len(columns))
        stretch = np.sqrt(grid.gamma * importance / importance.sum())
        points = self.scaled[:, columns] * stretch
        kernel = rbf(points, points)
        fits = [self._machine(kernel, t, cost) for cost in grid.strengths for t in self.targets.T]
        weights, intercepts = (np.array(side) for side in zip(*fits, strict=True))
        used = weights.any(axis=0)
        support = self.scaled[:, columns][used]
        return Term(weights.T[used] * scale, intercepts * scale + mean, columns, stretch, support)
