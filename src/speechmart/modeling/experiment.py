"""One model's whole experiment: the final fit, and its scores under each protocol."""

from dataclasses import replace

import numpy as np
import pandas as pd

from speechmart.modeling.baselines import predict_baselines
from speechmart.modeling.columns import (
    COVARIATES,
    SESSION,
    Indices,
    are_joined,
    is_whole_session,
    row_numbers,
)
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.folds import assign_folds
from speechmart.modeling.predictor import Model, prediction_columns, with_source
from speechmart.modeling.scores import Outputs, score_tables
from speechmart.modeling.sessions import min_recordings, session_dataset
from speechmart.modeling.validation import Validation, cross_validate, final_model
from speechmart.modeling.verdict import summarise
from speechmart.problems import InputError
from speechmart.settings.models import ModelSettings

PAPER_FOLDS = 3

Tables = dict[str, pd.DataFrame]


def _held_out_predictions(
    data: Dataset, found: Validation, sessions: Validation | None, inputs: str
) -> tuple[Outputs, pd.DataFrame]:
    """Each recording's outputs and published columns. A whole session shares its prediction."""
    rows = data.recordings["row"].to_numpy()
    alone, half_widths = found.outputs[inputs][rows], found.half_widths[inputs][rows]
    best, is_joined = alone, np.full(len(rows), are_joined(data.columns))
    if sessions:
        rows = row_numbers(data.recordings, join_tasks=True)
        is_joined = is_whole_session(data.recordings, min_recordings(data.recordings))
        best = np.where(is_joined[:, None], sessions.outputs[inputs][rows], alone)
        half_widths = np.where(is_joined, sessions.half_widths[inputs][rows], half_widths)
    columns = prediction_columns(best, data.classes, half_widths)
    own = None if are_joined(data.columns) else prediction_columns(alone, data.classes, None)
    return Outputs(best, alone), with_source(columns, is_joined, own)


def _protocol_tables(
    data: Dataset,
    settings: ModelSettings,
    protocol: str,
    folds: Indices,
    found: Validation,
    sessions: Validation | None = None,
) -> Tables:
    by_speaker, rows = protocol == "speaker", data.recordings["row"].to_numpy()
    recordings = data.recordings.assign(speaker=data.speakers[rows], fold=folds[rows] + 1)
    labels = recordings["target"].map(dict(enumerate(data.classes))) if data.classes else None
    keys = recordings[["recording_id", *SESSION]]
    held_out = {name: _held_out_predictions(data, found, sessions, name) for name in data.inputs}
    baselines = predict_baselines(data, folds, settings, by_speaker)
    tables = score_tables(
        recordings.assign(part=0 if by_speaker else folds[rows]),
        {inputs: outputs for inputs, (outputs, _) in held_out.items()},
        {name: Outputs(outputs[rows], outputs[rows]) for name, outputs in baselines.items()},
        settings.seed,
    )
    tables["training_rows"] = keys.join(recordings[["target", "fold"]]).assign(target_label=labels)
    tables["predictions"] = pd.concat(
        keys.join(columns).assign(inputs=inputs, actual=recordings["target"], actual_label=labels)
        for inputs, (_, columns) in held_out.items()
    )
    return {
        name: table.assign(protocol=protocol, is_valid_for_new_speakers=by_speaker)
        for name, table in tables.items()
    }


def _selected_features(data: Dataset, inputs: str, found: Validation) -> pd.DataFrame:
    assert found.final is not None
    gains = found.final.gains[inputs].copy()
    gains[data.spans.get(COVARIATES, slice(0))] = 0
    order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
    times_selected = np.sum([fit.gains[inputs][order] > 0 for fit in found.fits], axis=0)
    names = ["input_group", "feature_set", "feature", "task"]
    return pd.DataFrame([data.columns[column] for column in order], columns=names).assign(
        inputs=inputs,
        rank=np.arange(len(order)) + 1,
        weight_pct=100 * gains[order] / gains.sum(),
        folds_selected=times_selected,
        folds_selected_pct=100 * times_selected / len(found.fits),
    )


def run_experiment(data: Dataset, settings: ModelSettings) -> tuple[Model, Tables]:
    """The final model, and its rows of the published tables."""
    is_class = bool(data.classes)
    folds = assign_folds(data.speakers, data.target, is_class, settings.folds, settings.seed)
    found = cross_validate(data, folds, settings, by_speaker=True, with_gains=True)
    if not (found.final and found.final.n_usable):
        raise InputError(
            f"No feature has an ICC above `min_icc = {settings.min_icc}`. An ICC needs "
            "participants with at least two scored sessions inside the retest window."
        )
    model, by_session = final_model(data, found, settings), None
    if sessions := session_dataset(data, settings):
        same_folds = folds[sessions.recordings.drop_duplicates("row").index]
        by_session = cross_validate(sessions, same_folds, settings, True, with_gains=False)
        model = replace(
            model,
            session_model=final_model(sessions, by_session, settings),
            min_recordings=min_recordings(data.recordings),
        )
    each = [_protocol_tables(data, settings, "speaker", folds, found, by_session)]
    if "paper" in settings.protocols:
        mixed = assign_folds(
            np.arange(len(folds)), data.target, is_class, PAPER_FOLDS, settings.seed
        )
        paper = cross_validate(data, mixed, settings, by_speaker=False, with_gains=False)
        each.append(_protocol_tables(data, settings, "paper", mixed, paper))
    tables = {name: pd.concat(part[name] for part in each) for name in each[0]}
    tables["selected_features"] = pd.concat(_selected_features(data, i, found) for i in data.inputs)
    return model, tables | {"models": summarise(data, settings, model, tables)}
