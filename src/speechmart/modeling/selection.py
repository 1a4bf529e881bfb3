"""Feature selection by gradient boosting (Wang et al. 2018)."""

import lightgbm
import numpy as np

from speechmart.modeling.columns import Floats, Matrix

BINS = 31
# Each tree of a wide table sees a random share of the features, but never fewer than this many.
SHARE_PER_TREE, MIN_PER_TREE = 0.3, 1000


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
