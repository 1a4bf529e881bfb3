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
    with (
        new_release(warehouse.layout) as path,
        warehouse.connection.cursor() as release,
        writing_database(release, path),
    ):
        release.begin()
        for table in published_tables(tables):
            name = identifier(table.name)
            if table.name not in views:
                # A steady order; a study's own model keeps the one that its SQL gave it.
                key = ", ".join(map(identifier, table.about.tests.key)) or "all"
                order = "" if table.study_file else f"order by {key}"
                release.execute(f"create table {name} as from build.main.{name} {order}")
            elif table.sql:
                release.execute(f"create view {name} as {table.sql}")
            else:
                release.execute(views[table.name])
            columns = {c: table.describe(c) for c in warehouse.column_types(table.name)}
            comment(release, table.name, table.name in views, table.about.description, columns)
        release.commit()
    warehouse.store.delete_retired()
