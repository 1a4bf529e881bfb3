"""Finding a person in frozen releases, and taking them out of one."""

import shutil
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path

from speechmart.keys import canonical_id
from speechmart.warehouse.connection import (
    Connection,
    column_types,
    connect,
    identifier,
    literal,
    table_names,
)
from speechmart.warehouse.frozen import (
    DATABASE,
    frozen_names,
    open_frozen,
    study_files,
    write_study_files,
)
from speechmart.warehouse.layout import Layout, make_read_only, replacing
from speechmart.warehouse.release import writing_database
from speechmart.warehouse.study_files import names_any, without_people

WITHHELD = "Withheld, since it might quote a participant who was erased."
NOTE = """\
A participant was erased from this release on {date}, with the report and the stored models.
Tables of results over all participants are as they were, and cannot be recomputed from the rest.
"""


def _text_columns(release: Connection) -> list[tuple[str, str]]:
    """Of the stored tables. Those of values, features and libraries name nobody."""
    return release.execute("""
        select table_name, column_name from duckdb_columns() semi join duckdb_tables()
            using (table_oid)
        where data_type = 'VARCHAR' and column_name not in ('feature', 'feature_set')
            and table_name not in
                ('feature_values', 'movement_samples', 'feature_catalog', 'software', 'study_files')
    """).fetchall()


def _cells(release: Connection, table: str, column: str, where: str = "true") -> list[str]:
    name = identifier(column)
    found = f"select distinct {name} from {identifier(table)} where {name} is not null and {where}"
    return [text for (text,) in release.execute(found).fetchall()]


def spellings_in(release: Connection, ids: Collection[str]) -> list[str]:
    """How a release spells these people."""
    tables = [table for table, column in _text_columns(release) if column == "participant_id"]
    found = {name for table in tables for name in _cells(release, table, "participant_id")}
    # A code is joined to its cohort only while two people share it, so either may be the name.
    people = release.execute("select participant_id, cohort from participants").fetchall()
    joined = {name for name, cohort in people if canonical_id(f"{cohort}-{name}") in ids}
    return sorted(joined | {name for name in found if canonical_id(name) in ids})


def _mentions(release: Connection, ids: Collection[str]) -> dict[tuple[str, str], list[str]]:
    """The texts that have one of these IDs in them, by table and column."""
    found = {}
    for table, column in _text_columns(release):
        parts = (f"lower({identifier(column)}).contains({literal(name)})" for name in ids)
        where = f"(not {identifier(column)}.regexp_full_match('[ -~]*') or {' or '.join(parts)})"
        if texts := [t for t in _cells(release, table, column, where) if names_any(t, ids)]:
            found[table, column] = texts
    return found


def holds(release: Connection, ids: Collection[str]) -> bool:
    """Whether a release has anything on the people with these canonical IDs."""
    if not ids:
        return False
    texts = study_files(release).items()
    is_in_files = any(without_people(path, text, ids) != text for path, text in texts)
    return is_in_files or bool(spellings_in(release, ids) or _mentions(release, ids))


def frozen_holding(layout: Layout, ids: Collection[str]) -> list[str]:
    found = []
    for name in frozen_names(layout) if ids else ():
        with open_frozen(layout, name) as release:
            if holds(release, ids):
                found.append(name)
    return found


def erase_from_frozen(folder: Path, ids: Collection[str]) -> None:
    """The database is replaced last, so an interrupted erasure is seen to be unfinished."""
    scratch = folder / ".scratch"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    shutil.copyfile(folder / DATABASE, scratch / "old.duckdb")
    with replacing(folder / DATABASE) as partial:
        with connect(scratch / "old.duckdb") as old:
            _delete(old, ids)
            texts = study_files(old)
            # Deleted rows stay in a file's free blocks, so the rest are copied to a new file.
            with writing_database(old, scratch / "new.duckdb"):
                old.execute('copy from database "old" to written')
        (scratch / "new.duckdb").rename(partial)
        make_read_only(partial)
        shutil.rmtree(scratch)
        shutil.rmtree(folder / "models", ignore_errors=True)
        (folder / "report.html").unlink(missing_ok=True)
        write_study_files(
            folder, texts | {"ERASED.txt": NOTE.format(date=datetime.now(UTC).date())}
        )


def _delete(release: Connection, ids: Collection[str]) -> None:
    """Goes by the names of columns, so that it also covers tables that are added later."""
    names, columns = spellings_in(release, ids), _text_columns(release)
    ids = {*ids, *map(canonical_id, names)}
    keys = {"participant_id": names}
    sources = "recordings join (from recording_features union all by name from recording_readings)"
    for column, source in {
        "recording_id": "recordings",
        "content_key": f"{sources} using (recording_id)",
        "path": f"(from recordings union all by name from (select participant_id, r.path from "
        f"{sources} r using (recording_id)))",
    }.items():
        only_theirs = (
            f"select {column} from {source} group by all having bool_and(participant_id in ?)"
        )
        keys[column] = [key for (key,) in release.execute(only_theirs, [[*names, ""]]).fetchall()]
    stored = release.execute("select table_name from duckdb_tables()").fetchall()
    texts = study_files(release)
    own_tables = {Path(path).stem.lower() for path in texts if path.startswith("sql/")}
    for (table,) in stored:
        for column, kind in column_types(release, table).items():
            theirs = keys.get("recording_id" if column.endswith("_recording_id") else column)
            if kind == "VARCHAR" and theirs:
                where = f"where {identifier(column)} in (select unnest(?))"
                release.execute(f"delete from {identifier(table)} {where}", [theirs])
    found = _mentions(release, ids)
    for table, column in columns:
        name, cell = identifier(table), identifier(column)
        is_own = table in own_tables and (table, "participant_id") not in columns
        of_people = is_own or "participant" in column
        if values := found.get((table, column), []) + names * of_people:
            is_theirs = is_own or column == "path"
            change = f"delete from {name}" if is_theirs else f"update {name} set {cell} = null"
            release.execute(f"{change} where {cell} in (select unnest(?))", [values])
        if column in ("message", "failure"):  # these quote cells without saying whose they are
            release.execute(f"update {name} set {cell} = ? where {cell} is not null", [WITHHELD])
    for path, text in texts.items():
        kept = without_people(path, text, ids)
        release.execute("update study_files set content = ? where path = ?", [kept, path])
        if kept != text and (view := Path(path).stem.lower()) in own_tables & table_names(release):
            _store_view(release, view)


def _store_view(release: Connection, name: str) -> None:
    """A study's own view keeps its rows and loses its SQL, which names the person."""
    if release.execute("from duckdb_views() where view_name = ?", [name]).fetchall():
        view = identifier(name)
        release.execute(
            f"create table _rows as from {view}; drop view {view};"
            f"alter table _rows rename to {view}"
        )
