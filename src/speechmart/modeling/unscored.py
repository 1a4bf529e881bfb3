"""Applying a stored model to recordings that have no score."""

import numpy as np
import pandas as pd

from speechmart.modeling.columns import (
    COVARIATES,
    SESSION,
    ReadFeatures,
    arrange,
    group_spans,
    is_whole_session,
    row_numbers,
)
from speechmart.modeling.covariates import covariate_values
from speechmart.modeling.predictor import Model, with_source

VALUES_AT_A_TIME = 50_000_000


def _predict_rows(model: Model, recordings: pd.DataFrame, read: ReadFeatures) -> pd.DataFrame:
    """The prediction columns for recordings of the model's tasks, under the same index."""
    rows = row_numbers(recordings, model.joins_tasks)
    size = max(VALUES_AT_A_TIME // len(model.columns), 1)
    covariates = group_spans(model.columns).get(COVARIATES, slice(0))
    parts = [model.predict(np.empty((0, len(model.columns)), np.float32), [])]
    for batch in np.unique(rows // size):
        mine, within = recordings[rows // size == batch], rows[rows // size == batch] % size
        values = arrange(mine, within, model.columns, read)
        values[within, covariates] = covariate_values(mine, model.columns[covariates])
        predicted = model.predict(values, mine["task"].groupby(within).first().tolist())
        parts.append(predicted.iloc[within].set_axis(mine.index))
    return pd.concat(parts).reindex(recordings.index)


def predict_recordings(model: Model, recordings: pd.DataFrame, read: ReadFeatures) -> pd.DataFrame:
    """`recordings` with the prediction columns. A whole session shares one prediction."""
    recordings = recordings.reset_index(drop=True)
    known = recordings[recordings["task"].isin(model.tasks)]
    alone = _predict_rows(model, known, read)
    best, usable = alone.copy(), known[alone["predicted"].notna()]
    joined = usable.index[:0]
    if model.joins_tasks:
        joined = usable.index
        is_short = usable.groupby(SESSION)["task"].transform("nunique") < len(model.tasks)
        best.loc[usable.index[is_short], "warning"] = (
            f"The model joins a session's tasks ({', '.join(model.tasks)}), and some are missing."
        )
    elif model.session_model and len(usable):
        joined = usable.index[is_whole_session(usable, model.min_recordings)]
        # A recording's own warning is kept, since it points at the file.
        shared = _predict_rows(model.session_model, usable.loc[joined], read)
        for column in shared.columns.drop("warning"):
            best.loc[joined, column] = shared[column]
    best = with_source(best, best.index.isin(joined), None if model.joins_tasks else alone)
    predictions = recordings.join(best)
    why = f"No prediction: the model was trained on other tasks ({', '.join(model.tasks)})."
    warnings = predictions["warning"].astype(object).where(recordings.index.isin(known.index), why)
    return predictions.assign(warning=warnings)
