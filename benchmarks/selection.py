"""Selection and the seven-way experiment at the size of Wang et al. 2018, on synthetic features.

python benchmarks/selection.py speed        against scikit-learn's booster, timed on a few trees
python benchmarks/selection.py error        both boosters in full, on a narrower table
python benchmarks/selection.py memory [N]   the model asset's whole work, with N trees (100)
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from threadpoolctl import threadpool_limits

from speechmart.assets.models import model_tables
from speechmart.modeling.dataset import Sources
from speechmart.modeling.selection import boost
from speechmart.settings.models import ModelSettings

PHRASES, SPEAKERS, SESSIONS = 1831, 14, 25
WIDTHS = {"acoustic": 6373, "lips": 7200, "tongue": 7200}
TREES, DEPTH, TIMED_TREES = 100, 3, 2
NARROW, ERROR_SEEDS = 1200, 3


def features(causes, width, random):
    """Correlated as functionals are: each follows a few hidden causes, with noise of its own."""
    shape = causes.shape[1], width
    loadings = random.normal(size=shape) * (random.random(shape) < 0.05)
    noise = random.standard_normal((len(causes), width), np.float32)
    return causes.astype(np.float32) @ loadings.astype(np.float32) + noise


def split_table(width, seed):
    """Two thirds to train on and one third to test on, as in the paper."""
    random = np.random.default_rng(seed)
    causes = random.normal(size=(PHRASES, 30))
    target = causes[:, 0] + np.tanh(2 * causes[:, 1]) + causes[:, 2] * causes[:, 3] / 2
    target += 0.3 * random.normal(size=PHRASES)
    values, cut = features(causes, width, random), PHRASES * 2 // 3
    return values[:cut], target[:cut], values[cut:], target[cut:]


def cpu_time(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def theirs(trees):
    return GradientBoostingRegressor(n_estimators=trees, max_depth=DEPTH, random_state=0)


def speed():
    values, target, _, _ = split_table(sum(WIDTHS.values()), 0)
    with threadpool_limits(1):
        ours = cpu_time(boost, values, target, TREES, DEPTH, 0)
        other = cpu_time(theirs(TIMED_TREES).fit, values, target) * TREES / TIMED_TREES
    print(
        f"{TREES} trees on {values.shape[0]:,} × {values.shape[1]:,}, one thread: {ours:.1f} s "
        f"against {other:.0f} s (scaled from {TIMED_TREES} trees): {other / ours:.0f} times faster"
    )


def error():
    for seed in range(ERROR_SEEDS):
        values, target, held_out, truth = split_table(NARROW, seed)
        boosters = boost(values, target, TREES, DEPTH, 0), theirs(TREES).fit(values, target)
        ours, other = (np.sqrt(np.mean((b.predict(held_out) - truth) ** 2)) for b in boosters)
        print(f"Held-out RMSE, {NARROW} features: {ours:.3f} against {other:.3f}", flush=True)


def memory(trees=TREES):
    random = np.random.default_rng(0)
    session = np.arange(PHRASES) % SESSIONS
    speaker = session % SPEAKERS
    causes = random.normal(size=(SPEAKERS, 30))[speaker] + random.normal(size=(PHRASES, 30)) / 2
    severity = random.normal(size=SESSIONS)[session]
    causes[:, 0] = severity + random.normal(size=PHRASES) / 2
    keys = {"participant_id": speaker.astype(str), "session_id": session.astype(str)}
    recordings = pd.DataFrame(keys | {"recording_id": [f"{n:04}" for n in range(PHRASES)]})
    scores = pd.DataFrame(keys | {"measure": "rate", "value": 120 + 60 * severity, "label": None})
    names = {group: [f"f{n:04}" for n in range(width)] for group, width in WIDTHS.items()}
    catalog = pd.DataFrame(
        [(g, name, "acoustic", g, "synthetic") for g in names for name in names[g]],
        columns=["feature_set", "feature", "modality", "articulator", "description"],
    )
    sources = Sources(
        recordings.assign(task="phrase", item="1", retest_occasion=None),
        recordings[["participant_id"]].drop_duplicates(),
        scores.drop_duplicates(),
        catalog,
        lambda group, ids: (names[group], features(causes, WIDTHS[group], random).astype(float)),
    )
    settings = ModelSettings(name="rate", target="rate", protocols=["paper"], trees=int(trees))
    with tempfile.TemporaryDirectory() as folder:
        seconds = cpu_time(model_tables, Path(folder), sources, settings)
        (stored,) = Path(folder).iterdir()
        size = stored.stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"Seven inputs, both protocols, {trees} trees: peak {peak:.2f} GB (limit 4), "
        f"{seconds:.0f} s of CPU, stored in {size / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    parts = {"speed": speed, "error": error, "memory": memory}
    for name in sys.argv[1:2] or parts:
        parts[name](*sys.argv[2:])
