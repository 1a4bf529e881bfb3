"""y ~ 1 + (1 | participant) + (1 | occasion) by REML, for every feature at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from speechmart.repeatability.crossed import Crossed, Design
from speechmart.repeatability.layout import Layout, codes_of, divide, standardise
from speechmart.repeatability.newton import Optimum, minimise
from speechmart.repeatability.stacks import Flags, Floats, Integers, diagonal, invert, product
from speechmart.session_means import first_rows, mean_by, sum_by

MIN_RETESTED = 2  # participants with two sessions or more
MIN_RETESTS = 3  # sessions beyond each participant's first
ROUNDING = 1e-14  # of a feature's size: averaging equal takes can leave this much
RESOLUTION = 1e-10  # of a feature's range: a smaller SEM is the solver's own rounding
TOLERANCE = 3e-4  # Newton's method then squares it
FEW_DF = 40  # below this, gappy designs can have several peaks
OTHER_STARTS = np.array([[0.0, 30.0, 0.0, 30.0], [0.0, 0.0, 30.0, 30.0]])  # to look for them


@dataclass(frozen=True)
class Components:
    """One entry a feature on each array's last axis. NaN unless the status is `ok`."""

    status: NDArray[np.object_]
    n_sessions: Integers
    n_participants: Integers
    unit: Floats  # of the variances' square roots, so that their own squares cannot overflow
    variances: Floats  # participant, occasion, residual
    covariance: Floats  # of those three estimates, from the information; NaN for an exact fit
    is_unshared: Flags  # no two participants share an occasion, so its variance is held at zero

    @property
    def icc(self) -> Floats:
        return divide(self.variances[0], self.variances.sum(axis=0))

    @property
    def sem(self) -> Floats:
        return np.asarray(np.sqrt(self.variances[2]) * self.unit)

    @property
    def error_sd(self) -> Floats:
        """The SD of a session about its participant's level, which counts the occasion too."""
        return np.asarray(np.sqrt(self.variances[1:].sum(axis=0)) * self.unit)

    @property
    def residual_df(self) -> Floats:
        """Satterthwaite's; on balanced data, (participants - 1) × (occasions - 1)."""
        return divide(2 * self.variances[2] ** 2, self.covariance[2, 2])


def icc_of(values: ArrayLike, participants: ArrayLike, occasions: ArrayLike) -> Floats:
    """The agreement ICC of each feature, by REML, with no intervals.

    Parameters
    ----------
    values
        Rows × features. NaN is missing.
    participants, occasions
        A label for each row. Rows that share both are takes, and are averaged first.

    Returns
    -------
    One ICC a feature, which is NaN where it is undefined.

    References
    ----------
    Stegmann et al. (2020). Repeatability of commonly used speech and language features for
    clinical applications. Digit Biomark, doi:10.1159/000511671.

    Examples
    --------
    >>> icc_of([110, 114, 205, 199, 150, 158], list("AABBCC"), [1, 2] * 3).round(2)
    array([0.99])
    """
    return variance_components(values, participants, occasions).icc


def variance_components(
    values: ArrayLike, participants: ArrayLike, occasions: ArrayLike
) -> Components:
    """Fit each column of rows × features. Rows that share a participant and occasion are takes,
    and are averaged first. NaN is missing."""
    sessions = codes_of(participants, occasions)
    first = first_rows(sessions)
    means = mean_by(sessions, as_matrix(values))
    return fit(means, codes_of(participants)[first], codes_of(occasions)[first])


def as_matrix(values: ArrayLike) -> Floats:
    matrix = np.asarray(values, float)
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    infinite = np.isinf(matrix)
    return np.where(infinite, np.nan, matrix) if infinite.any() else matrix


def fit(values: Floats, participants: Integers, occasions: Integers) -> Components:
    """From a row for each session, and codes for its participant and occasion."""
    count = values.shape[1]
    present = ~np.isnan(values)
    sizes = sum_by(participants, present)
    n_sessions, n_participants = sizes.sum(axis=0).astype(np.intp), (sizes > 0).sum(axis=0)
    low = np.fmin.reduce(values, initial=np.nan)
    high = np.fmax.reduce(values, initial=np.nan)
    size = np.maximum(np.abs(low), np.abs(high))

    status = np.full(count, "ok", object)
    status[high / 2 - low / 2 <= ROUNDING * size] = "constant"
    too_few = ((sizes > 1).sum(axis=0) < MIN_RETESTED) | (n_sessions - n_participants < MIN_RETESTS)
    status[too_few] = "too_little_data"
    status[n_sessions == 0] = "no_values"
    if len(participants) == len(set(participants.tolist())):
        status[:] = "no_retest"

    unit, variances = np.ones(count), np.full((3, count), np.nan)
    covariance, is_unshared = np.full((3, 3, count), np.nan), np.zeros(count, bool)
    fitted = np.flatnonzero(status == "ok")
    if fitted.size:
        layout = Layout.of(participants, occasions)
        order = [layout.participant_axis, 1 - layout.participant_axis, 2]
        for batch, observed in layout.batches(present, fitted):
            scaled, unit[batch] = standardise(values.take(batch, axis=1))
            model = Crossed(Design(layout.grid(observed)), layout.grid(scaled))
            held = np.broadcast_to(model.design.levels == model.design.sessions, model.start.shape)
            best = _optimum(model, held)
            found = _variances(best, model, ROUNDING * size[batch] / unit[batch])[order]
            variances[:, batch] = np.where(best.converged, found, np.nan)
            spread = _covariance(best, model.design, held)[order][:, order]
            has_error = best.converged & (found[2] > 0) & ~_is_exact(best, model)
            covariance[:, :, batch] = np.where(has_error, spread, np.nan)
            is_unshared[batch] = held.any(axis=0)
            status[batch[~best.converged]] = "not_converged"
    return Components(status, n_sessions, n_participants, unit, variances, covariance, is_unshared)


def _optimum(model: Crossed, held: Flags) -> Optimum:
    design = model.design
    sizes = np.broadcast_to(design.sessions / design.levels, held.shape)
    best = minimise(model.surface, model.start, sizes, held, TOLERANCE)
    if held.any() and best.converged.all():
        # The start is then no longer exact, and the information comes from before the last step.
        best = minimise(model.surface, best.ratios, sizes, held, TOLERANCE)
    is_gappy = design.sessions < design.levels.prod(axis=0)
    # Features that share their gaps share one design, and each of them needs the other starts.
    doubtful = np.flatnonzero(
        np.broadcast_to(is_gappy & (design.residual_df < FEW_DF), held.shape[1])
    )
    if not doubtful.size:
        return best
    tried = np.tile(doubtful, OTHER_STARTS.shape[1])
    others = minimise(
        lambda ratios, features: model.surface(ratios, tried[features]),
        OTHER_STARTS.repeat(doubtful.size, axis=1),
        sizes[:, tried],
        held[:, tried],
        TOLERANCE,
    )
    for own in np.arange(len(tried)).reshape(-1, doubtful.size):
        better = others.converged[own] & (others.deviance[own] < best.deviance[doubtful] - 1e-5)
        for kept, found in zip(best, others, strict=True):
            kept[..., doubtful[better]] = found[..., own[better]]
    return best


def _is_exact(best: Optimum, model: Crossed) -> Flags:
    """Whether only the floor keeps the residual variance above zero."""
    return np.asarray((model.residual_ss < model.floor) & (best.residual < 2 * model.floor))


def _variances(best: Optimum, model: Crossed, rounding: Floats) -> Floats:
    is_exact = _is_exact(best, model)
    effects = np.where(is_exact & (best.ratios < 10), 0, best.ratios * best.residual)
    # Next to an exact fit, REML's residual variance is that of the fixed-effects fit.
    fixed = model.residual_ss / model.design.residual_df.clip(1)
    residual = np.where(is_exact, fixed, best.residual)
    return np.vstack([effects, residual * (residual > np.maximum(rounding, RESOLUTION) ** 2)])


def _covariance(best: Optimum, design: Design, held: Flags) -> Floats:
    """Of the row, column and residual variances."""
    row, column, rows, shared, columns = best.details
    df = np.broadcast_to(design.sessions - 1, row.shape)
    # Twice the information in the two ratios and the log of the residual variance.
    information = np.array([[rows, shared, row], [shared, columns, column], [row, column, df]])
    free = np.vstack([~held, np.ones(len(row), bool)])
    information *= free & free[:, None]
    diagonal(information)[:] += ~free
    change = np.zeros_like(information)
    diagonal(change)[:] = free
    change[:2, 2] = best.ratios
    with np.errstate(all="ignore"):
        inverse = invert(information)[0]
    return 2 * best.residual**2 * product(product(change, inverse), change.swapaxes(0, 1))
