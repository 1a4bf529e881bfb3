"""How often a model of pure noise is said to beat its baselines, and how often a real one is.

python benchmarks/noise_verdicts.py [STUDIES] [TREES]

Each synthetic speaker has one recording. Studies take turns at having 5, 20 and 200 features.
Neither age nor sex is known, so the mean or chance is the only baseline to beat.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from model_data import score, simulate
from speechmart.settings.models import ModelSettings

WIDTHS = (5, 20, 200)
DEFAULTS = ModelSettings(name="m", target="y")


def one_study(speakers, is_class, has_signal, seed, trees):
    widths = {"acoustic": WIDTHS[seed % len(WIDTHS)]}
    study = simulate(
        speakers, takes=1, widths=widths, signal=widths if has_signal else (), seed=seed
    )
    if is_class:
        scores = study.recordings["score"]
        study.recordings["score"] = np.where(scores > scores.median(), "ALS", "control")
    _, tables = study.run(folds=DEFAULTS.folds, trees=trees)
    found = score(tables, "auc" if is_class else "r2")
    covers_chance = found.low <= 0.5 <= found.high if is_class else np.nan
    beats = tables["models"]["beats_baselines"].item()
    return {"score": found.value, "beats": beats, "covers_chance": covers_chance}


def main(studies=300, trees=DEFAULTS.trees):
    for has_signal, speakers, count in ((0, 10, studies), (0, 30, studies), (1, 30, studies // 10)):
        for is_class in (False, True):
            found = [one_study(speakers, is_class, has_signal, n, trees) for n in range(count)]
            means = pd.DataFrame(found).astype(float).mean().dropna().round(3).to_dict()
            kind = f"{'signal' if has_signal else 'noise'}, {'classes' if is_class else 'scores'}"
            print(f"{count} studies of {speakers} speakers ({kind}): {means}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
