"""One model's whole experiment: the final fit, and its scores under each protocol."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import threadpool_limits

from speechmart.modeling.baselines import predict_baselines
from speechmart.modeling.calibration import half_width
from speechmart.modeling.columns import SESSION, Floats, Indices
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.folds import assign_folds
from speechmart.modeling.predictor import Model, novelty, prediction_columns
from speechmart.modeling.scores import difference_table, draw_scores, resamples, score_table
from speechmart.modeling.training import train
from speechmart.modeling.verdict import summarise
from speechmart.problems import InputError
from speechmart.settings.models import ModelSettings

PAPER_FOLDS = 3
WORTH_THREADS = 2_000_000  # values; below this, threads spend their time waiting for each other
# A recording is unusual this far past what 99% of held-out recordings reach.
USUAL_SHARE, DISTANCE_MARGIN, MISSING_MARGIN = 0.99, 1.1, 0.1

Tables = dict[str, pd.DataFrame]


@dataclass
class HeldOut:
    """What the folds of one protocol gave for each row."""

    folds: Indices
    outputs: dict[str, Floats] = field(default_factory=dict)  # by inputs
    half_widths: dict[str, Floats] = field(default_factory=dict)
    times_selected: dict[str, Floats] = field(default_factory=dict)
    novelty: dict[str, Floats] = field(default_factory=dict)  # by group


def cross_validate(data: Dataset, settings: ModelSettings, by_speaker: bool) -> HeldOut:
    count, is_class = len(data.target), bool(data.classes)
    units, n_folds = (
        (data.speakers, settings.folds) if by_speaker else (np.arange(count), PAPER_FOLDS)
    )
    found = HeldOut(assign_folds(units, data.target, is_class, n_folds, settings.seed))
    for inputs in data.inputs:
        found.outputs[inputs] = np.zeros((count, len(data.classes) or 1))
        found.half_widths[inputs] = np.zeros(count)
        found.times_selected[inputs] = np.zeros(len(data.columns))
    found.novelty = {group: np.zeros((2, count)) for group in data.spans}
    for fold in np.unique(found.folds):
        held_out = found.folds == fold
        trainer, predictors = train(data, np.flatnonzero(~held_out), settings, by_speaker)
        values = data.values[held_out]
        scaled = trainer.scaler.apply(values)
        for inputs, predictor in predictors.items():
            found.outputs[inputs][held_out] = predictor.apply(
                scaled, data.tasks[held_out], is_class
            )
            found.half_widths[inputs][held_out] = predictor.half_width  # None becomes NaN
            if by_speaker:
                found.times_selected[inputs] += trainer.gains(data.inputs[inputs]) > 0
        for group, span in data.spans.items():
            found.novelty[group][:, held_out] = novelty(values[:, span], scaled[:, span])
        del trainer  # or two folds' matrices would be held at once
    return found


def _protocol_tables(
    data: Dataset, settings: ModelSettings, protocol: str, found: HeldOut
) -> Tables:
    by_speaker, rows = protocol == "speaker", data.recordings["row"].to_numpy()
    recordings = data.recordings.assign(speaker=data.speakers[rows], fold=found.folds[rows] + 1)
    labels = recordings["target"].map(dict(enumerate(data.classes))) if data.classes else None
    keys = recordings[["recording_id", *SESSION]]
    counts = resamples(int(data.speakers.max()) + 1, settings.seed)
    parts = np.zeros_like(rows) if by_speaker else found.folds[rows]
    models, baselines = (
        {name: draw_scores(recordings, held[rows], parts, counts) for name, held in side.items()}
        for side in (found.outputs, predict_baselines(data, found.folds, settings, by_speaker))
    )
    predictions = pd.concat(
        keys.join(
            prediction_columns(outputs[rows], data.classes, found.half_widths[inputs][rows])
        ).assign(inputs=inputs, actual=recordings["target"], actual_label=labels)
        for inputs, outputs in found.outputs.items()
    )
    tables = {
        "training_rows": keys.join(recordings[["target", "fold"]]).assign(target_label=labels),
        "predictions": predictions,
        "model_scores": score_table(models, "inputs"),
        "baseline_scores": score_table(baselines, "baseline"),
        "score_differences": difference_table(models, baselines),
    }
    return {
        name: table.assign(protocol=protocol, is_valid_for_new_speakers=by_speaker)
        for name, table in tables.items()
    }


def _selected(data: Dataset, inputs: str, gains: Floats, found: HeldOut) -> pd.DataFrame:
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
    names = ["input_group", "feature_set", "feature", "task"]
    return pd.DataFrame([data.columns[column] for column in order], columns=names).assign(
        inputs=inputs,
        rank=np.arange(len(order)) + 1,
        weight_pct=100 * gains[order] / gains.sum(),
        folds_selected=found.times_selected[inputs][order].astype(int),
        folds_selected_pct=100 * found.times_selected[inputs][order] / (found.folds.max() + 1),
    )


def _run(data: Dataset, settings: ModelSettings) -> tuple[Model, Tables]:
    trainer, predictors = train(data, np.arange(len(data.target)), settings)
    if not trainer.usable.any():
        raise InputError(
            f"No feature has an ICC above `min_icc = {settings.min_icc}`. An ICC needs "
            "participants with at least two scored sessions inside the retest window."
        )
    scaler, gains = trainer.scaler, {name: trainer.gains(g) for name, g in data.inputs.items()}
    del trainer
    found = {name: cross_validate(data, settings, name == "speaker") for name in settings.protocols}
    each = [_protocol_tables(data, settings, name, held_out) for name, held_out in found.items()]
    tables = {name: pd.concat(part[name] for part in each) for name in each[0]}
    unseen = found["speaker"]
    tables["selected_features"] = pd.concat(_selected(data, i, gains[i], unseen) for i in gains)

    if not data.classes:
        # The outer folds' errors took no part in any choice, so they calibrate the final model.
        for inputs, outputs in unseen.outputs.items():
            margin = half_width(outputs[:, 0] - data.target, data.speakers, settings.interval_pct)
            predictors[inputs] = replace(predictors[inputs], half_width=margin)
    limits = {}
    for group, odd in unseen.novelty.items():
        distance, missing = np.quantile(odd, USUAL_SHARE, axis=1)
        limits[group] = (float(distance * DISTANCE_MARGIN), float(missing + MISSING_MARGIN))
    model = Model(
        data.columns, data.classes, data.task_names, scaler, data.inputs, predictors, limits
    )
    return model, tables | {"models": summarise(data, settings, predictors["all"], tables)}


def run_experiment(data: Dataset, settings: ModelSettings) -> tuple[Model, Tables]:
    """The final model, and its rows of the published tables."""
    with (
        threadpool_limits(1 if data.values.size < WORTH_THREADS else None),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        return _run(data, settings)
