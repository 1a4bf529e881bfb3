"""The REML deviance of y ~ 1 + (1 | row) + (1 | column), with its exact derivatives.

Row effects are integrated out in closed form: a row of n sessions acts as its mean, with weight
w = n / (1 + n × row ratio). That leaves one small system in the intercept and the contrasts
between columns. In the comments, P is REML's projection and K a factor's matrix of "same level".
"""

from functools import cache

import numpy as np

from speechmart.repeatability.layout import divide
from speechmart.repeatability.newton import Surface
from speechmart.repeatability.stacks import (
    TINY,
    Floats,
    Integers,
    apply,
    diagonal,
    dot,
    invert,
    product,
    transpose,
)

RIDGE = 1e-7  # lets one inverse serve designs that fall into unconnected parts
RESIDUAL_FLOOR = 1e-10  # of the total sum of squares: keeps an exact fit's ratios finite


@cache
def contrast_basis(size: int) -> Floats:
    """A column of ones, then orthonormal contrasts."""
    basis = np.linalg.qr(np.tri(size))[0]
    basis[:, 0] = 1
    return basis


def solve_henderson(normal: Floats, ratio: Floats) -> tuple[Floats, Floats, Floats]:
    """Row scales, inverse and log determinant of the mixed-model equations. Each contrast's row
    is multiplied by the column ratio, so that the ratio may be zero."""
    root = np.ones_like(normal[0])
    root[1:] = np.sqrt(ratio).clip(1e-30)
    system = normal * root  # the symmetric form of the same equations
    system *= root[:, None]
    diagonal(system)[1:] += 1
    inverse, log_det = invert(system)
    inverse[0, 1:] /= root[1:]
    inverse[1:, 0] *= root[1:]
    return root**2, inverse, log_det


def pick(array: Floats, features: Integers) -> Floats:
    """Some features of an array whose last axis has all of them, or one that serves for all."""
    if array.shape[-1] == 1 or np.array_equal(features, np.arange(array.shape[-1])):
        return array
    # Either way keeps the order in memory, to which the products are suited.
    return array.take(features, axis=-1) if array.flags.c_contiguous else array[..., features]


class Design:
    """All that follows from which cells were observed: rows × columns × (1 or features)."""

    def __init__(self, observed: Floats) -> None:
        self.observed = observed
        self.row_sizes, self.column_sizes = observed.sum(axis=1), observed.sum(axis=0)
        self.sessions = self.row_sizes.sum(axis=0)
        self.levels = np.array([(self.row_sizes > 0).sum(0), (self.column_sizes > 0).sum(0)], float)
        self.basis = contrast_basis(observed.shape[1])
        # Features that differ only by missing whole rows can still share the rows' regressors.
        fullest = observed.max(axis=2, keepdims=True)
        is_shared = ((self.row_sizes == 0) | (self.row_sizes == fullest.sum(axis=1))).all()
        pattern = fullest if is_shared else observed
        shares = pattern / pattern.sum(axis=1, keepdims=True).clip(1)
        self.row_means = (np.ascontiguousarray(shares.transpose(2, 0, 1)) @ self.basis).transpose(
            1, 2, 0
        )
        self.by_size: tuple[Integers, Floats] | None = None
        if observed.shape[2] == 1:
            # Rows of one size have one weight, so their outer products are summed once for all.
            sizes, first = np.unique(self.row_sizes[:, 0], return_index=True)
            parts = [self.row_means[self.row_sizes[:, 0] == size, :, 0] for size in sizes]
            self.by_size = first, np.array([(part.T @ part).ravel() for part in parts])
        elif is_shared and len(self.basis) <= TINY:
            outer = self.row_means * self.row_means.transpose(0, 2, 1)
            self.by_size = np.arange(len(outer)), outer.reshape(len(outer), -1)
        whole = (self.basis.T * self.column_sizes.T[:, None]) @ self.basis
        self.within = whole.transpose(1, 2, 0) - self.moment(self.row_sizes, self.row_means)
        self.within[0] = self.within[:, 0] = 0
        ridged = self.within.copy(order="K")
        diagonal(ridged)[:] += RIDGE
        self.within_inverse = invert(ridged)[0]
        rank = len(ridged) - np.rint(RIDGE * diagonal(self.within_inverse).sum(axis=0))
        self.residual_df = self.sessions - self.levels[0] - rank

    def moment(self, weights: Floats, row_means: Floats) -> Floats:
        """The weighted sum of the outer products of the rows' mean regressors."""
        if self.by_size is None:
            rooted = row_means * np.sqrt(weights, order="F")[:, None]
            return product(transpose(rooted), rooted)  # BLAS does half the work for one array
        first, parts = self.by_size
        size = len(self.basis)
        if size <= TINY:
            return (parts.T @ weights[first]).reshape(size, size, -1)
        return (weights[first].T @ parts).reshape(-1, size, size).transpose(1, 2, 0)


class Crossed:
    """Some features' sufficient statistics on one design."""

    def __init__(self, design: Design, cells: Floats) -> None:
        """Uses up `cells`. The fixed-effects fit is taken out first, so that no later sum of
        squares is a small difference of large ones."""
        self.design = design
        squares, column_sums = dot(cells, cells), cells.sum(axis=0)
        total = squares - column_sums.sum(axis=0) ** 2 / design.sessions
        within_columns = squares - dot(column_sums, column_sums / design.column_sizes.clip(1))
        row_sums = cells.sum(axis=1)
        means = row_sums / design.row_sizes.clip(1)
        within_rows = squares - dot(row_sums, means)
        pull = design.basis.T @ column_sums - apply(transpose(design.row_means), row_sums)
        pull[0] = 0
        self.effects = apply(design.within_inverse, pull)
        for _ in range(3):  # each round takes out most of the ridge's bias
            self.effects += apply(design.within_inverse, pull - apply(design.within, self.effects))
        self.row_values = means - apply(design.row_means, self.effects)
        cells -= self.row_values[:, None]
        cells -= design.basis @ self.effects
        cells *= design.observed
        self.residual_ss = dot(cells, cells)
        self.floor = np.maximum(self.residual_ss, RESIDUAL_FLOOR * total)

        # Henderson's method 3, which is already the answer for most balanced data.
        spreads = divide([within_columns, within_rows], design.sessions - design.levels[::-1])
        ratios = spreads / divide(self.floor, design.residual_df) - 1
        self.start = np.nan_to_num(ratios, nan=1).clip(0)

    def surface(self, ratios: Floats, features: Integers) -> Surface:
        design = self.design
        sizes, row_means = pick(design.row_sizes, features), pick(design.row_means, features)
        values, effects = pick(self.row_values, features), pick(self.effects, features)
        df = pick(design.sessions, features) - 1

        inflation = 1 + sizes * ratios[0]
        weights = sizes / inflation
        squared = weights * weights
        first = design.moment(weights, row_means)
        first += pick(design.within, features)
        second = design.moment(squared, row_means)
        third = design.moment(squared * weights, row_means)

        scale, inverse, log_det = solve_henderson(first, ratios[1])
        covariance, leftover = inverse * scale, inverse[:, 1:]

        pull = apply(transpose(row_means), weights * values)
        shift = apply(inverse, scale * pull - effects)
        errors = values - apply(row_means, shift)
        by_row, by_column = weights * errors, (pull - apply(first, shift))[1:]  # Z'Py
        column_ss = dot(by_column, by_column)
        quadratic = (
            self.floor[features]
            + dot(shift, apply(pick(design.within, features), shift))
            + dot(by_row, errors)
            + ratios[1] * column_ss
        )

        spread, columns = product(second, inverse), product(first[1:], leftover)
        scaled = spread * scale
        traces = [weights.sum(0) - diagonal(scaled).sum(0), diagonal(columns).sum(0)]  # tr(PK)
        information = _symmetric(  # tr(PKPK)
            squared.sum(axis=0) - 2 * dot(covariance, third) + dot(scaled, transpose(scaled)),
            dot(leftover, spread[:, 1:]),
            dot(columns, columns),
        )
        reweighted = weights * by_row
        carried = apply(transpose(row_means), reweighted)
        curvature = _symmetric(  # y'PKPKPy
            dot(by_row, reweighted) - dot(carried, apply(covariance, carried)),
            dot(carried, apply(leftover, by_column)),
            dot(by_column, apply(columns, by_column)),
        )
        slopes = -np.array([dot(by_row, by_row), column_ss]) / quadratic
        return Surface(
            deviance=np.log(inflation).sum(axis=0) + log_det + df * np.log(quadratic),
            gradient=traces + df * slopes,
            hessian=df * (2 * curvature / quadratic - slopes * slopes[:, None]) - information,
            residual=quadratic / df,
            residual_slopes=slopes,
            details=np.array([*traces, *information[0], information[1, 1]]),
        )


def _symmetric(first: Floats, shared: Floats, second: Floats) -> Floats:
    return np.array([[first, shared], [shared, second]])
