"""What can be predicted without listening."""

import numpy as np
import pandas as pd

from speechmart.modeling.columns import Column, Floats, Indices
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.training import train
from speechmart.settings.models import ModelSettings


def _age_and_sex(data: Dataset, target: str) -> Dataset | None:
    traits = pd.DataFrame(index=data.rows.index)
    if target.casefold() != "age":
        traits["age"] = data.rows["age"].astype(float)
    if target.casefold() != "sex":
        sex = data.rows["sex"].astype("string").str.strip().str.casefold()
        traits = traits.join(pd.get_dummies(sex, prefix="sex", dtype=float).mask(sex.isna()))
    traits = traits.loc[:, traits.nunique() > 1]
    if traits.empty:
        return None
    columns = [Column("traits", "traits", name) for name in traits.columns]
    alike = data.recordings.assign(task="any")
    return Dataset(traits.to_numpy(np.float32), columns, alike, data.classes)


def predict_baselines(
    data: Dataset, folds: Indices, settings: ModelSettings, by_speaker: bool
) -> dict[str, Floats]:
    """Each baseline's outputs for every row while it was held out."""
    width, is_class = len(data.classes) or 1, bool(data.classes)
    found = {"mean": np.full((len(folds), width), 1 / width)}
    if traits := _age_and_sex(data, settings.target):
        found["age_sex"] = np.zeros((len(folds), width))
    linear = settings.model_copy(update={"candidate": "linear", "min_icc": None})
    for fold in np.unique(folds):
        held_out = folds == fold
        if not is_class:
            found["mean"][held_out] = data.target[~held_out].mean()
        if traits:
            trainer, predictors = train(traits, np.flatnonzero(~held_out), linear, by_speaker)
            scaled = trainer.scaler.apply(traits.values[held_out])
            found["age_sex"][held_out] = predictors["all"].apply(
                scaled, traits.tasks[held_out], is_class
            )
    return found
