"""The one registry of tables. It feeds schemas, comments, lineage, checks and the docs."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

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
    reads: Mapping[str, int] = field(default_factory=dict)  # each table, and a line that names it
    study_file: str | None = None  # set for a study's own model
    mistake: str | None = (
        None  # in a study's file. It fails this table, and leaves the graph whole.
    )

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


def read_select(path: Path, is_ours: bool) -> tuple[str, dict[str, int]]:
    """A file's SELECT, and the tables that it reads, each with a line that names it.

    A parser would add half a second to every run, so speechmart's own SQL keeps to a style that
    needs none: a table's name follows `from` or `join`, and no CTE takes one. A test compares them.
    """
    if not is_ours:
        from speechmart.sql.parsing import parse_select

        return parse_select(path)
    sql = path.read_text(encoding="utf-8")
    named = re.findall(r"\b(?:from|join)\s+(\w+)", re.sub(r"--.*", "", sql))
    return sql, dict.fromkeys(sorted(_own_names().intersection(named)), 1)


@cache
def _own_names() -> set[str]:
    return {path.stem for path in HERE.glob("*/*.yml")}


def _table(path: Path, about: Description, study_file: str | None = None) -> Table:
    columns = {}
    for name, given in about.columns.items():
        column = given if isinstance(given, Column) else Column(description=given)
        usual = GLOSSARY.get(name, Column())
        description = column.description or usual.description
        columns[name] = Column(type=column.type or usual.type, description=description)
    sql, reads = (
        read_select(path, not study_file)
        if path.suffix.lower() == ".sql" and path.exists()
        else (None, {})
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


def load_tables(
    study_folder: Path | None = None, row_tables: Mapping[str, Path] | None = None
) -> dict[str, Table]:
    """speechmart's tables, those that feature sets fill, and those in the study's sql/ folder."""
    tables = dict(_own_tables())
    for path in (row_tables or {}).values():
        tables |= {table.name: table for table in _tables_of_rows(path)}
    for path in files_in(study_folder / "sql", ".sql") if study_folder else ():
        assert study_folder
        shown = path.relative_to(study_folder).as_posix()
        try:
            table = _study_table(path, shown, study_folder / "sql", tables)
        except InputError as error:
            table = mistaken_table(path, shown, str(error).replace(f"{study_folder}/", ""), tables)
        tables[table.name] = table
    return tables | {"problem_cases": _gather_problems(tables)}


def _tables_of_rows(path: Path) -> list[Table]:
    """The rows as stored under their content keys, and the view that names their recordings."""
    shown = _table(path, read_yaml(path, Description, {"group": "features", "view": True}))
    name, own = (
        f"stored_{shown.name}",
        {c: k for c, k in shown.columns.items() if c != "recording_id"},
    )
    text = f"The rows of `{shown.name}` as they are stored. Query that table instead."
    about = Description(description=text, group=shown.about.group, view=True, internal=True)
    selected = ", ".join(f'stored."{column}"' for column in own)
    sql = f"select recording_id, {selected}\nfrom {name} as stored\n"
    sql += "inner join recording_features using (content_key)"
    return [
        Table(name, about, {"content_key": GLOSSARY["content_key"], **own}),
        replace(shown, sql=sql, reads={name: 1, "recording_features": 1}),
    ]


def _study_table(path: Path, shown: str, folder: Path, tables: Container[str]) -> Table:
    name = path.stem.lower()
    if not re.fullmatch(r"[a-z0-9_]+", name):
        raise InputError(f"{shown}: name the file with letters, digits and _ alone")
    if _is_taken(name, tables):
        raise InputError(f"{shown}: there is already a table `{name}`; rename the file")
    default = {"description": f"The result of {shown}."}
    described = [file for file in files_in(folder, ".yml", ".yaml") if file.stem.lower() == name]
    about = read_yaml(described[0], Description, default) if described else None
    return _table(path, about or Description.model_validate(default), shown)


def _is_taken(name: str, tables: Container[str]) -> bool:
    return name in tables or name == "report" or name.startswith("extracted_")


def mistaken_table(path: Path, shown: str, mistake: str, tables: Container[str]) -> Table:
    """Stands in the graph for a study's file that cannot be read, and fails when it is run."""
    name = re.sub(r"[^a-z0-9]", "_", path.stem.lower())
    while _is_taken(name, tables):
        name = f"own_{name}"
    return Table(name, Description(description=mistake), {}, study_file=shown, mistake=mistake)


def _gather_problems(tables: dict[str, Table]) -> Table:
    problems = tables["problem_cases"]
    parts = tuple(
        name for name, t in tables.items() if name.endswith("_problems") and not t.study_file
    )
    selects = (f"select {', '.join(problems.columns)} from {name}" for name in parts)
    return Table(
        problems.name,
        problems.about,
        problems.columns,
        "\nunion\n".join(selects),
        dict.fromkeys(parts, 1),
    )
