"""Scoring files from outside the warehouse, through a run's own decoding and extraction."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from speechmart.features.base import Feature, Values
from speechmart.features.extract import extract_recording
from speechmart.features.plan import PROVENANCE, make_plan
from speechmart.features.registry import set_names
from speechmart.inventory.new_file import describe_file
from speechmart.inventory.recording import ListedRecording
from speechmart.modeling.columns import SESSION, Floats
from speechmart.modeling.covariates import covariate_names, field
from speechmart.modeling.predictor import Model
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError
from speechmart.settings.study import Study

Extracted = dict[str, tuple[Sequence[Feature], Values]]
PROMPTED_SETS = {"aligned", "recognition"}


def _method(recipe: str) -> dict[str, object]:
    """A recipe without the prompt or a listener's decision, which belong to one recording."""
    own = ("text", "prompt_words", "is_kept")
    return {k: v for k, v in json.loads(recipe).items() if k not in own}


def require_same_method(
    study: Study, recording: ListedRecording, sets: Sequence[str], recipes: pd.DataFrame
) -> None:
    """Features that were measured another way would give a wrong score with no sign of it."""
    any_content = {file.path: "" for file in recording.files.values()}
    (job,) = make_plan(study, [recording], any_content, sets).jobs
    for name, wanted in job.sets.items():
        used = recipes[(recipes["feature_set"] == name) & (recipes["task"] == recording.task)]
        for column, now in wanted.provenance.items():
            if len(used) and _method(now) not in map(_method, used[column]):
                raise InputError(
                    f"The model was trained on `{name}` as the last run measured it, and "
                    f"{PROVENANCE[column]} changed since. `speechmart run` brings it up to date.",
                    "stale_model",
                )


def _described(study: Study, model: Model, file: Path, task: str | None) -> list[ListedRecording]:
    """A file whose name gives no task is taken to be of the model's, if it has only one."""
    try:
        return describe_file(study, file, task)
    except InputError as error:
        if error.code != "unknown_task" or len(model.tasks) > 1:
            raise
        return describe_file(study, file, model.tasks[0])


def _listed(model: Model, recordings: Sequence[ListedRecording], one_session: bool) -> pd.DataFrame:
    """The recordings' keys. New files may share theirs, so positions stand in for their IDs."""
    listed = pd.DataFrame(
        [(r.participant_id, r.session_id, r.task, r.item, r.take) for r in recordings],
        columns=[*SESSION, "task", "item", "take"],
    )
    positions = listed.index.astype(str).to_series(index=listed.index)
    if one_session:
        listed[SESSION] = listed[SESSION].iloc[0].tolist()
    elif not model.joins_tasks:
        # Where two files have all the same keys, their paths did not say whose they are.
        has_twin = listed.duplicated(keep=False)
        is_unclear = has_twin.groupby([listed[key] for key in SESSION]).transform("any")
        listed["session_id"] = listed["session_id"].mask(is_unclear, "/" + positions)
    return listed.assign(recording_id=positions)


def _with_covariates(
    model: Model, listed: pd.DataFrame, given: Mapping[str, str], participants: pd.DataFrame
) -> pd.DataFrame:
    """Add the model's covariates: those given, or else the study's own for a known participant."""
    wanted = covariate_names(model.columns)
    if unknown := [name for name in given if field(name) not in map(field, wanted)]:
        have = ", ".join(wanted) or "none"
        raise InputError(f"The model has no covariate `{unknown[0]}`. It has: {have}.")
    people = participants.set_index("participant_id").rename(columns=field)
    known = people.reindex(columns=list(map(field, wanted))).astype(object)
    listed = listed.join(known, on="participant_id")
    return listed.assign(**{field(name): value for name, value in given.items()})


def _extract(
    study: Study, recordings: Sequence[ListedRecording], sets: Sequence[str], recipes: pd.DataFrame
) -> tuple[list[ListedRecording], list[Extracted], dict[str, list[str]]]:
    """The recordings that are there, their values, and the tasks that each visit's file lacks."""
    found, extracted, absent = [], [], defaultdict(list)
    prompted = set(recipes["task"][recipes["feature_set"].isin(PROMPTED_SETS.intersection(sets))])
    for recording in recordings:
        if recording.text is None and recording.task in prompted and "audio" in recording.files:
            message = f'{recording.path}: the model needs its prompt. Add --text "The words read."'
            raise InputError(message, "no_prompt")
        require_same_method(study, recording, sets, recipes)
        try:
            extracted.append(extract_recording(study, recording, sets))
            found.append(recording)
        except InputError as error:
            if error.code != "task_not_found":
                raise
            is_item = bool(study.task(recording.task).items)
            absent[recording.path].append(recording.item if is_item else recording.task)
    if empty := sorted(absent.keys() - {recording.path for recording in found}):
        raise InputError(f"{empty[0]}: none of the model's tasks was heard in it", "task_not_found")
    if not found:
        raise InputError("The files hold none of the model's tasks.", "task_not_found")
    return found, extracted, absent


def predict_files(
    study: Study,
    model: Model,
    files: Sequence[Path],
    recipes: pd.DataFrame,
    participants: pd.DataFrame,
    *,
    task: str | None = None,
    text: str | None = None,
    one_session: bool = False,
    covariates: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """A row for each recording. `recipes` has the release's PROVENANCE by set and task."""
    sets = sorted({column.feature_set for column in model.columns} & set(set_names()))
    if not sets:
        raise InputError(
            "The model uses only features from a table, which speechmart cannot measure. Add rows "
            "with no score to that table, run, and read `new_predictions`."
        )
    recordings: list[ListedRecording] = []
    for file in files:  # those that pair with each other are one recording
        recordings += [r for r in _described(study, model, file, task) if r not in recordings]
    # A visit may hold tasks that the model does not use.
    recordings = [r for r in recordings if not r.contains or r.task in model.tasks]
    recordings = [r if text is None else replace(r, text=text) for r in recordings]
    recordings, extracted, absent = _extract(study, recordings, sets, recipes)
    listed = _listed(model, recordings, one_session)
    listed = _with_covariates(model, listed, covariates or {}, participants)

    def read(name: str, positions: Sequence[str]) -> tuple[list[str], Floats]:
        found = [extracted[int(position)].get(name) for position in positions]
        table = pd.DataFrame(
            [
                dict(zip((f.name for f in x[0]), x[1].values, strict=True)) if x else {}
                for x in found
            ]
        )
        return list(table.columns), table.to_numpy(np.float64)

    predictions = predict_recordings(model, listed, read)
    warnings = []
    for own, found, recording in zip(
        predictions["warning"].fillna(""), extracted, recordings, strict=True
    ):
        faults = [p.message for _, v in found.values() for p in v.problems if p.severity != "info"]
        if lacking := absent.pop(recording.path, None):
            faults.append(f"Not heard in the file: {', '.join(lacking)}.")
        warnings.append(" ".join(dict.fromkeys([own, *faults])).strip() or None)
    return predictions.assign(
        path=[recording.path for recording in recordings],
        recording_id=[recording.recording_id for recording in recordings],
        warning=np.array(warnings, object),
    )
