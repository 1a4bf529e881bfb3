"""python scripts/data_dictionary.py > docs/tables.md"""

from itertools import groupby

from speechmart.features.registry import row_tables
from speechmart.sql.registry import load_tables

INTRODUCTION = """\
# Data dictionary

The tables of `STUDY/warehouse/speechmart.duckdb`. The same text is stored there as DuckDB comments.
An undefined value keeps its row and is NULL. A view is computed when queried, so filter it, best by
`feature`. Tables in a release that are not listed here serve the views, and may change.

`scripts/data_dictionary.py` writes this page from the YAML files in `sql/`.
"""


def data_dictionary():
    tables = [
        table for table in load_tables(row_tables=row_tables()).values() if not table.about.internal
    ]
    tables.sort(key=lambda table: (table.about.group, table.name))
    groups = {name: list(members) for name, members in groupby(tables, lambda t: t.about.group)}
    lines = [INTRODUCTION, "| Group | Tables |", "|---|---|"]
    for group, members in groups.items():
        lines.append(f"| {group} | {', '.join(f'[{t.name}](#{t.name})' for t in members)} |")
    for table in tables:
        about = table.about.description.strip() + (" A view." if table.about.view else "")
        lines += ["", f"## {table.name}", about, "", "| Column | Meaning |", "|---|---|"]
        described = {f"`{column}`": table.describe(column) for column in table.columns}
        if table.about.extra_columns:
            described["…"] = table.about.extra_columns
        for column, text in described.items():
            meaning = " ".join(text.split()).replace("|", "\\|")
            lines.append(f"| {column} | {meaning} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary())
