"""Assigning rows to cross-validation folds, so that no voice is on both sides of one."""

import numpy as np
import pandas as pd
from scipy import sparse

from speechmart.modeling.columns import Floats, Indices

MIN_CLASS_FOLDS = 5  # a rare class must not leave too little to train on


def speaker_ids(participants: "pd.Series[str]", links: pd.DataFrame) -> "pd.Series[str]":
    """One ID for all the participants who may be one person: the first of theirs.

    Each row of `links` names two such participants. A chain of links makes one speaker too.
    """
    pairs = links.to_numpy(object).reshape(-1, 2)
    names = pd.Index(sorted({*participants.unique(), *pairs.ravel()}))
    ends = tuple(names.get_indexer(pd.Index(side)) for side in pairs.T)
    graph = sparse.coo_array((np.ones(len(pairs)), ends), shape=(len(names), len(names)))
    _, component = sparse.csgraph.connected_components(graph, directed=False)
    return participants.map(pd.Series(names, names).groupby(component).transform("first"))


def assign_folds(units: Indices, target: Floats, is_class: bool, count: int, seed: int) -> Indices:
    """Each row's fold, from 0. Units stay whole, and each fold gets a like spread of targets."""
    _, unit = np.unique(units, return_inverse=True)
    means = np.bincount(unit, target) / np.bincount(unit)
    if is_class:
        # A fold that lacks a class tilts the others' class shares, which gives its own class away.
        smallest = min(len(np.unique(unit[target == label])) for label in np.unique(target))
        count = min(count, max(smallest, MIN_CLASS_FOLDS))
    chance = np.random.default_rng(seed).random((2, len(means)))
    strata = means if is_class else np.lexsort((chance[0], means)).argsort() // count
    folds: Indices = np.lexsort((chance[1], strata)).argsort() % count
    return folds[unit]


def subsample(rows: Indices, speakers: Indices, limit: int, seed: int) -> Indices:
    """At most `limit` of the rows, taken from each speaker in turn."""
    if len(rows) <= limit:
        return rows
    shuffled = np.random.default_rng(seed).permutation(rows)
    turn = pd.Series(shuffled).groupby(speakers[shuffled]).cumcount().to_numpy()
    return np.sort(shuffled[np.argsort(turn, kind="stable")[:limit]])
