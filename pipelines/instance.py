"""The Dagster instance that lives in a study's warehouse."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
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


def dagster_home(layout: Layout) -> Path:
    layout.dagster.mkdir(parents=True, exist_ok=True)
    if not (layout.dagster / "dagster.yaml").exists():
        write_text(layout.dagster / "dagster.yaml", yaml.safe_dump(SETTINGS))
    return layout.dagster


def open_instance(layout: Layout) -> dg.DagsterInstance:
    # Given again, because Dagster misses its own file under a path with [brackets].
    return dg.DagsterInstance.local_temp(str(dagster_home(layout)), overrides=SETTINGS)


def prune_history(instance: dg.DagsterInstance, layout: Layout) -> None:
    """Deletes all but the latest runs. A deployment's own history is not ours to delete."""
    if instance.is_ephemeral or Path(instance.root_directory) != layout.dagster:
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
def quick_event_log(layout: Layout) -> Iterator[None]:
    """Dagster makes a new SQLAlchemy engine for each event, which would cost half of a small run.

    These hooks let the engines share their open files and their compiled statements. With a
    write-ahead log, `synchronous = normal` risks only the last events on a power cut.
    """
    from sqlalchemy import Connection, Engine, event

    idle: dict[str, list[sqlite3.Connection]] = defaultdict(list)
    shared: dict[str, Any] = {"compiled": {}}

    class Reused(sqlite3.Connection):
        path: str

        def close(self) -> None:
            idle[self.path].append(self)

    def connect(
        dialect: object, record: object, arguments: list[str], options: dict[str, Any]
    ) -> Any:
        if not arguments or not str(arguments[0]).startswith(str(layout.dagster)):
            return None
        with suppress(IndexError):
            return idle[arguments[0]].pop()
        options["check_same_thread"] = False
        opened: Reused = sqlite3.connect(arguments[0], factory=Reused, **options)
        opened.execute("pragma synchronous = normal")
        opened.path = arguments[0]
        return opened

    def share_statements(connection: Connection) -> None:
        if (connection.engine.url.database or "").startswith(str(layout.dagster)):
            connection.dialect = shared.setdefault("dialect", connection.dialect)  # in their key
            connection.execution_options(compiled_cache=shared["compiled"])

    hooks = (("do_connect", connect), ("engine_connect", share_statements))
    for name, hook in hooks:
        event.listen(Engine, name, hook)
    try:
        yield
    finally:
        for name, hook in hooks:
            event.remove(Engine, name, hook)
        for connection in chain(*idle.values()):
            sqlite3.Connection.close(connection)
