"""Copies the build database into a release."""

from collections.abc import Mapping, Sequence

from speechmart.sql.registry import Table
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.connection import comment, identifier
from speechmart.warehouse.release import new_release, writing_database


def published_tables(tables: Sequence[Table]) -> list[Table]:
    """All but the internal ones that no published view needs. Parents come first."""
    needed = {"parquet_files", "recording_readings"}  # for moves and exports
    for table in reversed(tables):
        if not table.about.internal:
            needed.add(table.name)
        if table.name in needed and table.about.view:
            needed.update(table.reads)
    return [table for table in tables if table.name in needed]


def publish(warehouse: Warehouse, tables: Sequence[Table]) -> None:
    """Writes a release and swaps it in. `tables` has parents before children."""
    stored = "select view_name, sql from duckdb_views() where not internal"
    views: Mapping[str, str] = dict(warehouse.connection.execute(stored).fetchall())

    def copy(table: Table) -> Table:
        name = identifier(table.name)
        # A steady order; a study's own model keeps the one that its SQL gave it.
        key = ", ".join(map(identifier, table.about.tests.key)) or "all"
        order = "" if table.study_file else f"order by {key}"
        if table.name not in views:
            warehouse.connection.execute(f"create table written.{name} as from {name} {order}")
        return table

    tables = published_tables(tables)
    types = {table.name: warehouse.column_types(table.name) for table in tables}
    with (
        new_release(warehouse.layout) as path,
        warehouse.connection.cursor() as release,
        writing_database(release, path),
        warehouse.in_background(copy, tables) as copied,
    ):
        for table in copied:
            if table.name in views:
                own = f"create view {identifier(table.name)} as {table.sql}"
                release.execute(own if table.sql else views[table.name])
            columns = {column: table.describe(column) for column in types[table.name]}
            comment(release, table.name, table.name in views, table.about.description, columns)
    warehouse.store.delete_retired()
