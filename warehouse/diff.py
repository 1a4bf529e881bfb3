"""What differs between a frozen release and the latest one."""

import difflib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from speechmart.sql.registry import load_tables
from speechmart.warehouse.connection import Connection, connect, identifier, literal
from speechmart.warehouse.frozen import study_files

TOLERANCE = 1e-9  # the same sums in another order differ by less
# Of each finding, what a reader would quote. The other tables are compared by their rows.
FINDINGS = {
    "endpoints": ["finding", "rank", "months_to_detect", "n_per_arm"],
    "repeatability": ["grade", "icc"],
    "progression": ["slope_per_month"],
    "models": ["beats_baselines", "metric", "value"],
}
ABOUT_STORAGE = {"release", "study_files", "software", "source_files", "parquet_files"}
STUDY = ("participants", "sessions", "assessments")


class Change(NamedTuple):
    section: str
    what: str  # a recording, setting, library or table's row
    change: str  # added, removed or changed; of a finding, the column
    before: object = None
    after: object = None


def differences(old_file: Path, new_file: Path) -> list[Change]:
    with connect(":memory:") as both:
        both.execute(f"attach {literal(old_file)} as old (read_only)")
        both.execute(f"attach {literal(new_file)} as new (read_only)")
        tables = _columns(both, "old"), _columns(both, "new")
        texts, versions = [], []
        for side in ("old", "new"):
            both.execute(f'use "{side}"')
            texts.append(study_files(both))
            versions.append(_versions(both))
        return [
            *_recordings(both),
            *_sheets(both, tables),
            *_settings(*texts),
            *_compare("Versions", *versions),
            *_tables(both, *tables),
        ]


def _columns(both: Connection, side: str) -> dict[str, dict[str, str]]:
    """The type of each column of each stored table. Views follow from those."""
    found = """
        select table_name, map(list(column_name), list(data_type))
        from duckdb_columns() semi join duckdb_tables() using (database_name, table_oid)
        where database_name = ? group by all
    """
    return dict(both.execute(found, [side]).fetchall())


def _compare(
    section: str, old: Mapping[str, object], new: Mapping[str, object]
) -> Iterator[Change]:
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            how = "added" if name not in old else "removed" if name not in new else "changed"
            yield Change(section, name, how, old.get(name), new.get(name))


def _recordings(both: Connection) -> Iterator[Change]:
    described = """
        select recording_id, any_value(r.path) as path, any_value(status) as status,
            any_value(excluded_reason) as reason, list(distinct sha256 order by sha256) as content,
            map(list(coalesce(feature_set, '')), list(content_key)) as keys
        from "{0}".recordings r left join "{0}".recording_features using (recording_id) group by all
    """
    rows = both.execute(f"""
        select recording_id, a, b from ({described.format("old")}) a
        full join ({described.format("new")}) b using (recording_id) order by recording_id
    """)
    for name, old, new in rows.fetchall():
        if not (old and old["status"]):
            yield Change("Recordings", name, "added", None, new["path"])
        elif not (new and new["status"]):
            yield Change("Recordings", name, "removed", old["path"])
        elif old["status"] != new["status"]:
            how = "taken in" if new["status"] == "ok" else "left out"
            yield Change("Recordings", name, how, old["reason"], new["reason"])
        elif old["content"] != new["content"]:
            yield Change("Recordings", name, "other content", old["path"], new["path"])
        elif sets := [s for s, key in old["keys"].items() if new["keys"].get(s, key) != key]:
            yield Change("Recordings", name, "measured again", None, ", ".join(sorted(sets)))
        elif old["path"] != new["path"]:
            yield Change("Recordings", name, "renamed", old["path"], new["path"])


def _sheets(both: Connection, tables: Sequence[Mapping[str, object]]) -> Iterator[Change]:
    if all("source_files" in side for side in tables):
        sheets = 'select path, left(sha256, 12) from "{}".source_files where not is_recording'
        old, new = (dict(both.execute(sheets.format(s)).fetchall()) for s in ("old", "new"))
        yield from _compare("Sheets", old, new)


def _settings(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Change]:
    for path in sorted(old.keys() | new.keys()) if old and new else ():
        before, after = (_lines(path, side.get(path, "")) for side in (old, new))
        for how, a, b, c, d in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
            if how == "replace" and b - a == d - c:
                for pair in zip(before[a:b], after[c:d], strict=True):
                    yield Change("Settings", path, "changed", *pair)
            elif how != "equal":
                yield from (Change("Settings", path, "removed", line) for line in before[a:b])
                yield from (Change("Settings", path, "added", None, line) for line in after[c:d])


def _lines(path: str, text: str) -> list[str]:
    """The lines that say something. In study.toml each has its section's name before it."""
    found, section = [], ""
    for line in map(str.strip, text.splitlines()):
        if path.endswith(".toml") and line.startswith("["):
            section = line.partition("#")[0].strip() + " "
        elif line and not line.startswith(("#", "--")):
            found.append(section + line)
    return found


def _versions(release: Connection) -> dict[str, object]:
    found = {
        "speechmart": release.execute("select speechmart_version from release").fetchall()[0][0]
    }
    for (text,) in release.execute("select distinct software from recording_features").fetchall():
        found |= json.loads(text or "{}")
    if study_files(release):
        found |= dict(release.execute("select name, version from software").fetchall())
    return found


def _tables(
    both: Connection, old: Mapping[str, dict[str, str]], new: Mapping[str, dict[str, str]]
) -> Iterator[Change]:
    registry = load_tables()
    views = {name for (name,) in both.execute("select view_name from duckdb_views()").fetchall()}
    for table in sorted((old.keys() | new.keys()) - ABOUT_STORAGE - views):
        if table not in old or table not in new:
            yield Change("Tables", table, "added" if table in new else "removed")
            continue
        common = {c: kind for c, kind in old[table].items() if new[table].get(c) == kind}
        key = registry[table].about.tests.key if table in registry else []
        if not set(key) <= common.keys():
            key = []
        if counts := _count_rows(both, table, key, common):
            yield Change("Tables", table, counts)
            shown = [c for c in common if c not in key] if table in STUDY else FINDINGS.get(table)
            if key and shown:
                yield from _rows(both, table, key, {c: common[c] for c in shown if c in common})


def _differs(column: str, kind: str) -> str:
    a, b = f"a.{identifier(column)}", f"b.{identifier(column)}"
    if kind != "DOUBLE":
        return f"({a} is distinct from {b})"
    is_far = f"abs({a} - {b}) > {TOLERANCE} * greatest(abs({a}), abs({b}))"
    return f"coalesce({is_far}, {a} is distinct from {b})"


def _joined(table: str, key: Sequence[str]) -> str:
    a, b = (f'(select *, true as _is from "{s}".{identifier(table)})' for s in ("old", "new"))
    return f"{a} a full join {b} b using ({', '.join(map(identifier, key))})"


def _count_rows(both: Connection, table: str, key: Sequence[str], types: Mapping[str, str]) -> str:
    if key:
        differs = " or ".join(_differs(column, kind) for column, kind in types.items())
        query = f"""
            select count_if(a._is is null), count_if(b._is is null),
                count_if(a._is and b._is and ({differs})) from {_joined(table, key)}
        """
    else:
        cells = [
            f"printf('%.8e', {identifier(c)})" if kind == "DOUBLE" else identifier(c)
            for c, kind in types.items()
        ]
        rows = f'select {", ".join(cells) or 1} from "{{}}".{identifier(table)}'
        a, b = (rows.replace('"{}".', f'"{side}".') for side in ("old", "new"))
        query = f"select (select count(*) from ({b} except all {a})), "
        query += f"(select count(*) from ({a} except all {b})), 0"
    counts = zip(both.execute(query).fetchall()[0], ("added", "removed", "changed"), strict=True)
    return ", ".join(f"{count:,} {how}" for count, how in counts if count)


def _rows(
    both: Connection, table: str, key: Sequence[str], types: Mapping[str, str]
) -> Iterator[Change]:
    """Each changed cell: the best-ranked rows first, or else the largest changes."""
    label = f"concat_ws(' / ', {', '.join(map(identifier, key))})"
    for column, kind in types.items():
        a, b = f"a.{identifier(column)}", f"b.{identifier(column)}"
        order = f"abs({a} - {b}) desc" if kind == "DOUBLE" else "1"
        order = "least(a.rank, b.rank)" if "rank" in types else order
        changed = f"""
            select {label}, {a}, {b} from {_joined(table, key)}
            where a._is and b._is and {_differs(column, kind)} order by {order}, 1
        """
        for what, before, after in both.execute(changed).fetchall():
            yield Change(table, what, column, before, after)
    if table in ("participants", "models"):
        alone = (
            f"select {label}, a._is from {_joined(table, key)} where a._is is null or b._is is null"
        )
        for what, was_there in both.execute(f"{alone} order by 1").fetchall():
            yield Change(table, what, "removed" if was_there else "added")
