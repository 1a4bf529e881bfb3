"""What the Dagster UI shows of a table."""

from typing import Any

import dagster as dg

from speechmart.problems import WORST_FIRST
from speechmart.sql.registry import Table
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.connection import identifier

PREVIEW_ROWS, PROBLEM_ROWS = 5, 50


def column_schema(table: Table, types: dict[str, str]) -> dg.TableSchema:
    return dg.TableSchema([dg.TableColumn(c, kind, table.describe(c)) for c, kind in types.items()])


def table_metadata(table: Table, warehouse: Warehouse) -> dict[str, Any]:
    connection, name = warehouse.connection, identifier(table.name)
    types = warehouse.column_types(table.name)
    metadata: dict[str, Any] = {}
    if types != {name: column.type for name, column in table.columns.items()}:  # or the spec has it
        metadata["dagster/column_schema"] = column_schema(table, types)
    if not table.about.view:  # a view would have to be computed in full
        first = f"select left(columns(*)::varchar, 120) from {name} limit {PREVIEW_ROWS}"
        if {"severity", "message"} <= types.keys():
            first = f"select columns(*)::varchar from {name} order by {WORST_FIRST}"
            first += f" limit {PROBLEM_ROWS}"
        rows = connection.execute(first).fetchall()
        metadata["preview"] = dg.MetadataValue.table(
            [dg.TableRecord(dict(zip(types, row, strict=True))) for row in rows],
            dg.TableSchema([dg.TableColumn(column) for column in types]),
        )
        (metadata["dagster/row_count"],) = connection.sql(
            f"select count(*) from {name}"
        ).fetchall()[0]
    return metadata
