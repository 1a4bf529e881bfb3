"""Ridge regression for many penalties and choices of inputs at once."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from speechmart.modeling.columns import COVARIATES, Floats, Mask, Matrix, columns_of
from speechmart.modeling.dataset import Dataset

COVARIATE_PENALTY = 0.1  # just enough to fit indicators that add up to one
MIN_VARIANCE = 1e-8  # of a standard score; any less is rounding error


class Ridge:
    """Ridge on the mean of the feature sets' linear kernels, each with a mean diagonal of 1.

    Each set therefore weighs the same, and thousands of features do not drown forty. The intercept,
    and the covariates if `adjusts`, are not shrunk: they are first regressed out of both sides.
    """

    def __init__(
        self, data: Dataset, values: Matrix, targets: Floats, usable: Mask, adjusts: bool
    ) -> None:
        self.spans, self.sets = data.spans, data.set_numbers
        self.covariates = columns_of([COVARIATES] if adjusts else [], data.spans, usable)
        fixed = np.column_stack([np.ones(len(values)), values[:, self.covariates]])
        penalty = np.diag([0, *[COVARIATE_PENALTY] * len(self.covariates)])
        projection = np.linalg.solve(fixed.T @ fixed + penalty, fixed.T)
        self.value_fit = projection.astype(np.float32) @ values
        self.target_fit = projection @ targets
        self.targets = targets - fixed @ self.target_fit
        self.design = values - fixed.astype(np.float32) @ self.value_fit

        variances = np.einsum("ij,ij->j", self.design, self.design) / len(values)
        self.usable = usable & (variances > MIN_VARIANCE)
        self.usable[self.covariates] = False
        totals = np.bincount(self.sets, variances * self.usable)
        self.scales = self.usable / np.sqrt(np.maximum(totals, MIN_VARIANCE))[self.sets]
        self.design *= self.scales.astype(np.float32)
        self._grams: dict[str, Floats] = {}

    def _gram(self, group: str) -> Floats:
        """The groups' Gram matrices add up, so each is made only once."""
        if group not in self._grams:
            design = self.design[:, self.spans[group]]
            self._grams[group] = (design @ design.T).astype(float)
        return self._grams[group]

    def fit(self, groups: list[str], penalties: Sequence[float]) -> tuple[Floats, Floats]:
        """Every column's weight and the intercept, for each penalty and target in turn."""
        columns = columns_of(groups, self.spans, self.usable)
        n_sets = len(np.unique(self.sets[columns]))

        def solve(square: Floats, right: Floats) -> Floats:
            solutions = []
            for penalty in penalties:
                shifted = square.copy(order="F")
                shifted[np.diag_indices(len(square))] += penalty * n_sets
                factor = scipy.linalg.cho_factor(shifted, overwrite_a=True, check_finite=False)
                solutions.append(scipy.linalg.cho_solve(factor, right, check_finite=False))
            return np.hstack(solutions)

        weights = np.zeros((len(self.usable), len(penalties) * self.targets.shape[1]))
        if len(columns) > len(self.design):  # solve over the rows, since they are fewer
            dual = solve(sum(map(self._gram, groups[1:]), self._gram(groups[0])), self.targets)
            weights[columns] = (dual.astype(np.float32).T @ self.design).T[columns]
        elif len(columns):
            design: Floats = self.design[:, columns].astype(float)
            weights[columns] = solve(design.T @ design, design.T @ self.targets)
        weights *= self.scales[:, None]
        fixed = np.tile(self.target_fit, len(penalties)) - self.value_fit @ weights
        weights[self.covariates] = fixed[1:]
        return weights, fixed[0]
