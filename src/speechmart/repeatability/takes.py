"""The four-part model: y ~ 1 + (1 | participant) + (1 | occasion) + (1 | session) on single takes.

Takes enter through their session's mean and their scatter around it. A mean of few takes is
noisier, so sessions are weighted one by one, and the curvature is REML's average information.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from speechmart.repeatability.crossed import contrast_basis, pick, solve_henderson
from speechmart.repeatability.layout import Layout, divide, standardise
from speechmart.repeatability.newton import Surface, minimise
from speechmart.repeatability.reml import ROUNDING, Components
from speechmart.repeatability.stacks import (
    Floats,
    Integers,
    apply,
    diagonal,
    dot,
    product,
    transpose,
)
from speechmart.session_means import SessionMeans, mean_by, sum_by

TOLERANCE = 2e-5
SCATTER_FLOOR = 1e-8  # of the total variance: keeps the ratios finite when takes are identical


class Scatter(NamedTuple):
    """What averaging removed."""

    noise: Floats  # sessions × features: a session mean's share of one take's variance
    squares: Floats  # of takes around their means
    df: Floats


def scatter_of(sessions: SessionMeans, values: Floats) -> Scatter:
    """Takes are compared within an item. One take of a session is one pass through all its
    items, so that advice on takes means the same whatever their number."""
    items, *later_steps = sessions.steps
    counts = sum_by(items, ~np.isnan(values))
    deviations = np.nan_to_num(values - mean_by(items, values)[items], copy=False)
    noise, single = divide(1, counts), divide(counts, counts)
    for groups in later_steps:
        if len(groups) > groups.max() + 1:
            members = sum_by(groups, ~np.isnan(noise))
            noise, single = (divide(mean_by(groups, v), members) for v in (noise, single))
    one_pass = np.fmin.reduce(single)
    df = (counts - 1).clip(0).sum(axis=0)
    return Scatter(noise / one_pass, dot(deviations, deviations) * one_pass, df)


@dataclass(frozen=True)
class _Model:
    observed: Floats
    cells: Floats
    noise: Floats
    squares: Floats
    df: Floats

    def surface(self, ratios: Floats, features: Integers) -> Surface:
        cells, df = pick(self.cells, features), self.df[features]
        variance = pick(self.noise, features) + ratios[2]
        observed = pick(self.observed, features)
        weights = observed / (variance + (1 - observed))
        totals = weights.sum(axis=1)
        inflation = 1 + ratios[0] * totals
        shrunk = weights * (ratios[0] / inflation)[:, None]

        normal = -product(transpose(weights), shrunk)
        diagonal(normal)[:] += weights.sum(axis=0)
        basis = contrast_basis(len(normal))[:, :, None]
        normal = product(transpose(basis), product(normal, basis))
        scale, inverse, log_det = solve_henderson(normal, ratios[1])
        covariance = product(basis, product(inverse * scale, transpose(basis)))

        def along_rows(left: Floats, right: Floats) -> Floats:
            return np.asarray(np.einsum("ijf,ijf->if", left, right))

        def whiten(grid: Floats) -> Floats:
            return np.asarray(weights * (grid - along_rows(shrunk, grid)[:, None]))

        def project(grid: Floats) -> Floats:
            grid = np.broadcast_to(grid, cells.shape)
            return whiten(grid - apply(covariance, whiten(grid).sum(axis=0)))

        errors = project(cells)
        quadratic = self.squares[features] + dot(errors, cells)
        pulls = [errors.sum(axis=1, keepdims=True), errors.sum(axis=0, keepdims=True), errors]
        slopes = -np.array([dot(pull, pull) for pull in pulls]) / quadratic
        curvature = np.array(
            [
                [dot(pulls[0][:, 0], grid.sum(1)), dot(pulls[1][0], grid.sum(0)), dot(errors, grid)]
                for grid in map(project, pulls)
            ]
        )

        carried, squared = product(weights, covariance), weights * weights
        leverage, shrink = along_rows(weights, carried), ratios[0] / inflation
        traces = [
            (totals / inflation - leverage / inflation**2).sum(axis=0),
            dot(transpose(normal[1:]), inverse[:, 1:]),
            totals.sum(axis=0)
            - dot(diagonal(covariance), squared.sum(axis=0))
            + dot(shrink, 2 * along_rows(squared, carried))
            - dot(shrink * squared.sum(axis=1), 1 + shrink * leverage),
        ]
        log_det += np.log(inflation).sum(axis=0) + dot(
            np.log(variance + (1 - observed)), np.broadcast_to(observed, cells.shape)
        )
        return Surface(
            deviance=log_det + df * np.log(quadratic),
            gradient=traces + df * slopes,
            hessian=df * (curvature / quadratic - slopes * slopes[:, None]),
            residual=quadratic / df,
            residual_slopes=slopes,
            details=slopes,
        )


def take_components(
    means: Floats, scatter: Scatter, participants: Integers, occasions: Integers, fit: Components
) -> Floats:
    """Participant, occasion, session and take variances. `fit` is that of the means alone."""
    variances = np.full((4, means.shape[1]), np.nan)
    fitted = np.flatnonzero((fit.status == "ok") & (scatter.df > 0))
    if not fitted.size:
        return variances
    layout = Layout.of(participants, occasions)
    order = [layout.participant_axis, 1 - layout.participant_axis]
    for batch, present in layout.batches(~np.isnan(means), fitted):
        scaled, unit = standardise(means.take(batch, axis=1))
        noise = np.nan_to_num(scatter.noise.take(batch, axis=1))
        take_df, sessions, known = scatter.df[batch], fit.n_sessions[batch], fit.variances[:, batch]
        take = scatter.squares[batch] / unit**2 / take_df
        floored = np.maximum(take, SCATTER_FLOOR * known.sum(axis=0))
        observed = layout.grid(present)
        model = _Model(
            observed,
            layout.grid(scaled),
            layout.grid(noise),
            floored * take_df,
            sessions - 1 + take_df,
        )
        levels = np.array([observed.any(axis=1).sum(axis=0), observed.any(axis=0).sum(axis=0)])
        typical = noise.sum(axis=0) / sessions
        best = minimise(
            model.surface,
            np.vstack([known[order] / floored, (known[2] / floored - typical).clip(0)]),
            np.vstack([sessions / levels, np.ones(len(batch))]) / typical,
            np.vstack([levels == sessions, np.zeros(len(batch), bool)]),
            TOLERANCE,
        )
        found = np.vstack([best.ratios[[*order, 2]] * best.residual, best.residual])
        is_still = take < floored
        found[:3, is_still] = known[:, is_still]
        found[3, is_still] = np.where(take > ROUNDING**2, take, 0)[is_still]
        variances[:, batch] = np.where(best.converged | is_still, found * unit**2, np.nan)
    return variances
