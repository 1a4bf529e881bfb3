"""Short tables that tie the batches' content keys to recordings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from speechmart.features.base import Feature
from speechmart.features.plan import Job
from speechmart.features.registry import feature_set, set_names
from speechmart.sql.registry import load_tables
from speechmart.warehouse.batches import BatchStore

INPUT_GROUPS = {"audio": "acoustic", "movement": "movement", "transcript": "language"}
NOT_OPENED = "It was not opened. `problems` says why."
CHANGED = "It changed or went away while it was being read. The next run reads it again."


def readings(jobs: Sequence[Job], store: BatchStore) -> pd.DataFrame:
    rows, notes, options, settings = [], store.notes, None, ""
    for job in jobs:
        # A set with no result, of a file that reads well: the file changed in between.
        lacking = [
            feature_set(n).needs for n, wanted in job.sets.items() if wanted.key not in notes
        ]
        for modality, key in job.readings.items():
            note, file = notes.get(key), job.recording.files[modality]
            is_usable = note is not None and not note.get("is_unusable")
            is_whole = note is not None and not (is_usable and modality in lacking)
            if file.options is not options:
                options, settings = file.options, json.dumps(file.options)
            name = job.recording.recording_id
            rows.append((name, modality, key, file.path, settings, is_usable, is_whole))
    columns = ["recording_id", "modality", "content_key", "path", "settings"]
    columns += ["is_usable", "is_finished"]
    return pd.DataFrame(rows, columns=columns).astype({"is_usable": bool})


def _rows(frame: pd.DataFrame, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(frame[column].tolist() for column in columns), strict=True)


def _among(rows: pd.DataFrame, keys: set[str]) -> pd.DataFrame:
    return rows[np.array([key in keys for key in rows.content_key.tolist()], bool)]


def recordings(listed: pd.DataFrame, read: pd.DataFrame, store: BatchStore) -> pd.DataFrame:
    """A recording is `ok` when at least one of its files gave a signal."""
    facts: dict[str, dict[str, Any]] = {}
    causes = {}
    for recording_id, key, is_usable in _rows(read, "recording_id", "content_key", "is_usable"):
        note = store.notes.get(key, {})
        if is_usable:
            facts.setdefault(recording_id, {}).update(note.get("facts", {}))
        else:
            causes[recording_id] = note["problems"][0][2] if note else CHANGED
    ids = listed.recording_id.tolist()
    table = pd.DataFrame([facts.get(name, {}) for name in ids], listed.index).combine_first(listed)
    table = table.reindex(columns=[*load_tables()["recordings"].columns, "excluded", "has_files"])
    unread = table.recording_id[table.has_files & np.array([n not in facts for n in ids], bool)]
    reasons = table.excluded.combine_first(unread.map(lambda name: causes.get(name, NOT_OPENED)))
    return table.assign(
        audio_duration_s=table.duration_s,
        duration_s=table.duration_s.fillna(table.movement_duration_s),
        status=np.where(reasons.isna(), "ok", "excluded"),
        excluded_reason=reasons,
    )


def _catalog(name: str, rows: pd.DataFrame, store: BatchStore) -> tuple[pd.DataFrame, list[int]]:
    """A set's catalogue, and how many features each of its rows should have."""
    if name in set_names():
        chosen = feature_set(name)
        modality = chosen.group or INPUT_GROUPS[chosen.needs]
        lists = {text: chosen.catalog(json.loads(text)) for text in sorted(rows.settings.unique())}
        counts = rows.settings.map({text: len(found) for text, found in lists.items()}).tolist()
        distinct = {id(found): found for found in lists.values()}.values()
        features = {feature.name: feature for found in distinct for feature in found}
    else:
        names = store.features(store.holding({rows.content_key.iloc[0]})[0])
        modality, counts = "external", [len(names)] * len(rows)
        features = {n: Feature(n, name, "as given", f"Column {n} of {name}.") for n in names}
    frame = pd.DataFrame(map(vars, features.values())).rename(columns={"name": "feature"})
    return frame.assign(feature_set=name, modality=modality), counts


def index_batches(
    sets: Mapping[str, pd.DataFrame],
    read: pd.DataFrame,
    store: BatchStore,
) -> dict[str, pd.DataFrame]:
    """Compacts the store, then lists what it holds for this study.

    `read` is `recording_readings`, with each file's sha256.
    """
    wanted = {key for rows in (read, *sets.values()) for key in rows.content_key.tolist()}
    store.compact(wanted)
    problems = [
        (path, "error", "changed_while_read", CHANGED) for path in read.path[~read.is_finished]
    ]
    read = read.assign(is_phrase=read.duplicated(["path", "modality"], keep=False))
    troubled = {key for key, note in store.notes.items() if note.get("problems")}
    with_facts = {key for key, note in store.notes.items() if note.get("facts")}

    def note_problems(rows: pd.DataFrame) -> None:
        columns = "content_key", "recording_id", "path", "is_phrase"
        for key, recording_id, path, is_phrase in _rows(_among(rows, troubled), *columns):
            which = f"{recording_id}: " if is_phrase else ""
            for severity, code, message in store.notes[key]["problems"]:
                problems.append((path, severity, code, which + message))

    note_problems(read)
    catalogs, members, facts = [], [], []
    sources = read[["recording_id", "path", "sha256", "is_phrase"]]
    for name, rows in sets.items():
        if rows.empty:
            continue
        catalog, counts = _catalog(name, rows, store)
        needs = feature_set(name).needs if name in set_names() else ""
        rows = rows.merge(sources[read.modality == needs], "left", on="recording_id")
        note_problems(rows)
        for key, recording_id in _rows(_among(rows, with_facts), "content_key", "recording_id"):
            for fact, value in store.notes[key]["facts"].items():
                facts.append((recording_id, name, fact, None if value is None else str(value)))
        catalogs.append(catalog)
        members.append(rows.drop(columns="is_phrase").assign(feature_set=name, n_features=counts))
    files = [pair for batch in store.holding(wanted) for pair in batch.files.items()]
    return {
        "recording_features": pd.concat(members or [pd.DataFrame()]),
        "feature_catalog": pd.concat(catalogs or [pd.DataFrame()]),
        "extraction_facts": pd.DataFrame(
            facts, columns=["recording_id", "feature_set", "fact", "value"]
        ),
        "extraction_problems": pd.DataFrame(
            problems, columns=["path", "severity", "code", "message"]
        ),
        "parquet_files": pd.DataFrame(files, columns=["view_name", "file"]),
    }
