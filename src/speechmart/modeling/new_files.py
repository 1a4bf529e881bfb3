"""Scoring files from outside the warehouse, through a run's own decoding and extraction."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from speechmart.features.base import Feature, Values
from speechmart.features.extract import extract_recording
from speechmart.features.plan import software
from speechmart.features.registry import MODULES, feature_set
from speechmart.inventory.new_file import describe_file
from speechmart.inventory.recording import ListedRecording
from speechmart.modeling.columns import Floats
from speechmart.modeling.predictor import Model
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError
from speechmart.settings.study import Study

Extracted = dict[str, tuple[Sequence[Feature], Values]]
RECIPE = {
    "reader_settings": "the settings for reading its files",
    "settings": "its settings",
    "software": "the software behind it",
}


def _require_same_recipe(
    study: Study, recording: ListedRecording, name: str, recipes: pd.DataFrame
) -> None:
    """Features that were measured another way would give a wrong score with no sign of it."""
    chosen = feature_set(name)
    used = recipes[(recipes["feature_set"] == name) & (recipes["task"] == recording.task)]
    options = recording.files[chosen.needs].options, chosen.options(study, recording)
    for (column, words), now in zip(RECIPE.items(), (*options, software(name)), strict=True):
        if len(used) and json.loads(json.dumps(now)) not in map(json.loads, used[column]):
            raise InputError(
                f"The model was trained on `{name}` as the last run measured it, and {words} "
                "changed since. `speechmart run` brings the model up to date.",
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


def predict_files(
    study: Study, model: Model, files: Sequence[Path], task: str | None, recipes: pd.DataFrame
) -> pd.DataFrame:
    """A row for each recording. `recipes` has the release's RECIPE by feature set and task."""
    sets = sorted({column.feature_set for column in model.columns} & MODULES.keys())
    if not sets:
        raise InputError(
            "The model uses only features from a table, which speechmart cannot measure. Add rows "
            "with no score to that table, run, and read `new_predictions`."
        )
    recordings: list[ListedRecording] = []
    for file in files:  # those that pair with each other are one recording
        recordings += [r for r in _described(study, model, file, task) if r not in recordings]
    extracted: list[Extracted] = []
    for recording in recordings:
        extracted.append(extract_recording(study, recording, sets))
        for name in extracted[-1]:
            _require_same_recipe(study, recording, name, recipes)

    def read(name: str, positions: Sequence[str]) -> tuple[list[str], Floats]:
        found = [extracted[int(position)].get(name) for position in positions]
        table = pd.DataFrame(
            [
                dict(zip((f.name for f in x[0]), x[1].values, strict=True)) if x else {}
                for x in found
            ]
        )
        return list(table.columns), table.to_numpy(np.float64)

    # New files may share their keys, so their positions stand in for their IDs.
    listed = pd.DataFrame(
        [(str(n), r.participant_id, r.session_id, r.task) for n, r in enumerate(recordings)],
        columns=["recording_id", "participant_id", "session_id", "task"],
    )
    predictions = predict_recordings(model, listed, read)
    warnings = []
    for own, found in zip(predictions["warning"].fillna(""), extracted, strict=True):
        faults = [p.message for _, v in found.values() for p in v.problems if p.severity != "info"]
        warnings.append(" ".join(dict.fromkeys([own, *faults])).strip() or None)
    return predictions.assign(
        path=[recording.path for recording in recordings],
        recording_id=[recording.recording_id for recording in recordings],
        warning=np.array(warnings, object),
    )
