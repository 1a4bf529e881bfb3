"""A session as one row: its takes and items averaged, and its tasks side by side."""

import numpy as np
import pandas as pd

from speechmart.modeling.columns import COVARIATES, SESSION, row_numbers
from speechmart.modeling.dataset import MAX_VALUES, Dataset
from speechmart.session_means import SessionMeans
from speechmart.settings.models import ModelSettings


def session_dataset(data: Dataset, settings: ModelSettings) -> Dataset | None:
    """The same recordings with a row for each session, if the default model has a use for one."""
    if settings.join_tasks is not None or settings.candidate != "auto":
        return None
    rows = row_numbers(data.recordings, join_tasks=True)
    sizes, tasks = np.bincount(rows), data.task_names
    if np.median(sizes) <= 1 or len(sizes) * len(tasks) * len(data.columns) > MAX_VALUES:
        return None
    recordings = data.recordings.assign(row=rows)
    values = np.full((len(sizes), len(data.columns), len(tasks)), np.nan, np.float32)
    means = SessionMeans(recordings)
    task_numbers = pd.Index(tasks).get_indexer(pd.Index(means.rows["task"]))
    for group, span in data.spans.items():
        places = 0 if group == COVARIATES else task_numbers  # a covariate needs only one column
        values[means.rows["row"].to_numpy(), span, places] = means.of(data.values[:, span])
    side_by_side = values.reshape(len(sizes), -1)
    present = np.flatnonzero(~np.isnan(side_by_side).all(axis=0))
    columns = [
        column if column.group == COVARIATES else column._replace(task=tasks[task])
        for feature, task in zip(*np.divmod(present, len(tasks)), strict=True)
        for column in [data.columns[feature]]
    ]
    return Dataset(side_by_side.take(present, axis=1), columns, recordings, data.classes)


def min_recordings(recordings: pd.DataFrame) -> dict[str, int]:
    """What a session needs to resemble these: half of their usual number of each task."""
    counts = recordings.groupby([*SESSION, "task"]).size().unstack(fill_value=0)
    return {str(task): int(np.ceil(usual / 2)) for task, usual in counts.median().items()}
