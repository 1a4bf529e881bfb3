"""Short tables that tie the batches' content keys to recordings."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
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
    rows = []
    for job in jobs:
        for modality, key in job.readings.items():
            is_usable = key in store.notes and not store.notes[key].get("is_unusable")
            # A set with no result, of a file that reads well: the file changed in between.
            is_whole = key in store.notes and not (
                is_usable
                and any(
                    wanted.key not in store.notes and feature_set(name).needs == modality
                    for name, wanted in job.sets.items()
                )
            )
            file, name = job.recording.files[modality], job.recording.recording_id
            settings = json.dumps(file.options)
            rows.append((name, modality, key, file.path, settings, is_usable, is_whole))
    columns = ["recording_id", "modality", "content_key", "path", "settings"]
    columns += ["is_usable", "is_finished"]
    return pd.DataFrame(rows, columns=columns).astype({"is_usable": bool})


def recordings(listed: pd.DataFrame, read: pd.DataFrame, store: BatchStore) -> pd.DataFrame:
    """A recording is `ok` when at least one of its files gave a signal."""
    facts: dict[str, dict[str, Any]] = {}
    causes = {}
    for recording_id, key, is_usable in read[["recording_id", "content_key", "is_usable"]].values:
        note = store.notes.get(key, {})
        if is_usable:
            facts.setdefault(recording_id, {}).update(note.get("facts", {}))
        else:
            causes[recording_id] = note["problems"][0][2] if note else CHANGED
    found = pd.DataFrame.from_dict(facts, "index")
    table = found.combine_first(listed.set_index("recording_id", drop=False))
    table = table.reindex(columns=[*load_tables()["recordings"].columns, "excluded", "has_files"])
    unread = table.recording_id[table.has_files & ~table.index.isin(facts.keys())]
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
    file_hashes: Mapping[str, str],
    store: BatchStore,
) -> dict[str, pd.DataFrame]:
    """Compacts the store, then lists what it holds for this study."""
    wanted = set(pd.concat([rows.content_key for rows in (read, *sets.values())]).tolist())
    store.compact(wanted)
    paths = dict(zip(zip(read.recording_id, read.modality, strict=True), read.path, strict=True))
    problems = [
        (path, "error", "changed_while_read", CHANGED) for path in read.path[~read.is_finished]
    ]
    phrases = Counter(zip(paths.values(), read.modality, strict=True))

    def note_problems(key: str, recording_id: str, modality: str) -> None:
        for severity, code, message in store.notes.get(key, {}).get("problems", []):
            path = paths[recording_id, modality]
            which = f"{recording_id}: " if phrases[path, modality] > 1 else ""
            problems.append((path, severity, code, which + message))

    for key, recording_id, modality in read[
        ["content_key", "recording_id", "modality"]
    ].values.tolist():
        note_problems(key, recording_id, modality)
    catalogs, members, facts = [], [], []
    sources = read[["recording_id", "path"]].assign(sha256=read.path.map(file_hashes))
    for name, rows in sets.items():
        if rows.empty:
            continue
        catalog, counts = _catalog(name, rows, store)
        needs = feature_set(name).needs if name in set_names() else ""
        for key, recording_id in rows[["content_key", "recording_id"]].values.tolist():
            note_problems(key, recording_id, needs)
            for fact, value in store.notes[key].get("facts", {}).items():
                facts.append((recording_id, name, fact, None if value is None else str(value)))
        catalogs.append(catalog)
        rows = rows.assign(feature_set=name, n_features=counts)
        members.append(rows.merge(sources[read.modality == needs], "left", on="recording_id"))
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
