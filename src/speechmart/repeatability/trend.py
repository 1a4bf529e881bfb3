"""Practice effects: the within-participant slope over occasions."""

import numpy as np

from speechmart.repeatability.intervals import t_critical
from speechmart.repeatability.jackknife import Jackknife
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Floats, dot
from speechmart.session_means import sum_by


def trend(jackknife: Jackknife, order: Floats) -> Floats:
    """The slope and its 95% limits.

    The error comes from how participants' own slopes differ (the CR2 sandwich), so it holds when
    people learn at different rates. With two occasions this is the paired t interval.
    """
    participants, counted = jackknife.participants, jackknife.present
    sums = sum_by(participants, counted, order)
    middle = sums / jackknife.sizes.clip(1)
    spread = sum_by(participants, counted, order**2) - middle * sums
    joint = sum_by(participants, jackknife.deviations, order)
    total = spread.sum(axis=0)
    slope, share = divide(joint.sum(axis=0), total), divide(spread, total)
    misfit = joint - slope * spread
    error = divide(np.sqrt(dot(misfit, divide(misfit, 1 - share))), total)
    margin = t_critical(divide(1, dot(share, share)) - 1) * error
    return np.asarray(np.array([slope, slope - margin, slope + margin]) * jackknife.unit)
