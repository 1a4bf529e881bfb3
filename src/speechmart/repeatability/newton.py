"""Newton's method for many small problems at once, with variance ratios kept at zero or above."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from speechmart.repeatability.stacks import Flags, Floats, Integers, apply, diagonal, invert

MAX_ROUNDS = 200
MAX_STEP = 2.0
MAX_POSITION = 30.0  # where the likelihood has no peak short of a residual variance of zero
MIDDLE = MAX_POSITION / 2  # where a signed ratio is zero
ROUNDING = 1e-9


class Surface(NamedTuple):
    """The REML deviance around some variance ratios, with the residual variance profiled out."""

    deviance: Floats
    gradient: Floats
    hessian: Floats
    residual: Floats  # the residual variance
    residual_slopes: Floats  # the gradient of its logarithm
    details: Floats  # anything that the caller wants from the last point


class Optimum(NamedTuple):
    ratios: Floats  # each variance over the residual variance
    residual: Floats
    deviance: Floats
    converged: Flags
    details: Floats


def minimise(
    surface: Callable[[Floats, Integers], Surface],
    start: Floats,
    sizes: Floats,
    held: Flags,
    tolerance: float,
    *,
    signed: bool = False,
    rounds: int = MAX_ROUNDS,
) -> Optimum:
    """`surface(ratios, features)` is asked only about features that are still moving.

    Steps are taken in log(1 + size × ratio), where size is a level's typical number of
    observations: there the deviance of a balanced design is convex. `held` ratios stay at zero.
    `signed` ratios may be negative too, and their steps are taken in asinh(size × ratio).
    """
    count = start.shape[1]
    position = np.arcsinh(sizes * start) + MIDDLE if signed else np.log1p(sizes * start)
    position = np.where(held, 0, position)
    step = np.zeros_like(position)
    deviance, log_residual = np.full(count, np.inf), np.full(count, np.nan)
    residual_slopes = np.zeros_like(position)
    details = np.empty(0)
    moving = np.arange(count)
    for _ in range(rounds):
        trial = np.clip(position[:, moving] + step[:, moving], 0, MAX_POSITION)
        ratios, stretch, bend = _ratios(trial, sizes[:, moving], signed)
        found = surface(ratios, moving)
        gradient = found.gradient * stretch
        hessian = found.hessian * stretch * stretch[:, None]
        diagonal(hessian)[:] += found.gradient * bend
        proposed = _bounded_step(trial, gradient, hessian, held[:, moving])

        better = found.deviance <= deviance[moving] + ROUNDING
        improved = moving[better]
        step[:, moving] = np.where(better, proposed, step[:, moving] / 4)
        position[:, improved] = trial[:, better]
        deviance[improved] = found.deviance[better]
        log_residual[improved] = np.log(found.residual[better])
        residual_slopes[:, improved] = (found.residual_slopes * stretch)[:, better]
        details = details if details.size else found.details
        details[:, improved] = found.details[:, better]
        moving = moving[np.abs(step[:, moving]).max(axis=0) > tolerance]
        if not moving.size:
            break
    # The last step is so small that it needs no checking.
    step = np.clip(position + step, 0, MAX_POSITION) - position
    converged = np.isfinite(deviance)
    converged[moving] = False
    residual = np.exp(log_residual + (residual_slopes * step).sum(axis=0))
    ratios = _ratios(position + step, sizes, signed)[0]
    return Optimum(ratios, residual, deviance, converged, details)


def _ratios(position: Floats, sizes: Floats, signed: bool) -> tuple[Floats, Floats, Floats]:
    """The ratios at a position, and their first and second derivatives."""
    if signed:
        ratios = np.sinh(position - MIDDLE) / sizes
        return ratios, np.cosh(position - MIDDLE) / sizes, ratios
    stretch = np.exp(position) / sizes
    return np.expm1(position) / sizes, stretch, stretch


def _bounded_step(position: Floats, gradient: Floats, hessian: Floats, held: Flags) -> Floats:
    held = held | ((position <= 0) & (gradient > 0)) | ((position >= MAX_POSITION) & (gradient < 0))
    step = _downhill(gradient, hessian, held)
    outwards = (position <= 0) & (step < 0)
    if outwards.any():
        step = _downhill(gradient, hessian, held | outwards)
    step = step / np.maximum(1, np.abs(step).max(axis=0) / MAX_STEP)
    # Stop at the boundary, since cutting one coordinate short could turn the step uphill.
    crosses = position + step < 0
    share = np.where(crosses & (position > 1e-3), position / -np.where(crosses, step, -1), 1)
    return np.asarray(step * np.minimum(1, share.min(axis=0) * (1 + ROUNDING)))


def _downhill(gradient: Floats, hessian: Floats, held: Flags) -> Floats:
    free = ~held
    hessian = np.where(free & free[:, None], hessian, 0)
    diagonal(hessian)[:] += held
    with np.errstate(all="ignore"):
        inverse, log_det = invert(hessian)
    # Where the surface is no bowl, each direction's curvature counts by its size alone.
    saddles = ~np.isfinite(log_det)
    if saddles.any():
        curvatures, axes = np.linalg.eigh(np.nan_to_num(hessian[:, :, saddles]).T)
        flatness = 1 / np.maximum(np.abs(curvatures), 1e-6)
        inverse[:, :, saddles] = np.einsum("fik,fk,fjk->ijf", axes, flatness, axes)
    return np.asarray(-apply(inverse, np.where(free, gradient, 0)) * free)
