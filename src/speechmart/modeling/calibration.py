"""Probabilities and prediction intervals, from predictions for held-out participants."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from speechmart.modeling.columns import Floats, Indices

MIN_SLOPE = 0.01  # a score that shows no skill still keeps its order


def platt(scores: Floats, is_member: Floats) -> tuple[float, float]:
    """The slope and offset that turn scores into log odds, as if both sides were equally common."""
    members = is_member > 0
    side = np.where(members, members.sum(), (~members).sum())
    # No fit is ever certain. Both sides share the doubt, or it would count against the smaller,
    # which in a fold is the side of those who are held out.
    doubt = 1 / (len(scores) / 2 + 2)
    softened = np.where(members, 1 - doubt, doubt)
    unit = float(scores.std()) or 1.0
    design = np.column_stack([scores / unit, np.ones(len(scores))])

    def loss(line: Floats) -> tuple[float, Floats]:
        odds = design @ line
        surprise = np.logaddexp(0, odds) - softened * odds
        return float((surprise / side).sum()), design.T @ ((expit(odds) - softened) / side)

    slope, offset = minimize(loss, [1, 0], jac=True, bounds=[(MIN_SLOPE, None), (None, None)]).x
    return slope / unit, offset


def participants_needed(interval_pct: float) -> int:
    return math.ceil(interval_pct / (100 - interval_pct))


def half_width(errors: Floats, speakers: Indices, interval_pct: float) -> float | None:
    """The conformal bound on a new speaker's error; None with too few speakers.

    A speaker's recordings err together, so each speaker counts once, and the one to come counts
    as an error of any size.
    """
    _, speaker, sizes = np.unique(speakers, return_inverse=True, return_counts=True)
    if len(sizes) < participants_needed(interval_pct):
        return None
    order = np.argsort(np.abs(errors))
    covered = np.cumsum(1 / sizes[speaker[order]]) / (len(sizes) + 1)
    return float(np.abs(errors)[order][np.searchsorted(covered, interval_pct / 100 - 1e-9)])
