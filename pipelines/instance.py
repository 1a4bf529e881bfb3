"""The Dagster instance that lives in a study's warehouse."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import dagster as dg
import yaml

from speechmart.warehouse.layout import Layout, write_text

SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    "retention": {"sensor": {"purge_after_days": {"skipped": 1, "success": 30, "failure": 30}}},
}
RUNS_KEPT = 30
SCHEMA_QUESTIONS = ("has_table", "has_asset_key_col")  # Dagster asks them at every event


def dagster_home(layout: Layout) -> Path:
    layout.dagster.mkdir(parents=True, exist_ok=True)
    if not (layout.dagster / "dagster.yaml").exists():
        write_text(layout.dagster / "dagster.yaml", yaml.safe_dump(SETTINGS))
    return layout.dagster


def open_instance(layout: Layout) -> dg.DagsterInstance:
    # Given again, because Dagster misses its own file under a path with [brackets].
    return dg.DagsterInstance.local_temp(str(dagster_home(layout)), overrides=SETTINGS)


def _is_ours(instance: dg.DagsterInstance, layout: Layout) -> bool:
    """A deployment's own instance is not ours to prune or tune."""
    return not instance.is_ephemeral and Path(instance.root_directory) == layout.dagster


def prune_history(instance: dg.DagsterInstance, layout: Layout) -> None:
    """Deletes all but the latest runs."""
    if not _is_ours(instance, layout):
        return
    logs = layout.dagster / "history" / "runs"
    for run in instance.get_runs()[RUNS_KEPT:]:
        if run.is_finished:
            instance.delete_run(run.run_id)
            # Dagster leaves the run's emptied file, and the results of its checks.
            for path in logs.glob(f"{run.run_id}.db*"):
                path.unlink()
            with closing(sqlite3.connect(logs / "index.db", timeout=60)) as index, index:
                index.execute("delete from asset_check_executions where run_id = ?", [run.run_id])


@contextmanager
def quick_event_log(instance: dg.DagsterInstance, layout: Layout) -> Iterator[None]:
    """Dagster makes a new SQLAlchemy engine for each event, which would cost half of a small run.

    This keeps one for each file. With a write-ahead log, `synchronous = normal` risks only the
    last events on a power cut.
    """
    from sqlalchemy import Engine, create_engine, event

    storage: Any = instance.event_log_storage
    is_plain = hasattr(storage, "conn_string_for_shard") and "run_connection" not in vars(storage)
    if not (is_plain and _is_ours(instance, layout)):
        yield
        return
    dagsters_own, engines = storage.run_connection, dict[str, Engine]()

    def connect(run_id: str = "index") -> Any:
        if run_id not in engines:
            with dagsters_own(run_id):  # makes the file's tables
                address = storage.conn_string_for_shard(run_id)
            engines[run_id] = create_engine(address, connect_args={"timeout": 60})
            event.listen(engines[run_id], "connect", _sync_less)
        return engines[run_id].begin()

    quicker = dict.fromkeys(("run_connection", "index_connection"), connect)
    quicker |= {
        name: cache(getattr(storage, name)) for name in SCHEMA_QUESTIONS if hasattr(storage, name)
    }
    vars(storage).update(quicker)
    try:
        yield
    finally:
        for name in quicker:
            delattr(storage, name)
        for engine in engines.values():
            engine.dispose()


def _sync_less(connection: sqlite3.Connection, record: object) -> None:
    connection.execute("pragma synchronous = normal")
