"""How recordings' features are laid out as a model's rows and columns."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from speechmart.session_means import SessionMeans

Matrix = NDArray[np.float32]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

# From a feature set and recording IDs: the feature names, and a row of values for each recording.
ReadFeatures = Callable[[str, Sequence[str]], tuple[list[str], Floats]]

COMPARED_GROUPS = ("acoustic", "lips", "tongue")  # Wang et al. 2018
COVARIATES = "covariates"  # the group of inputs that is not measured from a recording
SESSION = ["participant_id", "session_id"]


class Column(NamedTuple):
    group: str
    feature_set: str
    feature: str
    task: str | None = None  # where tasks are joined side by side


def offered_columns(catalog: pd.DataFrame, joined_tasks: Sequence[str]) -> list[Column]:
    """The catalogue's features, sorted so that each group is one run of columns."""
    is_compared = catalog["articulator"].isin(COMPARED_GROUPS)
    groups = catalog["modality"].where(~is_compared, catalog["articulator"])
    named = sorted(zip(groups, catalog["feature_set"], catalog["feature"], strict=True))
    tasks: Sequence[str | None] = sorted(joined_tasks) or [None]
    return [Column(group, name, feature, task) for group, name, feature in named for task in tasks]


def group_spans(columns: Sequence[Column]) -> dict[str, slice]:
    groups = [column.group for column in columns]
    starts = {group: groups.index(group) for group in dict.fromkeys(groups)}
    return {group: slice(start, start + groups.count(group)) for group, start in starts.items()}


def columns_of(groups: Sequence[str], spans: dict[str, slice], usable: Mask) -> Indices:
    within = np.zeros(len(usable), bool)
    for group in groups:
        within[spans[group]] = True
    return np.flatnonzero(within & usable)


def groups_present(values: Matrix, columns: Sequence[Column]) -> dict[str, Mask]:
    """Which rows have any value in each group."""
    spans = group_spans(columns)
    return {group: np.isnan(values[:, span]).mean(axis=1) < 1 for group, span in spans.items()}


def compared_groups(groups: Sequence[str]) -> list[str]:
    compared = [group for group in COMPARED_GROUPS if group in groups]
    return compared if len(compared) > 1 else []


def input_choices(groups: Sequence[str]) -> dict[str, list[str]]:
    """Each combination of the compared groups, smallest first. The fullest is `all`.

    Only `all` has the covariates, and `voice` is all but them.
    """
    compared = compared_groups(groups)
    choices = {
        "+".join(subset): list(subset)
        for size in range(1, len(compared))
        for subset in combinations(compared, size)
    }
    voice = [group for group in groups if group != COVARIATES]
    if 0 < len(voice) < len(groups):
        choices["voice"] = voice
    return choices | {"all": list(groups)}


def are_joined(columns: Sequence[Column]) -> bool:
    """Whether a row is a session with its tasks side by side, and not one recording."""
    return any(column.task is not None for column in columns)


def row_numbers(recordings: pd.DataFrame, join_tasks: bool) -> Indices:
    """Each recording's row, which is either its own or its session's."""
    if not join_tasks:
        return np.arange(len(recordings))
    return np.asarray(recordings.groupby(SESSION, sort=False).ngroup(), np.intp)


def is_whole_session(recordings: pd.DataFrame, min_recordings: Mapping[str, int]) -> Mask:
    """Whether each recording's session has several recordings, and enough of each task."""
    rows = row_numbers(recordings, join_tasks=True)
    is_whole = np.bincount(rows) > 1
    for task, needed in min_recordings.items():
        is_whole &= np.bincount(rows, recordings["task"] == task) >= needed
    return is_whole[rows]


def arrange(
    recordings: pd.DataFrame, rows: Indices, columns: Sequence[Column], read: ReadFeatures
) -> Matrix:
    """The recordings' features under the given columns, and NaN where they have none."""
    values = np.full((rows.max(initial=-1) + 1, len(columns)), np.nan, np.float32)
    wanted: dict[str, dict[str | None, dict[str, int]]] = {}
    for position, column in enumerate(columns):
        if column.group != COVARIATES:
            by_task = wanted.setdefault(column.feature_set, {})
            by_task.setdefault(column.task, {})[column.feature] = position
    for feature_set, by_task in wanted.items():
        names, exact = read(feature_set, recordings["recording_id"].tolist())
        with np.errstate(over="ignore"):
            found = exact.astype(np.float32)
        del exact
        found[np.isinf(found)] = np.nan
        for task, positions in by_task.items():
            sources = [number for number, name in enumerate(names) if name in positions]
            places = [positions[names[number]] for number in sources]
            if task is None:
                values[:, places] = found[:, sources]
            else:
                mine = (recordings["task"] == task).to_numpy()
                sessions = SessionMeans(recordings.assign(row=rows)[mine])
                means = sessions.of(found[mine][:, sources])
                values[sessions.rows[["row"]].to_numpy(), places] = means
    return values
