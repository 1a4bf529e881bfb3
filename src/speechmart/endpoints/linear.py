"""Least squares for many features at once, each with its own gaps."""

from typing import NamedTuple

import numpy as np
from scipy import special

from speechmart.endpoints.lines import presence
from speechmart.repeatability.intervals import t_critical
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Floats, apply, diagonal, dot, invert

ALIASED = 1e-9  # of the largest entry of X'X: a smaller eigenvalue is rounding


class Estimates(NamedTuple):
    """Estimates whose errors follow Student's t."""

    value: Floats
    se: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.df, -np.abs(divide(self.value, self.se))))

    @property
    def interval(self) -> tuple[Floats, Floats]:
        distinct, places = np.unique(self.df, return_inverse=True)  # the quantile is slow
        margin = t_critical(distinct)[places].reshape(self.df.shape) * self.se
        return self.value - margin, self.value + margin

    def term(self, row: int) -> "Estimates":
        return Estimates(*(part[row] for part in self))


class LinearFit(NamedTuple):
    effects: Estimates  # a row for each column of the design; NaN where it cannot be estimated
    sd: Floats  # of the residuals


def fit_linear(values: Floats, design: Floats) -> LinearFit:
    """Regress each column of participants × features on `design`, as R's `lm` does."""
    present, terms = presence(values), design.shape[1]
    pairs = np.einsum("np,nq->pqn", design, design).reshape(terms**2, len(design))
    information = (pairs @ present).reshape(terms, terms, -1)
    aliased = aliasing(information)
    covariance = invert(information + aliased)[0]
    filled = np.where(present, values, 0)
    effects = apply(covariance, design.T @ filled)
    residuals = (filled - design @ effects) * present
    df = present.sum(axis=0) - terms + np.trace(aliased).round()
    sd = np.sqrt(divide(dot(residuals, residuals), df))
    found = np.broadcast_arrays(effects, sd * np.sqrt(diagonal(covariance)), df)
    is_known = (diagonal(aliased) < 1e-6) & (df > 0)
    return LinearFit(Estimates(*(np.where(is_known, part, np.nan) for part in found)), sd)


def aliasing(information: Floats) -> Floats:
    """For each X'X, the projection onto the directions that the data say nothing about.

    Adding it makes X'X invertible, and changes no effect that can be estimated.
    """
    found = np.zeros_like(information)
    size = diagonal(information).max(axis=0).clip(1)
    with np.errstate(all="ignore"):
        inverse, log_det = invert(information)
        doubtful = ~(np.isfinite(log_det) & (np.trace(inverse) * size < 1 / ALIASED))
    if doubtful.any():
        roots, axes = np.linalg.eigh(information[:, :, doubtful].T)
        is_empty = roots < ALIASED * size[doubtful, None]
        found[:, :, doubtful] = np.einsum("fik,fk,fjk->ijf", axes, is_empty, axes)
    return found


def ranks(values: Floats) -> Floats:
    """Each column's ranks from 1. Ties share their mean rank, and NaN stays NaN."""
    columns = np.ascontiguousarray(values.T)
    order = np.argsort(columns, axis=1)
    ordered = np.take_along_axis(columns, order, axis=1)
    is_new = np.ones(ordered.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    firsts = np.flatnonzero(is_new)
    ties = np.diff(firsts, append=is_new.size)
    shared = np.repeat(firsts % max(1, len(values)) + (ties + 1) / 2, ties)
    found = np.empty(ordered.shape)
    np.put_along_axis(found, order, shared.reshape(ordered.shape), axis=1)
    return np.where(np.isnan(values), np.nan, found.T)
