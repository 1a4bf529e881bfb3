"""The first step: what the study's folders and sheets hold."""

import gc
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
from pydantic import Field

from speechmart.assets.extraction import set_table_name
from speechmart.assets.step import Parents, Tables, table_asset
from speechmart.digest import digest
from speechmart.features.registry import reader
from speechmart.features.results import Result
from speechmart.inventory.feature_tables import FeatureTable
from speechmart.inventory.files import hash_file
from speechmart.inventory.scan import take_inventory
from speechmart.inventory.watched import watched_paths
from speechmart.problems import Problem
from speechmart.settings.study import Study
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.forget import forgotten_ids
from speechmart.warehouse.inputs import record_read, signature
from speechmart.warehouse.listed import listed_tables
from speechmart.warehouse.removal import refuse_mass_removal

CHANGES_TAG = "speechmart/changes"  # what started a run
LISTED = "participants sessions tasks listed_recordings listed_files listed_scores"
OF_OTHER_STEPS = {"repeatability", "endpoints", "models", "features", "extraction", "schedule"}


class InventoryConfig(dg.Config):
    allow_removal: bool = Field(False, description="Publish although many source files have gone.")


@contextmanager
def _without_collections() -> Iterator[None]:
    """Listing makes many objects and next to no garbage, so looking for it only takes time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def inventory_tables(study: Study) -> Parents:
    tables = [
        *LISTED.split(),
        "expected_recordings",
        "inventory_problems",
        "review_decisions",
        *(set_table_name(table.name) for table in study.feature_tables),
    ]
    return dict.fromkeys(tables, ()) | {"files": ["listed_files"], "source_files": ["files"]}


@table_asset(
    inventory_tables,
    settings=lambda study: study.only(*Study.model_fields.keys() - OF_OTHER_STEPS),
    always_run=True,
)
@_without_collections()
def inventory(
    context: dg.AssetExecutionContext,
    config: InventoryConfig,
    warehouse: Warehouse,
    settings: Study,
) -> Tables:
    """Lists the study's people, sessions, recordings and scores, and hashes its files."""
    if changes := context.run.tags.get(CHANGES_TAG):
        context.log.info(f"Since the last release: {changes}")
    forgotten = forgotten_ids(warehouse.layout).__contains__
    signatures = record_read(warehouse.layout, watched_paths(settings, forgotten))
    known = _known_hashes(warehouse, signatures)
    found = take_inventory(settings, forgotten, known)
    included = [recording for recording in found.recordings if not recording.excluded]
    used = {recording.recording_id for recording in included} if found.feature_tables else set()
    limits = {
        f.path: reader(modality).max_bytes for r in included for modality, f in r.files.items()
    }
    files, unreadable = _hash_files(settings.folder, limits, signatures, known)
    if not config.allow_removal:
        refuse_mass_removal(
            warehouse.layout, dict(zip(files.path.tolist(), files.sha256.tolist(), strict=True))
        )
    unlimited = {path: sys.maxsize for path in found.sheet_paths if path not in limits}
    sheets, _ = _hash_files(settings.folder, unlimited, signatures, known)
    context.log.info(
        f"Listed {len(included):,} recordings of {len(found.participants):,} participants."
    )
    return {
        "files": files,
        "source_files": pd.concat(
            [files.assign(is_recording=True), sheets.assign(is_recording=False)]
        ),
        "participants": found.participants,
        "sessions": found.sessions,
        "tasks": found.tasks,
        **listed_tables(found.recordings),
        "listed_scores": found.scores,
        "review_decisions": found.decisions,
        "expected_recordings": found.expected,
        "inventory_problems": pd.DataFrame(found.problems + unreadable),
        **{set_table_name(source.name): pd.DataFrame() for source in settings.feature_tables},
        **{
            set_table_name(t.name): _store_rows(t, used, warehouse.store)
            for t in found.feature_tables
        },
    }


def _known_hashes(warehouse: Warehouse, signatures: Mapping[str, str]) -> dict[str, str]:
    """The hashes of the files whose size and times are as they were when last hashed."""
    with suppress(duckdb.CatalogException):  # the first run
        rows = warehouse.connection.execute("select path, signature, sha256 from files").fetchall()
        return {path: sha256 for path, seen, sha256 in rows if signatures.get(path) == seen}
    return {}


def _hash_files(
    folder: Path,
    max_bytes: Mapping[str, int],
    signatures: Mapping[str, str],
    known: Mapping[str, str],
) -> tuple[pd.DataFrame, list[Problem]]:
    """Only the files that are not `known` are read."""

    def describe(path: str) -> tuple[str, int, str, str] | Problem:
        try:
            stat = (folder / path).stat()
            if stat.st_size > max_bytes[path]:
                message = f"It is over the limit of {max_bytes[path] / 1e6:,.0f} MB. Split it."
                return Problem("error", "too_large", message, path)
            return path, stat.st_size, hash_file(folder / path), signature(stat)
        except OSError as error:
            return Problem("error", "cannot_open", f"Cannot be opened: {error.strerror}.", path)

    with ThreadPoolExecutor(4) as pool:
        described = list(pool.map(describe, sorted(p for p in max_bytes if p not in known)))
    files = [row for row in described if not isinstance(row, Problem)] + [
        (path, int(signatures[path].split()[0]), known[path], signatures[path])
        for path in max_bytes
        if path in known
    ]
    frame = pd.DataFrame(sorted(files), columns=["path", "size_bytes", "sha256", "signature"])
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
    return rows.assign(reader_settings=None, settings=None, software=None)
