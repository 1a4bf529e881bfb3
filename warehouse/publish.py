"""Copies the build database into a release."""

from collections.abc import Mapping, Sequence

from speechmart.sql.registry import Table
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.connection import comment, identifier
from speechmart.warehouse.release import attach_new, new_release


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
    """`tables` has parents before children."""
    connection = warehouse.connection.cursor()  # a failure leaves its transaction open
    stored = "select view_name, sql from duckdb_views() where not internal"
    views: Mapping[str, str] = dict(connection.execute(stored).fetchall())
    with new_release(warehouse.layout) as path, connection:
        attach_new(connection, path, "published")
        connection.execute("use published; begin")
        for table in published_tables(tables):
            name = identifier(table.name)
            if table.name not in views:
                # A steady order; a study's own model keeps the one that its SQL gave it.
                key = ", ".join(map(identifier, table.about.tests.key)) or "all"
                order = "" if table.study_file else f"order by {key}"
                connection.execute(f"create table {name} as from build.main.{name} {order}")
            elif table.sql:
                connection.execute(f"create view {name} as {table.sql}")
            else:
                connection.execute(views[table.name])
            columns = {c: table.describe(c) for c in warehouse.column_types(table.name)}
            comment(connection, table.name, table.name in views, table.about.description, columns)
        connection.execute("commit; use build; checkpoint published; detach published")
    warehouse.store.delete_retired()
