"""Dealing rows into folds."""

import numpy as np
import pandas as pd

from speechmart.modeling.columns import Floats, Indices


def assign_folds(units: Indices, target: Floats, is_class: bool, count: int, seed: int) -> Indices:
    """Each row's fold, from 0. Units stay whole, and each fold gets a like spread of targets."""
    _, unit = np.unique(units, return_inverse=True)
    means = np.bincount(unit, target) / np.bincount(unit)
    chance = np.random.default_rng(seed).random((2, len(means)))
    strata = means if is_class else np.lexsort((chance[0], means)).argsort() // count
    folds: Indices = np.lexsort((chance[1], strata)).argsort() % count
    return folds[unit]


def subsample(rows: Indices, speakers: Indices, limit: int, seed: int) -> Indices:
    """At most `limit` of the rows, taken from each speaker in turn."""
    shuffled = np.random.default_rng(seed).permutation(rows)
    turn = pd.Series(shuffled).groupby(speakers[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:limit]])
