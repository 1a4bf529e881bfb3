"""The first step: what the study's folders and sheets hold."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial

import pandas as pd

from speechmart.assets.base import Call, Step
from speechmart.assets.extraction import set_table_name
from speechmart.digest import digest
from speechmart.features.registry import reader
from speechmart.features.results import Result
from speechmart.inventory.feature_tables import FeatureTable
from speechmart.inventory.stocktake import take_inventory
from speechmart.inventory.watched import watched_paths
from speechmart.problems import InputError, Problem
from speechmart.settings.study import Study
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.forget import forgotten_ids
from speechmart.warehouse.inputs import record_read, setup_of, signature

FROM_FILES = (
    "participants",
    "sessions",
    "tasks",
    "listed_recordings",
    "listed_scores",
    "inventory_problems",
)


def step(study: Study, setup: str) -> Step:
    tables = [*FROM_FILES, *(set_table_name(table.name) for table in study.feature_tables)]
    parents = {"files": [], **{name: ["files"] for name in tables}}
    return Step("inventory", parents, partial(_inventory, setup))


def _inventory(setup: str, call: Call) -> None:
    warehouse, study = call.warehouse, call.study
    forgotten = forgotten_ids(warehouse.layout).__contains__
    warehouse.forget_built("listed_recordings")  # stale from here, even if this step fails
    record_read(warehouse.layout, watched_paths(study, forgotten))
    if setup_of(warehouse.layout) != setup:
        raise InputError("study.toml or the study's SQL changed as the run began. Run it again.")
    found = take_inventory(study, forgotten)
    included = [recording for recording in found.recordings if not recording.excluded]
    used = {recording.recording_id for recording in included}
    limits = {
        f.path: reader(modality).max_bytes for r in included for modality, f in r.files.items()
    }
    files, unreadable = _hash_files(warehouse, limits)
    listed = [(r.recording_id, json.dumps(asdict(r))) for r in found.recordings]
    call.write(
        {
            "files": files,
            "participants": found.participants,
            "sessions": found.sessions,
            "tasks": found.tasks,
            "listed_recordings": pd.DataFrame(listed, columns=["recording_id", "listing"]),
            "listed_scores": found.scores,
            "inventory_problems": pd.DataFrame(found.problems + unreadable),
        }
        | {set_table_name(source.name): pd.DataFrame() for source in study.feature_tables}
        | {
            set_table_name(t.name): _store_rows(t, used, warehouse.store)
            for t in found.feature_tables
        }
    )


def _hash_files(
    warehouse: Warehouse, max_bytes: dict[str, int]
) -> tuple[pd.DataFrame, list[Problem]]:
    """Only files whose size or times have changed are read."""
    known = {}
    if "files" in warehouse.built:
        rows = warehouse.connection.execute("select path, signature, sha256 from files").fetchall()
        known = {(path, seen): sha256 for path, seen, sha256 in rows}

    def describe(path: str) -> tuple[str, int, str, str] | Problem:
        try:
            stat = (warehouse.layout.study / path).stat()
            if stat.st_size > max_bytes[path]:
                message = f"It is over the limit of {max_bytes[path] / 1e6:,.0f} MB. Split it."
                return Problem("error", "too_large", message, path)
            sha256 = known.get((path, signature(stat)))
            if sha256 is None:
                with (warehouse.layout.study / path).open("rb") as file:
                    sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            return Problem("error", "cannot_open", f"Cannot be opened: {error.strerror}.", path)
        return path, stat.st_size, sha256, signature(stat)

    with ThreadPoolExecutor(4) as pool:
        described = list(pool.map(describe, sorted(max_bytes)))
    files = [row for row in described if not isinstance(row, Problem)]
    frame = pd.DataFrame(files, columns=["path", "size_bytes", "sha256", "signature"])
    return frame, [row for row in described if isinstance(row, Problem)]


def _store_rows(table: FeatureTable, used: set[str], store: BatchStore) -> pd.DataFrame:
    """A feature table's rows go to Parquet like any extracted values."""
    features = list(table.features)
    layout, empty = (
        digest(table.name, features),
        dict.fromkeys(range(len(features)), "empty_in_table"),
    )
    keys, results = {}, {}
    for recording_id, row in zip(table.recording_ids, table.values, strict=True):
        if recording_id in used:
            keys[recording_id] = digest(layout, row.tobytes().hex())
            results[keys[recording_id]] = Result({}, row, empty)
    store.add(table.name, features, results)
    rows = pd.DataFrame(keys.items(), columns=["recording_id", "content_key"])
    return rows.assign(settings=None, software=None)
