"""What can be predicted without listening."""

import numpy as np

from speechmart.modeling.columns import COVARIATES, Floats, Indices
from speechmart.modeling.covariates import covariate_columns, covariate_values, field
from speechmart.modeling.dataset import MIN_PARTICIPANTS, Dataset
from speechmart.modeling.training import train
from speechmart.settings.models import ModelSettings

TRAITS = ("age", "sex")


def _known_traits(data: Dataset, settings: ModelSettings) -> list[str]:
    """Those of age and sex that vary, and are known together for at least half of the speakers."""
    needed = max(len(np.unique(data.speakers)) / 2, MIN_PARTICIPANTS)
    rows, traits = data.rows, []
    for trait in TRAITS:
        known = rows.dropna(subset=field(trait))
        is_useful = known["speaker_id"].nunique() >= needed and known[field(trait)].nunique() > 1
        if is_useful and trait != settings.target.strip().casefold():
            rows = known
            traits.append(trait)
    return traits


def _linear_model(
    data: Dataset, names: list[str], folds: Indices, settings: ModelSettings, by_speaker: bool
) -> Floats:
    """Held-out outputs from these covariates alone, or NaN for a row that lacks one of them."""
    columns = covariate_columns(data.rows, names)
    values = covariate_values(data.rows, columns).astype(np.float32)
    known = ~np.isnan(values).any(axis=1)
    alone = Dataset(values, columns, data.recordings.assign(task="any"), data.classes)
    linear = settings.model_copy(update={"candidate": "linear", "min_icc": None})
    outputs = np.full((len(folds), len(data.classes) or 1), np.nan)
    for fold in np.unique(folds[known]):
        training, held_out = (
            np.flatnonzero(known & side) for side in (folds != fold, folds == fold)
        )
        if len(np.unique(data.speakers[training])) > 1:
            fit = train(alone, training, linear, by_speaker)
            scaled = fit.scaler.apply(values[held_out])
            outputs[held_out] = fit.predictors["all"].apply(
                scaled, alone.tasks[held_out], bool(data.classes)
            )
    return outputs


def predict_baselines(
    data: Dataset, folds: Indices, settings: ModelSettings, by_speaker: bool
) -> dict[str, Floats]:
    """Each baseline's outputs for every row while it was held out.

    A baseline of traits is named for those that it had: `age_sex`, `age` or `sex`.
    """
    width = len(data.classes) or 1
    found = {"mean": np.full((len(folds), width), 1 / width)}
    if not data.classes:
        for fold in np.unique(folds):
            found["mean"][folds == fold] = data.target[folds != fold].mean()
    traits, wanted = _known_traits(data, settings), {}
    if not set(map(field, traits)) <= set(map(field, settings.covariates)):
        wanted["_".join(traits)] = traits
    if settings.covariates:
        wanted[COVARIATES] = settings.covariates
    linear = {
        name: _linear_model(data, names, folds, settings, by_speaker)
        for name, names in wanted.items()
    }
    return found | {name: outputs for name, outputs in linear.items() if np.isfinite(outputs).any()}
