"""One run of the whole job, in this process, recorded where the Dagster UI finds it."""

import errno
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from speechmart.expectations import validator
from speechmart.problems import InputError
from speechmart.warehouse.inputs import changes_since_release, scanning_once
from speechmart.warehouse.layout import Layout

STORAGE_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


@scanning_once()
def run_study(
    folder: str | PathLike[str],
    *,
    afresh_participants: Sequence[str] = (),
    afresh_feature_sets: Sequence[str] = (),
    retry: bool = False,
    scheduler: str | None = None,
    allow_removal: bool = False,
) -> int | None:
    """Bring a study's warehouse up to date and publish it, as `speechmart run` does.

    Parameters
    ----------
    folder
        The folder that holds study.toml.
    afresh_participants, afresh_feature_sets
        Extract these again. With both, only these sets of these participants.
    retry
        Try again the recordings that crashed a worker or that a library refused.
    scheduler
        The address of a Dask scheduler to extract on.
    allow_removal
        Publish although over a fifth of the source files have gone.

    Returns
    -------
    How many recordings were extracted, or None if nothing had changed.

    Examples
    --------
    >>> run_study("speechmart-demo") is None  # it has been run already
    True
    """
    layout = Layout(Path(folder))
    if layout.erasing.exists():
        from speechmart.warehouse.forget import finish_erasure

        finish_erasure(layout)
    changes = changes_since_release(layout)
    if not (afresh_participants or afresh_feature_sets or retry or changes):
        return None
    config = {
        "afresh_participants": list(afresh_participants),
        "afresh_feature_sets": list(afresh_feature_sets),
        "retry": retry,
        "scheduler": scheduler or "",
    }
    ops = {"extraction": config, "inventory": {"allow_removal": allow_removal}}
    with layout.lock(wait=False):
        validator.start()
        from speechmart.warehouse.forget import erase_newly_listed

        erase_newly_listed(layout)
        before = _release_time(layout)
        try:
            with _plain_errors(layout):
                return _execute(layout, ops, "; ".join(changes.in_words(20)))
        except Exception as error:
            if _release_time(layout) == before:
                raise
            raise ReportError(f"The report could not be written: {error!r}") from error


class ReportError(Exception):
    """The release was published, but the run then failed."""


def _release_time(layout: Layout) -> int | None:
    return layout.published.stat().st_mtime_ns if layout.published.exists() else None


@contextmanager
def _plain_errors(layout: Layout) -> Iterator[None]:
    import sqlite3

    import dagster as dg
    import duckdb
    import sqlalchemy.exc

    cannot_write = (sqlite3.OperationalError, sqlalchemy.exc.OperationalError)
    cannot_commit = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)
    interruptions = (
        KeyboardInterrupt,
        dg.DagsterExecutionInterruptedError,
        duckdb.InterruptException,
    )
    try:
        yield
    except BaseException as error:
        # Dagster wraps a fault, or meets another while it records the first.
        cause: BaseException | None = error
        seen = []  # its chains can be circles
        while cause and cause not in seen and not isinstance(error, InputError):
            seen.append(cause)
            if isinstance(cause, interruptions) or str(cause) == "Query interrupted":
                raise KeyboardInterrupt from None
            is_full = isinstance(cause, OSError) and cause.errno in STORAGE_ERRORS
            if is_full or isinstance(cause, cannot_write + cannot_commit):
                free_mb = shutil.disk_usage(layout.root).free // 10**6
                message = f"{str(cause).splitlines()[0]} ({free_mb:,} MB are free in {layout.root})"
                raise InputError(f"The run stopped: {message}", "storage") from error
            cause = cause.__cause__ or cause.__context__
        raise


def _execute(layout: Layout, ops: Mapping[str, object], changes: str) -> int:
    import dagster as dg

    from speechmart.assets.graph import Graph
    from speechmart.assets.inventory import CHANGES_TAG
    from speechmart.pipelines.definitions import JOB, definitions_of
    from speechmart.pipelines.instance import open_instance, quick_event_log

    graph = Graph(layout)
    if mistakes := [table.mistake for table in graph.registry.values() if table.mistake]:
        raise InputError("\n".join(mistakes))  # now, and not after the extraction
    job = definitions_of(graph).resolve_job_def(JOB)
    tags = {"speechmart/started_by": "command line"}
    with open_instance(layout) as instance, quick_event_log(instance, layout):
        # The lock is ours, so any such run that still looks alive was killed.
        for killed in instance.get_runs(
            dg.RunsFilter(tags=tags, statuses=[dg.DagsterRunStatus.STARTED])
        ):
            instance.report_run_failed(killed, "The process was killed.")
        result = job.execute_in_process(
            {
                "ops": {name: {"config": config} for name, config in ops.items()},
                "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
            },
            instance,
            tags=tags | {CHANGES_TAG: changes},
        )
    materialized = result.asset_materializations_for_node("extraction")
    count = materialized[0].metadata["extracted"].value  # of `recording_readings`, so of all sets
    assert isinstance(count, int)
    return count
