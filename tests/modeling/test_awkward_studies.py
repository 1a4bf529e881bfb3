"""However ragged a study is, a model trains with finite results or says why it cannot."""

import numpy as np
import pytest

from model_data import model_settings, simulate
from speechmart.assets.models import model_tables


def ragged_study(random):
    groups = random.choice(["acoustic", "lips", "tongue", "external"], random.integers(1, 4), False)
    widths = {str(group): int(random.choice([1, 3, 40])) for group in groups}
    shape = random.integers(5, 13), random.integers(1, 3), random.integers(1, 3)
    speakers = simulate(*shape, widths, signal=(), seed=random.integers(99))
    count, people = len(speakers.recordings), len(speakers.participants)
    for values in speakers.values.values():
        values *= random.choice([0, 1e-30, 1, 1, 1, 1e37], values.shape[1])
        values[random.random(values.shape) < random.choice([0, 0.1, 0.7])] = np.nan
        values[random.random(count) < random.choice([0, 0.2])] = np.nan
    scores = [random.normal(size=count), np.arange(count) // (count - 1) * 5.0, ["a", "b", "c"]]
    score = np.resize(np.array(scores[random.integers(3)], object), count)
    speakers.recordings["score"] = np.where(random.random(count) < 0.1, None, score)
    speakers.recordings["task"] = random.choice(["a", "i", "rare"], count, p=[0.6, 0.35, 0.05])
    speakers.participants["age"] = random.choice([np.nan, 50, 60], people)
    speakers.participants["sex"] = random.choice([None, "F", "M"], people)
    return speakers


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(6, 150))]
)
def test_a_ragged_study(seed, tmp_path):
    random = np.random.default_rng(seed)
    speakers = ragged_study(random)
    settings = model_settings(
        trees=3,
        folds=int(random.choice([2, 3, 20])),
        join_tasks=[None, None, True, False][random.integers(4)],
        covariates=["age", "sex"][: random.choice([0, 0, 1, 2])],
        min_icc=0.1 if random.random() < 0.2 else None,
        protocols=random.choice(["speaker", "paper"]).item(),
    )
    tables = model_tables(tmp_path, speakers.sources(), settings)
    (model,) = tables["models"].itertuples()
    if model.status == "not_trained":
        assert "model_not_trained" in set(tables["model_problems"].code)
        return
    assert "nan" not in model.verdict + model.interval_note
    assert np.isfinite(tables["predictions"].predicted).all()
    new = tables["new_predictions"]
    assert (np.isfinite(new.predicted.astype(float)) | new.warning.notna()).all()
