"""Cross-validation: fitting every fold side by side, and predicting what each held out."""

from dataclasses import dataclass, replace

import joblib
import numpy as np
import sklearn
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from speechmart.modeling.calibration import half_width
from speechmart.modeling.columns import Floats, Indices
from speechmart.modeling.dataset import MAX_VALUES, Dataset
from speechmart.modeling.predictor import Model, novelty
from speechmart.modeling.training import Fit, train
from speechmart.settings.models import ModelSettings

WORTH_THREADS = 100_000  # values; below this, threads spend their time waiting for each other
# A recording is unusual this far past what 99% of held-out recordings reach.
USUAL_SHARE, DISTANCE_MARGIN, MISSING_MARGIN = 0.99, 1.1, 0.1


@dataclass(frozen=True)
class Validation:
    """One protocol's fits, and what they gave for each row of a dataset while it was held out."""

    final: Fit | None  # on all the rows, which only the speaker-wise protocol needs
    fits: list[Fit]  # by fold
    outputs: dict[str, Floats]  # by inputs
    half_widths: dict[str, Floats]
    novelty: dict[str, Floats]  # by group


def _train_all(
    data: Dataset, parts: list[Indices], settings: ModelSettings, by_speaker: bool, with_gains: bool
) -> list[Fit]:
    """Fit on all cores. Each fit copies its rows a few times, so a large table gets fewer."""
    cores = joblib.cpu_count() if data.values.size >= WORTH_THREADS else 1
    at_once = int(np.clip(MAX_VALUES // (4 * data.values.size), 1, min(cores, len(parts))))
    with (
        threadpool_limits(cores // at_once),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        jobs = (delayed(train)(data, rows, settings, by_speaker, with_gains) for rows in parts)
        return list(Parallel(at_once, backend="threading")(jobs))


def cross_validate(
    data: Dataset, folds: Indices, settings: ModelSettings, by_speaker: bool, with_gains: bool
) -> Validation:
    """Fit without each of the folds in turn, and predict it."""
    count, numbers = len(folds), np.unique(folds)
    parts = [np.flatnonzero(folds != fold) for fold in numbers] + [np.arange(count)] * by_speaker
    fits = _train_all(data, parts, settings, by_speaker, with_gains)
    found = Validation(
        final=fits.pop() if by_speaker else None,
        fits=fits,
        outputs={inputs: np.zeros((count, len(data.classes) or 1)) for inputs in data.inputs},
        half_widths={inputs: np.zeros(count) for inputs in data.inputs},
        novelty={group: np.zeros((2, count)) for group in data.spans},
    )
    for fold, fit in zip(numbers, fits, strict=True):
        held_out = folds == fold
        values, tasks = data.values[held_out], data.tasks[held_out]
        scaled = fit.scaler.apply(values)
        for inputs, predictor in fit.predictors.items():
            found.outputs[inputs][held_out] = predictor.apply(scaled, tasks, bool(data.classes))
            found.half_widths[inputs][held_out] = predictor.half_width  # None becomes NaN
        for group, span in data.spans.items():
            found.novelty[group][:, held_out] = novelty(values[:, span], scaled[:, span])
    return found


def final_model(data: Dataset, found: Validation, settings: ModelSettings) -> Model:
    """The fit to all rows. The folds' errors took no part in any choice, so they calibrate it."""
    assert found.final is not None
    predictors = dict(found.final.predictors)
    if not data.classes:
        for inputs, outputs in found.outputs.items():
            margin = half_width(outputs[:, 0] - data.target, data.speakers, settings.interval_pct)
            predictors[inputs] = replace(predictors[inputs], half_width=margin)
    limits = {}
    for group, held_out in found.novelty.items():
        distance, missing = np.quantile(held_out, USUAL_SHARE, axis=1)
        limits[group] = (float(distance * DISTANCE_MARGIN), float(missing + MISSING_MARGIN))
    scaler = found.final.scaler
    return Model(
        data.columns, data.classes, data.task_names, scaler, data.inputs, predictors, limits
    )
