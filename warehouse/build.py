"""The private database that assets write to. Nothing reads it but a run."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import duckdb
import pandas as pd

from speechmart.digest import digest
from speechmart.problems import InputError
from speechmart.recipe import Recipe
from speechmart.sql.registry import Table
from speechmart.warehouse.batches import BatchStore, Matrix
from speechmart.warehouse.connection import (
    column_types,
    connect,
    create_parquet_view,
    identifier,
    literal,
    point_parquet_views,
)
from speechmart.warehouse.layout import Layout

T = TypeVar("T")
R = TypeVar("R")
MEMORY_LIMIT = "2GB"  # past this, DuckDB spills to the build folder


class Built(NamedTuple):
    recipe: str  # its key
    result: str  # a table's version, or what a check found wrong


class Warehouse:
    """The open build database. Use it in a `with` block, whose end saves it.

    Nothing is logged ahead, since all of it can be rebuilt. The file lists no recipes while it is
    open, so every table is stale after a kill.
    """

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.connection = connect(":memory:")
        path = layout.build / "build.duckdb"
        attach = f"attach {literal(path)} as build (recovery_mode 'no_wal_writes')"
        try:
            self.connection.execute(attach)
        except (duckdb.IOException, duckdb.SerializationException):  # cut short, as by a full disk
            path.unlink()
            self.connection.execute(attach)
        self.connection.execute(
            f"use build; detach memory; set temp_directory = {literal(f'{path}.tmp')};"
            f"set memory_limit = '{MEMORY_LIMIT}'; set enable_progress_bar = false;"
            "create table if not exists _recipes (name text, recipe text, result text)"
        )
        records = self.connection.execute("from _recipes").fetchall()
        self.built = {name: Built(*record) for name, *record in records}
        self.connection.execute("drop table _recipes; checkpoint")
        self._views = set(self.query("from duckdb_views() where not internal").view_name)
        self._types: dict[str, dict[str, str]] = {}
        if "parquet_files" in self.built:
            self._repoint()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        rows = [(name, *built) for name, built in self.built.items()]
        with self.connection:
            recipes = pd.DataFrame(rows, columns=["name", *Built._fields], dtype="str")
            self.connection.from_df(recipes).create("_recipes")
            self.connection.execute("checkpoint build")

    def _repoint(self) -> None:
        try:
            point_parquet_views(self.connection, self.layout.batches)
        except (duckdb.IOException, duckdb.InvalidInputException):
            self.mark_stale(["parquet_files"])  # a batch is gone; the run will list them afresh

    @cached_property
    def store(self) -> BatchStore:
        return BatchStore(self.layout.batches)

    @contextmanager
    def in_background(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[Iterator[R]]:
        """Like `map`, on a thread that has the connection to itself until the block ends."""
        with ThreadPoolExecutor(1) as thread:
            tasks = [thread.submit(work, item) for item in items]
            try:
                yield (task.result() for task in tasks)
            finally:
                while running := [t for t in reversed(tasks) if not (t.cancel() or t.done())]:
                    self.connection.interrupt()
                    wait(running, 0.05)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> pd.DataFrame:
        return self.connection.execute(sql, parameters).df()

    def content_keys(self, feature_set: str, recording_ids: Sequence[str]) -> list[str | None]:
        listed = "select recording_id, content_key from recording_features where feature_set = ?"
        with self.connection.cursor() as cursor:  # so that threads may call this
            keys = dict(cursor.execute(listed, [feature_set]).fetchall())
        return [keys.get(recording) for recording in recording_ids]

    def matrix(self, feature_set: str, recording_ids: Sequence[str]) -> Matrix:
        """Sorted feature names, and their values with a row for each recording; NaN for NULL."""
        return self.store.matrix(self.content_keys(feature_set, recording_ids))

    def holds(self, name: str, recipe: Recipe) -> bool:
        return name in self.built and self.built[name].recipe == recipe.key

    def mark_stale(self, names: Sequence[str]) -> None:
        for name in names:
            self.built.pop(name, None)

    def column_types(self, name: str) -> dict[str, str]:
        if name not in self._types:
            self._types[name] = column_types(self.connection, name)
        return self._types[name]

    def write(self, table: Table, recipe: Recipe, frame: pd.DataFrame | None) -> None:
        """Stores a frame or, with none, the table's SELECT. A view's frame lists its batches."""
        name = table.name
        self.mark_stale([name])
        self._types.pop(name, None)
        kind = "view" if name in self._views else "table"
        self.connection.execute(f"drop {kind} if exists {identifier(name)}")
        self._views = self._views | {name} if table.about.view else self._views - {name}
        if frame is None:
            self._run_model(table)
        elif table.about.view:
            create_parquet_view(
                self.connection, name, table.types, self.layout.batches, list(frame.file)
            )
        else:
            self._store(table, frame)
        self.built[name] = Built(
            recipe.key, recipe.key if table.about.view else self._version(name)
        )

    def _store(self, table: Table, frame: pd.DataFrame) -> None:
        types, name = table.types, identifier(table.name)
        if table.about.extra_columns and len(frame.columns):
            found = self.connection.from_df(frame)
            types |= {
                c: str(k) for c, k in zip(found.columns, found.types, strict=True) if c not in types
            }
        schema = ", ".join(f"{identifier(column)} {kind}" for column, kind in types.items())
        self.connection.execute(f"create table {name} ({schema})")
        if len(frame):
            columns = [
                f"if(isfinite({c}::double), {c}, null)" if kind == "DOUBLE" else c
                for c, kind in zip(map(identifier, types), types.values(), strict=True)
            ]
            self.connection.from_df(frame).project(", ".join(columns)).insert_into(name)

    def _run_model(self, table: Table) -> None:
        if table.mistake:
            raise InputError(table.mistake)
        kind = "view" if table.about.view else "table"
        with naming_the_line(table.study_file):
            self.connection.execute(f"create {kind} {identifier(table.name)} as {table.sql}")
            if table.study_file and table.about.view:
                self._version(table.name)  # computes every cell, so that a bad one shows now
        found = self.column_types(table.name)
        if missing := [column for column in table.columns if column not in found]:
            where = table.study_file or table.name
            raise InputError(f"{where} has no column `{missing[0]}`, which its YAML describes")

    def _version(self, name: str) -> str:
        """The same for the same rows in any order, so that unchanged tables stop a cascade."""
        sums = f"select count(*), sum(hash(_row)) from {identifier(name)} _row"
        return digest(self.connection.execute(sums).fetchall(), self.column_types(name))


@contextmanager
def naming_the_line(study_file: str | None) -> Iterator[None]:
    """Turns DuckDB's complaint about a study's own SQL into one that names the file and line."""
    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        if study_file is None:
            raise
        cause, *line = re.split(r"\s*LINE (\d+):", str(error), maxsplit=1)
        raise InputError(f"{study_file}{f', line {line[0]}' if line else ''}: {cause}") from None
