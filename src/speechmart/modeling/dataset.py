"""Gathering one model's training data from the study's tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from speechmart.modeling import targets
from speechmart.modeling.columns import (
    COMPARED_GROUPS,
    Column,
    Floats,
    Indices,
    Mask,
    Matrix,
    ReadFeatures,
    arrange,
    compared_groups,
    group_spans,
    groups_present,
    input_choices,
    offered_columns,
    row_numbers,
)
from speechmart.modeling.leaks import find_leaks
from speechmart.problems import InputError, Problem
from speechmart.settings.models import ModelSettings

MIN_PARTICIPANTS = 5  # leaves enough for inner folds within each training fold
MIN_IN_A_CLASS = 3
MAX_CLASSES = 20
MAX_VALUES = 500_000_000  # recordings × features; 13 times the study of Wang et al.


@dataclass(frozen=True)
class Sources:
    """What the study holds."""

    recordings: (
        pd.DataFrame
    )  # recording_id, participant_id, session_id, task, item, retest_occasion
    participants: pd.DataFrame
    assessments: pd.DataFrame  # participant_id, session_id, measure, value, label
    catalog: pd.DataFrame  # feature_set, feature, modality, articulator, description
    read: ReadFeatures


@dataclass(frozen=True)
class Dataset:
    values: Matrix
    columns: list[Column]
    recordings: pd.DataFrame  # as in Sources, and target, age, sex, and the row of `values`
    classes: list[str]  # none for a number

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.recordings.drop_duplicates("row").reset_index(drop=True)

    @cached_property
    def target(self) -> Floats:
        return self.rows["target"].to_numpy(float)

    @cached_property
    def speakers(self) -> Indices:
        return pd.factorize(self.rows["participant_id"], sort=True)[0]

    @cached_property
    def task_names(self) -> list[str]:
        return sorted(self.recordings["task"].unique())

    @cached_property
    def tasks(self) -> Indices:
        """Each row's place in `task_names`; 0 where the tasks are joined."""
        is_joined = self.columns[0].task is not None
        return pd.Index(self.task_names).get_indexer(pd.Index(self.rows["task"])) * (not is_joined)

    @cached_property
    def spans(self) -> dict[str, slice]:
        return group_spans(self.columns)

    @cached_property
    def set_numbers(self) -> Indices:
        """Alike for the columns of one group, feature set and task."""
        sets = [(column.group, column.feature_set, column.task) for column in self.columns]
        return pd.factorize(pd.Series(sets))[0]

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        return input_choices(list(self.spans))


def _first_few(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:5]) + (f" and {len(listed) - 5} more" if len(listed) > 5 else "")


def _limited(table: pd.DataFrame, column: str, wanted: list[str] | None) -> pd.DataFrame:
    if wanted is None:
        return table
    known = table[column].str.casefold()
    for name in wanted:
        if not (known == name.casefold()).any():
            have = _first_few(sorted(table[column].unique())) or "none"
            kind = column.replace("_", " ")
            raise InputError(f"No usable recording has the {kind} `{name}`. The study has: {have}.")
    return table[known.isin([name.casefold() for name in wanted])]


def scored_recordings(sources: Sources, settings: ModelSettings) -> pd.DataFrame:
    """The recordings of the model's tasks, in a fixed order, with their `score` if any."""
    chosen = _limited(sources.recordings, "task", settings.tasks)
    chosen = chosen.sort_values("recording_id", ignore_index=True)
    scores = targets.find_scores(settings.target, chosen, sources.participants, sources.assessments)
    people = sources.participants.reindex(columns=["participant_id", "age", "sex"])
    return chosen.assign(score=scores).merge(people, how="left")


def _complete_rows(
    values: Matrix, columns: list[Column], speakers: "pd.Series[str]", problems: list[Problem]
) -> tuple[Mask, set[str]]:
    """The rows that have every compared group, and the groups too rare to ask for."""
    present = groups_present(values, columns)
    anything = np.any(list(present.values()), axis=0)
    enough = max(len(set(speakers[anything])) / 2, MIN_PARTICIPANTS)
    wanted = [group for group in COMPARED_GROUPS if group in present and present[group].any()]
    complete, rare = anything, set()
    for group in compared_groups(wanted):
        count = speakers[complete & present[group]].nunique()
        if count >= enough:
            complete = complete & present[group]
        else:
            rare.add(group)
            message = f"Left out the {group} inputs, which only {count} participants have in full."
            problems.append(Problem("warning", "rare_inputs", message))
    if rare == set(wanted):
        return anything, set()
    return complete, rare


def _classified(
    recordings: pd.DataFrame, settings: ModelSettings, problems: list[Problem]
) -> tuple["pd.Series[float]", list[str]]:
    labels = targets.as_labels(recordings["score"])
    sizes = recordings.groupby(labels)["participant_id"].nunique()
    kept = [str(label) for label in sizes.index[sizes >= MIN_IN_A_CLASS]]
    if not 2 <= len(kept) <= MAX_CLASSES:
        raise InputError(
            f"Classifying needs 2 to {MAX_CLASSES} classes with at least {MIN_IN_A_CLASS} "
            f"participants each, and has: {_first_few(f'{k} ({n})' for k, n in sizes.items())}."
        )
    if small := [str(label) for label in sizes.index if label not in kept]:
        message = (
            f"Left out classes of fewer than {MIN_IN_A_CLASS} participants: {_first_few(small)}."
        )
        problems.append(Problem("warning", "rare_class", message))
    classes = targets.order_classes(kept, settings.positive)
    return labels.map({label: float(number) for number, label in enumerate(classes)}), classes


def _with_targets(
    recordings: pd.DataFrame, settings: ModelSettings, problems: list[Problem]
) -> tuple[pd.DataFrame, list[str]]:
    count = recordings["participant_id"].nunique()
    if count < MIN_PARTICIPANTS:
        raise InputError(
            f"It needs {MIN_PARTICIPANTS} participants with both features and "
            f"`{settings.target}`, and has {count}."
        )
    classes: list[str] = []
    if targets.is_classification(recordings["score"], settings):
        target, classes = _classified(recordings, settings, problems)
    else:
        target = targets.as_numbers(recordings["score"])
        if words := _first_few(recordings["score"][target.isna()].astype(str)):
            message = f"Left out recordings whose `{settings.target}` is not a number: {words}."
            problems.append(Problem("warning", "score_not_a_number", message))
        if target.nunique() < 2:
            raise InputError(f"`{settings.target}` needs at least two different numbers.")
    if target.isna().any():
        return _with_targets(recordings[target.notna()], settings, problems)
    return recordings.assign(target=target).drop(columns="score"), classes


def gather(
    recordings: pd.DataFrame, sources: Sources, settings: ModelSettings, problems: list[Problem]
) -> Dataset:
    """Training data from `scored_recordings`. What is left out is added to `problems`."""
    catalog = _limited(sources.catalog, "feature_set", settings.feature_sets)
    recordings = recordings.dropna(subset="score")
    if recordings.empty or catalog.empty:
        raise InputError(f"No recording has both features and `{settings.target}` yet.")
    if len(recordings) * len(catalog) > MAX_VALUES:
        raise InputError(
            f"{len(recordings):,} recordings × {len(catalog):,} features is past the limit of "
            f"{MAX_VALUES:,} values. Name fewer `tasks` or `feature_sets`."
        )
    tasks = recordings["task"].unique().tolist() if settings.join_tasks else []
    columns = offered_columns(catalog, tasks)
    rows = row_numbers(recordings, settings.join_tasks)
    values = arrange(recordings, rows, columns, sources.read)
    recordings = recordings.assign(row=rows)

    speakers = recordings.drop_duplicates("row")["participant_id"]
    complete, rare = _complete_rows(values, columns, speakers, problems)
    if len(lacking := recordings[~complete[rows]]):
        message = (
            f"Left out {len(lacking)} scored recordings that lack some or all of its inputs: "
            f"{_first_few(lacking['recording_id'])}."
        )
        problems.append(Problem("warning", "incomplete_inputs", message))
    recordings, classes = _with_targets(recordings[complete[rows]], settings, problems)
    kept_rows, renumbered = np.unique(recordings["row"], return_inverse=True)
    recordings = recordings.assign(row=renumbered).reset_index(drop=True)
    values = values[kept_rows]

    target = recordings.drop_duplicates("row")["target"].to_numpy(float)
    leaks = find_leaks(values, columns, target, settings.target, bool(classes))
    if leaks.any():
        names = _first_few(
            f"{columns[c].feature_set}.{columns[c].feature}" for c in leaks.nonzero()[0]
        )
        message = f"Refused features that are `{settings.target}` under another name: {names}."
        problems.append(Problem("error", "target_leak", message))
    varies = np.fmin.reduce(values) < np.fmax.reduce(values)
    kept = [c for c in np.flatnonzero(varies & ~leaks) if columns[c].group not in rare]
    if not kept:
        raise InputError("No feature is left that varies between its recordings.")
    return Dataset(values.take(kept, axis=1), [columns[c] for c in kept], recordings, classes)
