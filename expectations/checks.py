"""Every check of a table: its YAML's tests, SQL files of failing rows, and GX suites."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from speechmart.expectations.validator import Suite, failed_expectations, in_words
from speechmart.problems import InputError
from speechmart.sql.registry import (
    Description,
    Table,
    files_in,
    mistaken_table,
    read_select,
    read_yaml,
)
from speechmart.warehouse.build import Warehouse, naming_the_line
from speechmart.warehouse.connection import identifier

HERE = Path(__file__).parent
SHOWN_ROWS = 3


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    is_blocking: bool
    reads: tuple[str, ...]
    source: str  # a change to it runs the check again
    run: Callable[[Warehouse], str | None]  # says what failed


def _failing_rows(sql: str, study_file: str | None, warehouse: Warehouse) -> str | None:
    with naming_the_line(study_file):
        rows = warehouse.connection.execute(sql).fetchmany(100)
    if not rows:
        return None
    count = "100 or more rows fail" if len(rows) == 100 else f"{len(rows)} row(s) fail"
    return f"{count}, such as " + "; ".join(", ".join(map(str, row)) for row in rows[:SHOWN_ROWS])


def _keys_check(table: Table) -> Check:
    tests, name = table.about.tests, identifier(table.name)
    rules, selects = [], []
    if tests.key:
        key = ", ".join(map(identifier, tests.key))
        nulls = " or ".join(f"{identifier(column)} is null" for column in tests.key)
        rules.append(f"({', '.join(tests.key)}) is unique and never NULL.")
        selects.append(
            f"select 'repeated or NULL key', concat_ws('/', {key}) from {name} "
            f"group by {key} having count(*) > 1 or {nulls}"
        )
    for parent, columns in tests.references.items():
        key = ", ".join(map(identifier, columns))
        known = " and ".join(f"{identifier(column)} is not null" for column in columns)
        rules.append(f"Each ({', '.join(columns)}) is in {parent}.")
        selects.append(
            f"select 'orphan', concat_ws('/', {key}) from {name} "
            f"anti join {identifier(parent)} using ({key}) where {known}"
        )
    sql = " union all ".join(selects)
    run = partial(_failing_rows, sql, table.study_file and f"The tests of {table.study_file}")
    return Check("keys", " ".join(rules), not table.study_file, tuple(tests.references), sql, run)


def _sql_check(sql: str, reads: Iterable[str], name: str, study_file: str | None) -> Check:
    comments = re.findall(r"^--\s*(.*?)\s*$", sql, re.MULTILINE)
    severity = next((c.split()[-1] for c in comments if c.startswith("severity:")), None)
    is_blocking = severity == "error" if study_file else severity != "warn"
    description = next((c for c in comments if not c.startswith("severity:")), "No row fails.")
    run = partial(_failing_rows, sql, study_file)
    return Check(name, description, is_blocking, tuple(reads), sql, run)


def _suite_check(path: Path, table: str, study_file: str | None) -> Check:
    suite = read_yaml(path, Suite)
    columns = {
        str(given["column"]) for step in suite for given in step.values() if "column" in given
    }

    def run(warehouse: Warehouse) -> str | None:
        # A study's suite may use any column; ours name all that they need.
        chosen = "*" if study_file else ", ".join(map(identifier, sorted(columns)))
        frame = warehouse.query(f"select {chosen} from {identifier(table)}")
        return " ".join(failed_expectations(frame, suite, study_file or path.name)) or None

    description = " ".join(in_words(*rule) for step in suite for rule in step.items())
    name = "study_expectations" if study_file else "expectations"
    return Check(name, description, not study_file, (), str(suite), run)


def load_checks(tables: dict[str, Table], study_folder: Path) -> dict[str, list[Check]]:
    """speechmart's own checks block a release. A study's warn, unless one says otherwise.

    A study's check across tables may read what comes after its own table. So it joins `tables`
    as a model of the failing rows, and is that model's check.
    """
    checks = {
        name: [_keys_check(table)] if table.about.tests.key or table.about.tests.references else []
        for name, table in tables.items()
    }
    for folder in (HERE, study_folder / "expectations"):
        for path in files_in(folder, ".sql", ".yml", ".yaml"):
            study_file = None if folder == HERE else path.relative_to(study_folder).as_posix()
            try:
                _add_check(path, study_file, tables, checks)
            except InputError as error:
                if not study_file:
                    raise
                mistake = str(error).replace(f"{study_folder}/", "")
                failing = mistaken_table(path, study_file, mistake, tables)
                tables[failing.name], checks[failing.name] = failing, []
    return checks


def _add_check(
    path: Path, study_file: str | None, tables: dict[str, Table], checks: dict[str, list[Check]]
) -> None:
    table, _, name = path.stem.lower().partition(".")
    if table not in tables:
        raise InputError(f"{study_file}: no table `{table}`; use TABLE.yml or TABLE.NAME.sql")
    if path.suffix.lower() == ".sql":
        sql, reads = read_select(path, not study_file)
        check = _sql_check(sql, reads, re.sub(r"[^a-z0-9]", "_", name) or "rows", study_file)
        if study_file and set(reads) - {table}:
            table = f"{table}__{check.name}"
            about = Description(description=f"Rows that fail: {check.description}")
            tables[table] = Table(table, about, {}, sql, reads, study_file)
            checks.setdefault(table, [])
    else:
        check = _suite_check(path, table, study_file)
    if any(check.name == other.name for other in checks[table]):
        raise InputError(f"{study_file}: `{table}` already has a check `{check.name}`")
    checks[table].append(check)
