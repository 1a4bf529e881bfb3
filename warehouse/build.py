"""The private database that assets write to. Nothing reads it but a run."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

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
    point_parquet_views,
)
from speechmart.warehouse.layout import Layout

MEMORY_LIMIT = "2GB"  # past this, DuckDB spills to the build folder


class Built(NamedTuple):
    recipe: str  # its key
    result: str  # a table's version, or what a check found wrong


class Warehouse:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.root = layout.root
        self.database = layout.build / "build.duckdb"
        try:
            self.connection = connect(self.database)
        except (duckdb.IOException, duckdb.SerializationException):
            # Cut short by a kill or a full disk. It holds nothing that cannot be rebuilt.
            for path in layout.build.glob("build.duckdb*"):
                if path.is_file():
                    path.unlink()
            self.connection = connect(self.database)
        self.connection.execute(
            f"set memory_limit = '{MEMORY_LIMIT}'; set enable_progress_bar = false;"
            "create table if not exists _recipes (name text primary key, recipe text, result text)"
        )
        records = self.connection.execute("from _recipes").fetchall()
        self.built = {name: Built(*record) for name, *record in records}
        if "parquet_files" in self.built:
            self._repoint()

    def _repoint(self) -> None:
        try:
            point_parquet_views(self.connection, self.layout.batches)
        except (duckdb.IOException, duckdb.InvalidInputException):
            self.mark_stale(["parquet_files"])  # a batch is gone; the run will list them afresh

    @cached_property
    def store(self) -> BatchStore:
        return BatchStore(self.layout.batches)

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

    def record(self, name: str, built: Built) -> None:
        self.connection.execute("insert or replace into _recipes values (?, ?, ?)", [name, *built])
        self.built[name] = built

    def mark_stale(self, names: Sequence[str]) -> None:
        if known := [name for name in names if self.built.pop(name, None)]:
            self.connection.execute("delete from _recipes where name in ?", [known])

    def write(self, table: Table, recipe: Recipe, frame: pd.DataFrame | None) -> None:
        """Stores a frame or, with none, the table's SELECT. A view's frame lists its batches."""
        name = table.name
        self.mark_stale([name])
        kinds = "select table_type from information_schema.tables where table_name = ?"
        for (kind,) in self.connection.execute(kinds, [name]).fetchall():
            self.connection.execute(f"drop {kind.removeprefix('BASE ')} {identifier(name)}")
        if frame is None:
            self._run_model(table)
        elif table.about.view:
            create_parquet_view(
                self.connection, name, table.types, self.layout.batches, list(frame.file)
            )
        else:
            self._store(table, frame)
        self.record(
            name, Built(recipe.key, recipe.key if table.about.view else self._version(name))
        )

    def _store(self, table: Table, frame: pd.DataFrame) -> None:
        types, name = table.types, identifier(table.name)
        self.connection.register("_frame", frame.assign(_row=0))  # a frame needs a column
        if table.about.extra_columns:
            found = column_types(self.connection, "_frame")
            types |= {c: found[c] for c in frame.columns if c not in types}
        schema = ", ".join(f"{identifier(column)} {kind}" for column, kind in types.items())
        self.connection.execute(f"create table {name} ({schema})")
        if len(frame):
            columns = [
                f"if(isfinite({c}::double), {c}, null)" if kind == "DOUBLE" else c
                for c, kind in zip(map(identifier, types), types.values(), strict=True)
            ]
            self.connection.execute(f"insert into {name} select {', '.join(columns)} from _frame")
        self.connection.unregister("_frame")

    def _run_model(self, table: Table) -> None:
        if table.mistake:
            raise InputError(table.mistake)
        kind = "view" if table.about.view else "table"
        with naming_the_line(table.study_file):
            self.connection.execute(f"create {kind} {identifier(table.name)} as {table.sql}")
            if table.study_file and table.about.view:
                self._version(table.name)  # computes every cell, so that a bad one shows now
        found = list(column_types(self.connection, table.name))
        if missing := [column for column in table.columns if column not in found]:
            where = table.study_file or table.name
            raise InputError(f"{where} has no column `{missing[0]}`, which its YAML describes")

    def _version(self, name: str) -> str:
        """The same for the same rows in any order, so that unchanged tables stop a cascade."""
        sums = f"select count(*), sum(hash(_row)) from {identifier(name)} _row"
        return digest(self.connection.execute(sums).fetchall(), column_types(self.connection, name))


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
