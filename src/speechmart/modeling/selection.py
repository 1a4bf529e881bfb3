"""Feature selection by gradient boosting (Wang et al. 2018)."""

import lightgbm
import numpy as np

from speechmart.modeling.columns import Floats, Indices, Matrix

BINS = 31
# Each tree of a wide table sees a random share of the features, but never fewer than this many.
SHARE_PER_TREE, MIN_PER_TREE = 0.3, 1000
SHORTLIST = 300  # features of each group


def shortlist(values: Matrix, targets: Floats, columns: Indices) -> Indices:
    """Those of the columns that correlate best with a target, or whose squares do."""
    if len(columns) <= SHORTLIST:
        return columns
    centred = (targets - targets.mean(axis=0)).astype(np.float32).T
    strength = np.zeros(values.shape[1])
    for powers in (values, np.square(values)):
        squares = np.einsum("ij,ij->j", powers, powers) - len(powers) * powers.mean(axis=0) ** 2
        explained = np.square(centred @ powers).max(axis=0) / np.maximum(squares, 1e-2)
        strength = np.maximum(strength, explained)
    return np.sort(columns[np.argsort(-strength[columns], kind="stable")[:SHORTLIST]])


def boost(values: Matrix, target: Floats, trees: int, depth: int, seed: int) -> lightgbm.Booster:
    options = {
        "objective": "l2",
        "learning_rate": 0.1,
        "max_depth": depth,
        "num_leaves": 2**depth,
        "min_data_in_leaf": int(np.clip(len(values) // 5, 1, 5)),
        "min_data_in_bin": 1,
        "max_bin": BINS,
        "feature_fraction": float(np.clip(MIN_PER_TREE / values.shape[1], SHARE_PER_TREE, 1)),
        "enable_bundle": False,  # looks for sparse columns, slowly
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,  # the folds run side by side instead
        "seed": seed,
        "verbose": -1,
    }
    table = lightgbm.Dataset(values, target, params=options)
    return lightgbm.train(options, table, trees, keep_training_booster=True)


def gains(values: Matrix, targets: Floats, trees: int, depth: int, seed: int) -> Floats:
    """How much variance each feature's splits remove, summed over the columns of `targets`."""
    total = np.zeros(values.shape[1])
    for target in targets.T:
        if values.size and np.ptp(target):
            total += boost(values, target, trees, depth, seed).feature_importance("gain")
    return total
