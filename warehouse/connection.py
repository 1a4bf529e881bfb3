"""Opening DuckDB files, and the views that point at Parquet."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

Connection = duckdb.DuckDBPyConnection


def connect(path: Path | str, read_only: bool = False) -> Connection:
    connection = duckdb.connect(path, read_only)
    # DuckDB would otherwise download an extension when a query needs one.
    connection.execute("set autoinstall_known_extensions = false")
    connection.execute("set parquet_metadata_cache = true")  # batches never change
    return connection


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def table_names(connection: Connection) -> set[str]:
    """Views too."""
    return {name for (name,) in connection.execute("show tables").fetchall()}


def column_types(connection: Connection, table: str) -> dict[str, str]:
    described = connection.execute(f"describe {identifier(table)}").fetchall()
    return {name: kind for name, kind, *_ in described}


def create_parquet_view(
    connection: Connection, name: str, types: dict[str, str], folder: Path, files: Sequence[str]
) -> None:
    """An explicit list of files, because a glob would mix new Parquet with an old release."""
    # read_parquet treats these characters in a path as a pattern.
    escaped = "".join(f"[{c}]" if c in "[*?" else c for c in folder.as_posix())
    if files:
        paths = ", ".join(literal(f"{escaped}/{file}") for file in files)
        columns = ", ".join(map(identifier, types))
        # DuckDB guesses the size from the first file. Told that the view is long, it reads the
        # other side of a join first, and then skips the features that are not wanted.
        options = f"hive_partitioning = false, explicit_cardinality = {len(files) * 10_000_000}"
        select = f"select {columns} from read_parquet([{paths}], {options})"
    else:
        columns = ", ".join(f"null::{kind} as {identifier(c)}" for c, kind in types.items())
        select = f"select {columns} where false"
    connection.execute(f"create or replace view {identifier(name)} as {select}")


def parquet_views(connection: Connection) -> dict[str, list[str]]:
    """Each view's files. A release lists those of internal views too, which it does not have."""
    listed = """
        select view_name, list(file order by file) from parquet_files
        semi join duckdb_views() using (view_name) group by all
    """
    return dict(connection.execute(listed).fetchall())


def point_parquet_views(connection: Connection, folder: Path) -> None:
    """Points every view listed in `parquet_files` at `folder`, as after a move."""
    for name, files in parquet_views(connection).items():
        about, columns = comments_of(connection, name)
        types = dict.fromkeys(columns, "")  # the files give them
        create_parquet_view(connection, name, types, folder, files)
        comment(connection, name, True, about, columns)


def comments_of(connection: Connection, view: str) -> tuple[str, dict[str, str]]:
    """Read from the catalogue alone, so it works while the view's files are missing."""
    about = "select comment from duckdb_views() where view_name = ?"
    return connection.execute(about, [view]).fetchall()[0][0], column_comments(connection, view)


def column_comments(connection: Connection, table: str) -> dict[str, str]:
    columns = "select column_name, comment from duckdb_columns() where table_name = ?"
    return dict(connection.execute(f"{columns} order by column_index", [table]).fetchall())


def comment(
    connection: Connection, name: str, is_view: bool, about: str, columns: dict[str, str]
) -> None:
    table = identifier(name)
    statements = [f"comment on {'view' if is_view else 'table'} {table} is {literal(about)}"] + [
        f"comment on column {table}.{identifier(column)} is {literal(text)}"
        for column, text in columns.items()
    ]
    connection.execute(";".join(statements))
