"""Releases: small read-only DuckDB files behind a swapped link. Nothing writes to one."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from speechmart.problems import InputError
from speechmart.warehouse.connection import (
    Connection,
    comment,
    comments_of,
    connect,
    identifier,
    literal,
    parquet_views,
    point_parquet_views,
)
from speechmart.warehouse.layout import Layout, make_read_only, replacing

STORAGE_VERSION = "v1.4.0"  # DuckDB 2's own format does not open in 1.x clients
RELEASES_KEPT = 2


@contextmanager
def writing_database(connection: Connection, path: Path) -> Iterator[None]:
    """Within the block, the connection's new tables go to a new file, which is `written`."""
    ((before,),) = connection.execute("select current_database()").fetchall()
    options = f"storage_version '{STORAGE_VERSION}', recovery_mode 'no_wal_writes'"
    connection.execute(f"attach {literal(path)} as written ({options}); use written")
    yield
    connection.execute(f"checkpoint written; use {identifier(before)}; detach written")


@contextmanager
def new_release(layout: Layout) -> Iterator[Path]:
    """Yields a path to write. It is published if the block ends well."""
    for leftover in layout.releases.glob(".*"):
        if leftover.is_file():
            leftover.unlink()
    # A new name each time, or a reconnecting notebook would be handed its cached old database.
    path = layout.releases / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}.duckdb"
    with replacing(path) as partial:
        yield partial
    make_read_only(path)
    link = layout.releases / ".link"
    try:
        link.symlink_to(path.relative_to(layout.root))
    except OSError:  # a file system with no links
        with replacing(layout.published) as partial:
            shutil.copyfile(path, partial)
    else:
        link.replace(layout.published)
    older = sorted(set(layout.releases.glob("*.duckdb")) - {path}, reverse=True)
    for old in older[RELEASES_KEPT - 1 :]:
        old.unlink()  # a reader that has it open keeps it


def open_release(layout: Layout) -> Connection:
    """The latest release, read-only. A moved or copied study is first pointed at its own data."""
    if layout.erasing.exists():
        raise InputError("A participant is being erased. Try again when that has finished.", "busy")
    if not layout.published.exists():
        raise InputError(f"Nothing is published in {layout.study} yet. Try `speechmart run`.")
    connection = connect(layout.published.resolve(), read_only=True)
    if connection.execute("select root from release").fetchall() == [(str(layout.root),)]:
        return connection
    connection.close()
    try:
        with layout.lock(wait=False), new_release(layout) as path:
            _copy_and_point(layout, path)
    except (InputError, OSError, duckdb.IOException):  # busy or read-only: use a private copy
        with tempfile.TemporaryDirectory() as folder:
            _copy_and_point(layout, Path(folder, "release.duckdb"))
            return connect(Path(folder, "release.duckdb"), read_only=True)
    return connect(layout.published.resolve(), read_only=True)


def _copy_and_point(layout: Layout, path: Path) -> None:
    shutil.copyfile(layout.published, path)
    with connect(path) as copy:
        point_parquet_views(copy, layout.batches)
        copy.execute("update release set root = ?", [str(layout.root)])


def self_contained(layout: Layout, path: Path) -> None:
    """A copy of the release with the Parquet's rows inside it."""
    _copy_and_point(layout, path)
    in_use = "(from recording_features union all by name from recording_readings)"
    with connect(path) as copy:
        for view in parquet_views(copy):
            about, columns = comments_of(copy, view)
            copy.execute(
                f"create table _rows as from {view} semi join {in_use} using (content_key);"
                f"drop view {view}; alter table _rows rename to {view}"
            )
            comment(copy, view, False, about, columns)
        copy.execute("drop table parquet_files; update release set root = null")
