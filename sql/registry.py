"""The one registry of tables. It feeds schemas, comments, lineage, checks and the docs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import sqlglot
import yaml
from sqlglot import exp

from speechmart.problems import InputError
from speechmart.settings.base import Section
from speechmart.text import decode_text

HERE = Path(__file__).parent
T = TypeVar("T")


class Column(Section):
    type: str | None = None
    description: str | None = None


class Tests(Section):
    key: list[str] = pydantic.Field(default_factory=list)
    references: dict[str, list[str]] = pydantic.Field(default_factory=dict)


class Description(Section):
    """A table's YAML file."""

    description: str
    group: str = "analyses"
    view: bool = False
    internal: bool = False
    extra_columns: str | None = None
    columns: dict[str, Column | str | None] = pydantic.Field(default_factory=dict)
    tests: Tests = Tests()


@dataclass(frozen=True)
class Table:
    name: str
    about: Description
    columns: dict[str, Column]
    sql: str | None = None  # None where Python writes it
    reads: tuple[str, ...] = ()
    study_file: str | None = None  # set for a study's own model

    @property
    def types(self) -> dict[str, str]:
        return {name: column.type or "VARCHAR" for name, column in self.columns.items()}

    def describe(self, column: str) -> str:
        known = self.columns.get(column) or GLOSSARY.get(column) or Column()
        return known.description or self.about.extra_columns or f"Defined in {self.study_file}."


def read_yaml(path: Path, shape: type[T], defaults: dict[str, Any] | None = None) -> T:
    try:
        content = yaml.load(decode_text(path.read_bytes()), yaml.CSafeLoader)
        if defaults and isinstance(content, dict | None):
            content = defaults | (content or {})
        return pydantic.TypeAdapter(shape).validate_python(content)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: {error.problem}") from None
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (yaml.YAMLError, InputError) as error:
        raise InputError(f"{path}: {error}") from None


GLOSSARY = read_yaml(HERE / "columns.yml", dict[str, Column])


def read_select(path: Path) -> tuple[str, tuple[str, ...]]:
    """A file's one SELECT, and the tables that it reads."""
    try:
        sql = decode_text(path.read_bytes())
        parsed = sqlglot.parse(sql, "duckdb")
    except sqlglot.ParseError as error:
        first = error.errors[0] if error.errors else {"line": 1, "highlight": "the start"}
        raise InputError(f"{path}, line {first['line']}: bad SQL at {first['highlight']}") from None
    except (sqlglot.TokenError, InputError) as error:
        raise InputError(f"{path}: {error}") from None
    statements = [s for s in parsed if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query | exp.Pivot):
        raise InputError(f"{path}, line 1: the file must hold exactly one SELECT")
    reads = set()
    for table in statements[0].find_all(exp.Table):
        if table.name and table.name.lower() not in _ctes_in_scope(table):
            reads.add(table.name.lower())
    return sql, tuple(sorted(reads))


def _ctes_in_scope(table: exp.Table) -> Iterator[str]:
    """Those of enclosing queries and, from inside a CTE, only the earlier ones."""
    inner: exp.Expr = table
    while (outer := inner.parent) is not None:
        if isinstance(outer, exp.With):
            earlier = outer.expressions[: None if outer.recursive else inner.index]
            yield from (cte.alias.lower() for cte in earlier)
        elif not isinstance(inner, exp.With):
            for clause in outer.iter_expressions():
                if isinstance(clause, exp.With):
                    yield from (cte.alias.lower() for cte in clause.expressions)
        inner = outer


def _table(path: Path, about: Description, study_file: str | None = None) -> Table:
    columns = {}
    for name, given in about.columns.items():
        column = given if isinstance(given, Column) else Column(description=given)
        usual = GLOSSARY.get(name, Column())
        description = column.description or usual.description
        columns[name] = Column(type=column.type or usual.type, description=description)
    sql, reads = (
        read_select(path) if path.suffix.lower() == ".sql" and path.exists() else (None, ())
    )
    return Table(path.stem.lower(), about, columns, sql, reads, study_file)


def files_in(folder: Path, *suffixes: str) -> list[Path]:
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


@cache
def _own_tables() -> dict[str, Table]:
    return {
        path.stem: _table(path.with_suffix(".sql"), read_yaml(path, Description))
        for path in sorted(HERE.glob("*/*.yml"))
    }


def load_tables(study_folder: Path | None = None) -> dict[str, Table]:
    """speechmart's tables, and those in the study's own sql/ folder."""
    tables = dict(_own_tables())
    if study_folder:
        folder = study_folder / "sql"
        yamls = {path.stem.lower(): path for path in files_in(folder, ".yml", ".yaml")}
        for path in files_in(folder, ".sql"):
            name, shown = path.stem.lower(), path.relative_to(study_folder).as_posix()
            if not re.fullmatch(r"[a-z0-9_]+", name):
                raise InputError(f"{shown}: name the file with letters, digits and _ alone")
            if name in tables or name == "report" or name.startswith(("extracted_", "source_")):
                raise InputError(f"{shown}: there is already a table `{name}`; rename the file")
            default = {"description": f"The result of {shown}."}
            about = read_yaml(yamls[name], Description, default) if name in yamls else None
            tables[name] = _table(path, about or Description.model_validate(default), shown)
    return tables | {"problems": _gather_problems(tables)}


def _gather_problems(tables: dict[str, Table]) -> Table:
    problems = tables["problems"]
    parts = tuple(
        name for name, t in tables.items() if name.endswith("_problems") and not t.study_file
    )
    selects = (f"select {', '.join(problems.columns)} from {name}" for name in parts)
    return Table("problems", problems.about, problems.columns, "\nunion\n".join(selects), parts)
