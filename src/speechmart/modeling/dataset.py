"""Gathering one model's training data from the study's tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from speechmart.modeling import covariates, targets
from speechmart.modeling.columns import (
    COMPARED_GROUPS,
    Column,
    Floats,
    Indices,
    Mask,
    Matrix,
    ReadFeatures,
    are_joined,
    arrange,
    compared_groups,
    group_spans,
    groups_present,
    input_choices,
    offered_columns,
    row_numbers,
)
from speechmart.modeling.folds import speaker_ids
from speechmart.modeling.leaks import find_leaks
from speechmart.problems import InputError, Problem, first_few
from speechmart.settings.models import ModelSettings

MIN_PARTICIPANTS = 5  # leaves enough for inner folds within each training fold
MIN_IN_A_CLASS = 3
MAX_CLASSES = 20
MAX_VALUES = 500_000_000  # recordings × features; 13 times the study of Wang et al.


@dataclass(frozen=True)
class Sources:
    """The tables of a study that a model is trained from."""

    recordings: (
        pd.DataFrame
    )  # recording_id, participant_id, session_id, task, item, retest_occasion
    participants: pd.DataFrame
    assessments: pd.DataFrame  # participant_id, session_id, measure, value, label
    catalog: pd.DataFrame  # feature_set, feature, modality, articulator, description
    read: ReadFeatures
    links: pd.DataFrame = field(default_factory=pd.DataFrame)  # pairs who may be one person


@dataclass(frozen=True)
class Dataset:
    """A model's training data. A row of `values` is a recording, or a session of joined tasks."""

    values: Matrix
    columns: list[Column]
    recordings: pd.DataFrame  # as in Sources, with speaker_id, target, covariates and row
    classes: list[str]  # none for a number

    @cached_property
    def rows(self) -> pd.DataFrame:
        return self.recordings.groupby("row", as_index=False).first()

    @cached_property
    def target(self) -> Floats:
        return self.rows["target"].to_numpy(float)

    @cached_property
    def speakers(self) -> Indices:
        """Each row's speaker, from 0. Participants who may be one person are one speaker."""
        return pd.factorize(self.rows["speaker_id"], sort=True)[0]

    @cached_property
    def task_names(self) -> list[str]:
        return sorted(self.recordings["task"].unique())

    @cached_property
    def tasks(self) -> Indices:
        """Each row's place in `task_names`; 0 where the tasks are joined."""
        places = pd.Index(self.task_names).get_indexer(pd.Index(self.rows["task"]))
        return places * (not are_joined(self.columns))

    @cached_property
    def spans(self) -> dict[str, slice]:
        return group_spans(self.columns)

    @cached_property
    def set_numbers(self) -> Indices:
        """A number that the columns of one group and feature set share."""
        sets = [(column.group, column.feature_set) for column in self.columns]
        return pd.factorize(pd.Series(sets))[0]

    @cached_property
    def inputs(self) -> dict[str, list[str]]:
        return input_choices(list(self.spans))


def _listed(names: Iterable[str]) -> str:
    return first_few(list(dict.fromkeys(names)), 5)


def _limited(table: pd.DataFrame, column: str, wanted: list[str] | None) -> pd.DataFrame:
    if wanted is None:
        return table
    known = table[column].str.casefold()
    for name in wanted:
        if not (known == name.casefold()).any():
            have = _listed(sorted(table[column].unique())) or "none"
            kind = column.replace("_", " ")
            raise InputError(f"No usable recording has the {kind} `{name}`. The study has: {have}.")
    return table[known.isin([name.casefold() for name in wanted])]


def scored_recordings(sources: Sources, settings: ModelSettings) -> pd.DataFrame:
    """The recordings of the model's tasks, in a fixed order, with their `score` and covariates."""
    chosen = _limited(sources.recordings, "task", settings.tasks)
    chosen = chosen.sort_values("recording_id", ignore_index=True)
    traits = [trait for trait in ("age", "sex") if trait not in sources.participants]
    people = sources.participants.reindex(columns=[*sources.participants, *traits])
    wanted = {covariates.field(name): name for name in ["age", "sex", *settings.covariates]}
    found = {
        column: targets.find_scores(name, chosen, people, sources.assessments)
        for column, name in ({"score": settings.target} | wanted).items()
    }
    return chosen.assign(**found, speaker_id=speaker_ids(chosen["participant_id"], sources.links))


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
    sizes = recordings.groupby(labels)["speaker_id"].nunique()
    kept = [str(label) for label in sizes.index[sizes >= MIN_IN_A_CLASS]]
    if not 2 <= len(kept) <= MAX_CLASSES:
        raise InputError(
            f"Classifying needs 2 to {MAX_CLASSES} classes with at least {MIN_IN_A_CLASS} "
            f"participants each, and has: {_listed(f'{k} ({n})' for k, n in sizes.items())}."
        )
    if small := [str(label) for label in sizes.index if label not in kept]:
        message = f"Left out classes of fewer than {MIN_IN_A_CLASS} participants: {_listed(small)}."
        problems.append(Problem("warning", "rare_class", message))
    classes = targets.order_classes(kept, settings.positive)
    return labels.map({label: float(number) for number, label in enumerate(classes)}), classes


def _with_targets(
    recordings: pd.DataFrame, settings: ModelSettings, problems: list[Problem]
) -> tuple[pd.DataFrame, list[str]]:
    count = recordings["speaker_id"].nunique()
    if count < MIN_PARTICIPANTS:
        are_linked = count < recordings["participant_id"].nunique()
        raise InputError(
            f"It needs {MIN_PARTICIPANTS} participants with both features and "
            f"`{settings.target}`, and has {count}."
            + " Those who share a code or a take count as one."
            * are_linked
        )
    classes: list[str] = []
    if targets.is_classification(recordings["score"], settings):
        target, classes = _classified(recordings, settings, problems)
    else:
        target = targets.as_numbers(recordings["score"])
        if words := _listed(recordings["score"][target.isna()].astype(str)):
            message = f"Left out recordings whose `{settings.target}` is not a number: {words}."
            problems.append(Problem("warning", "score_not_a_number", message))
        if target.nunique() < 2:
            raise InputError(f"`{settings.target}` needs at least two different numbers.")
    if target.isna().any():
        return _with_targets(recordings[target.notna()], settings, problems)
    return recordings.assign(target=target).drop(columns="score"), classes


def _with_covariates(
    recordings: pd.DataFrame, settings: ModelSettings, problems: list[Problem]
) -> pd.DataFrame:
    """The recordings that have every covariate, so that both sides of the comparison do."""
    for name in settings.covariates:
        columns = covariates.covariate_columns(recordings, [name])
        values = covariates.covariate_values(recordings, columns)
        known = pd.Series(np.isfinite(values).any(axis=1), recordings.index)
        if not known.any():
            raise InputError(f"No scored recording has the covariate `{name}`.")
        if len(columns) > MAX_CLASSES:
            raise InputError(f"The covariate `{name}` is text with over {MAX_CLASSES} values.")
        if who := _listed(recordings["participant_id"][~known]):
            message = f"Left out {(~known).sum()} scored recordings with no `{name}`, of: {who}."
            problems.append(Problem("warning", "missing_covariate", message))
        recordings = recordings[known]
    return recordings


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
    recordings = _with_covariates(recordings, settings, problems)
    tasks = recordings["task"].unique().tolist() if settings.join_tasks else []
    columns = offered_columns(catalog, tasks)
    rows = row_numbers(recordings, bool(settings.join_tasks))
    values = arrange(recordings, rows, columns, sources.read)
    recordings = recordings.assign(row=rows)

    speakers = recordings.drop_duplicates("row")["participant_id"]
    complete, rare = _complete_rows(values, columns, speakers, problems)
    if len(lacking := recordings[~complete[rows]]):
        message = (
            f"Left out {len(lacking)} scored recordings that lack some or all of its inputs: "
            f"{_listed(lacking['recording_id'])}."
        )
        problems.append(Problem("warning", "incomplete_inputs", message))
    recordings, classes = _with_targets(recordings[complete[rows]], settings, problems)
    kept_rows, renumbered = np.unique(recordings["row"], return_inverse=True)
    recordings = recordings.assign(row=renumbered).reset_index(drop=True)
    values = values[kept_rows]

    target = recordings.drop_duplicates("row")["target"].to_numpy(float)
    leaks = find_leaks(values, columns, target, settings.target, bool(classes))
    if leaks.any():
        names = _listed(
            f"{columns[c].feature_set}.{columns[c].feature}" for c in leaks.nonzero()[0]
        )
        message = f"Refused features that are `{settings.target}` under another name: {names}."
        problems.append(Problem("error", "target_leak", message))
    varies = np.fmin.reduce(values) < np.fmax.reduce(values)
    kept = [c for c in np.flatnonzero(varies & ~leaks) if columns[c].group not in rare]
    if not kept:
        raise InputError("No feature is left that varies between its recordings.")
    values, columns = values.take(kept, axis=1), [columns[c] for c in kept]
    if added := covariates.covariate_columns(recordings, settings.covariates):
        known = covariates.covariate_values(recordings.drop_duplicates("row"), added)
        values = np.hstack([values, known], dtype=np.float32)
    return Dataset(values, columns + added, recordings, classes)
