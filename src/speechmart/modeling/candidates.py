"""The candidates, fitted to one set of training rows and to nothing else."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.svm import SVC, NuSVR

from speechmart.modeling import selection
from speechmart.modeling.columns import Floats, Indices, Mask, columns_of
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


class Grid(NamedTuple):
    """Variants of a candidate that share a kernel matrix, the most cautious first."""

    candidate: str
    gamma: float  # of the RBF kernel, times the number of features
    strengths: tuple[float, ...]  # the ridge penalty for each row, or the SVM's C
    by_task: bool = False  # a feature may mean one thing in a vowel and another in a sentence


PENALTIES = (100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4)
GRIDS = (
    Grid("linear", 0, PENALTIES),
    Grid("linear", 0, PENALTIES, by_task=True),
    Grid("paper", 0.1, (1, 10)),
    Grid("paper", 1, (0.1, 1, 10)),
    Grid("weighted", 0.1, (1, 10)),
    Grid("weighted", 1, (0.1, 1)),
)


def target_columns(data: Dataset, rows: Indices) -> Floats:
    """The target as columns: the score, or whether a row is in each class. Two classes need one."""
    target = data.target[rows, None]
    if len(data.classes) <= 2:
        return target
    members: Floats = (target == np.arange(len(data.classes))).astype(float)
    return members


def _repeats_well(data: Dataset, rows: Indices, min_icc: float) -> Mask:
    """By the ICC of these rows' session means; a feature of several tasks goes by its median."""
    retests = data.rows.iloc[rows].dropna(subset="retest_occasion")
    iccs = [np.full(len(data.columns), np.nan)]
    for _, task in retests.groupby(data.tasks[retests.index]):
        keys = ["participant_id", "retest_occasion"]
        occasions = SessionMeans(task, by=keys)
        who, when = (occasions.rows[name].to_numpy() for name in keys)
        iccs.append(icc_of(occasions.of(data.values[task.index]), who, when))
    return (pd.DataFrame(np.array(iccs)).median() > min_icc).to_numpy()


class Trainer:
    """Scaling, selection and Gram matrices are worked out once, for all inputs and variants."""

    def __init__(self, data: Dataset, rows: Indices, settings: ModelSettings, limit: int) -> None:
        self.data, self.settings = data, settings
        self.rows = subsample(rows, data.speakers, limit, settings.seed)
        values = data.values[self.rows]
        self.scaler = Scaler.fit(values)
        self.scaled = self.scaler.apply(values)
        self.usable = self.scaler.gain > 0
        if settings.min_icc is not None:
            self.usable &= _repeats_well(data, rows, settings.min_icc)
        targets = target_columns(data, self.rows)
        self.mean = targets.mean(axis=0)
        self.deviation = np.where(np.ptp(targets, axis=0) > 0, targets.std(axis=0), 1)
        self.targets = (targets - self.mean) / self.deviation
        self._ridge = Ridge(data, self.scaled, self.targets, self.usable)
        self._gains: dict[tuple[str, ...], Floats] = {}

    def _boosted(self, columns: Indices) -> Floats:
        gains, chosen = np.zeros(len(self.usable)), self.settings
        values = self.scaled.take(columns, axis=1)
        gains[columns] = selection.gains(
            values, self.targets, chosen.trees, chosen.depth, chosen.seed
        )
        return gains

    def gains(self, groups: list[str]) -> Floats:
        """As in the paper, each group is selected alone; a second pass sifts their union."""
        for group in groups:
            if (group,) not in self._gains:
                self._gains[group,] = self._boosted(
                    columns_of([group], self.data.spans, self.usable)
                )
        union: Floats = np.sum([self._gains[group,] for group in groups], axis=0)
        wanted = self.settings.second_pass
        if not (len(groups) > 1 if wanted is None else wanted):
            return union
        if (key := (*groups, "again")) not in self._gains:
            self._gains[key] = self._boosted(np.flatnonzero(union))
        return self._gains[key]

    @cached_property
    def _task_ridges(self) -> dict[int, tuple[Ridge, Floats, Floats]]:
        """For each task: a ridge on its own standard scores, and their centre and spread."""
        tasks, ridges = self.data.tasks[self.rows], {}
        for task in np.unique(tasks):
            values, targets = self.scaled[tasks == task], self.targets[tasks == task]
            centre, spread = values.mean(axis=0), np.maximum(values.std(axis=0), MIN_TASK_SPREAD)
            own = (values - centre) / spread, targets - targets.mean(axis=0)
            ridges[int(task)] = Ridge(self.data, *own, self.usable), centre, spread
        return ridges

    def _by_task(self, groups: list[str], penalties: tuple[float, ...]) -> tuple[Floats, Floats]:
        count, outputs = len(self.data.task_names), len(penalties) * len(self.mean)
        weights, intercepts = (
            np.zeros((count, len(self.usable), outputs)),
            np.zeros((count, outputs)),
        )
        for task, (ridge, centre, spread) in self._task_ridges.items():
            weights[task] = ridge.weights(groups, penalties) / spread[:, None]
            intercepts[task] = -centre @ weights[task]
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
        if grid.by_task:
            weights, intercepts = self._by_task(groups, grid.strengths)
            return Term(weights * scale, intercepts * scale + mean)
        if grid.candidate == "linear":
            return Term(self._ridge.weights(groups, grid.strengths) * scale, mean)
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
