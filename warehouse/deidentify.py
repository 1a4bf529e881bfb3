"""A copy of a release for people outside the study, made only of what shareable.yml allows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd

from speechmart.keys import canonical_id, natural_order
from speechmart.problems import InputError, first_few
from speechmart.settings.patterns import DATE_SHAPE
from speechmart.sql.registry import read_yaml
from speechmart.warehouse.connection import (
    Connection,
    column_comments,
    column_types,
    comment,
    connect,
    identifier,
    literal,
    table_names,
)
from speechmart.warehouse.release import writing_database
from speechmart.warehouse.study_files import names_any

ALLOWED = Path(__file__).with_name("shareable.yml")
OLDEST = 90  # stands for every age over 89
SMALL_GROUP = 5
NUMERIC = re.compile(r"DOUBLE|FLOAT|BOOLEAN|DECIMAL.*|U?[A-Z]*INT(EGER)?")
# In the name of a sheet's numeric column, the words that suggest who or when, or a voiceprint.
TELLING = re.compile(
    r"(?<![a-z])(age|dob|birth[a-z]*|born|[a-z]*date|years?|yr|timestamp|id|mrn|nhs|ssn|record|"
    r"zip[a-z]*|post(al)?[a-z]{0,4}|(tele)?phone|lat(itude)?|lon(gitude)?|serial|emb(ed[a-z]*)?|"
    r"[xid]_?vec[a-z]*|ecapa|wav2vec|wavlm|hubert)(?![a-z])"
)
LONG_NUMBER = 10_000  # whole numbers that are all above it are dates, codes or record numbers
CHANGED_MEANINGS = {
    "participant_id": "A random ID, the same in each de-identified export of the study.",
    "session_id": "The session's number within its participant.",
    "day": "Days since the participant's first session.",
    "age": f"Age in whole years. {OLDEST} stands for every age over {OLDEST - 1}.",
    "sex": "`F`, `M` or `other`.",
}


class Deidentifier:
    """`codes` are the random IDs. `keep` names further columns of participants, or scores."""

    def __init__(self, release: Connection, codes: Mapping[str, str], keep: Sequence[str]) -> None:
        self._release, self._keep = release, list(keep)
        self._ids = set(map(canonical_id, codes))
        self._allowed = {t: c.split() for t, c in read_yaml(ALLOWED, dict[str, str]).items()}
        own = column_types(release, "participants")
        self._columns = [c for c in keep if c in own and c not in self._allowed["participants"]]
        self._allowed["participants"] += self._columns
        self.withheld = self._telling_columns(own)
        self.renamed = {c: self._renamed("recordings", c) for c in ("task", "item")}
        for column in ["cohort", *(c for c in self._columns if own[c] == "VARCHAR")]:
            self.renamed[column] = self._renamed("participants", column)
        self._register_ids(codes)

    def _names_someone(self, text: str) -> bool:
        has_date = re.search(rf"{DATE_SHAPE}|\d{{5}}|@", text, re.IGNORECASE)
        return bool(has_date) or names_any(text, self._ids)

    def _telling_columns(self, of_participants: Collection[str]) -> list[tuple[str, str]]:
        """The sheets' numeric columns that must stay behind, each as a feature set and feature."""
        external = "select distinct feature_set from feature_catalog where modality = 'external'"
        sets = [name for (name,) in self._release.execute(external).fetchall()]
        found = self._release.execute(
            f"""
            select feature_set, feature, bool_and(value = round(value) and value > {LONG_NUMBER})
            from (
                select 'assessments' as feature_set, measure as feature, value from assessments
                union all select feature_set, feature, value from features where feature_set in ?
            ) group by all order by all
            """,
            [[*sets, ""]],
        ).fetchall()
        if unknown := set(self._keep) - {name for _, name, _ in found} - set(of_participants):
            raise InputError(f"`{min(unknown)}` is no column of participants, scores or features.")
        return [
            (table, name)
            for table, name, is_long in found
            if name not in self._keep
            and (is_long or TELLING.search(_words(f"{table} {name}")) or self._names_someone(name))
        ]

    def _renamed(self, table: str, column: str) -> dict[str, str]:
        """New names for the labels that hold an ID or a date, or that only one person has."""
        found = self._release.execute(f"""
            select {identifier(column)} as label, count(distinct participant_id) from {table}
            where label is not null group by all order by all
        """).fetchall()
        risky = [
            label
            for label, people in found
            if self._names_someone(label)
            or (people == 1 and not re.fullmatch(r"\d{1,2}|all", label))
        ]
        taken = {label for label, _ in found}
        fresh = (
            name for n in range(1, 2 * len(found) + 1) if (name := f"{column}-{n}") not in taken
        )
        return dict(zip(risky, fresh, strict=False))

    def _register_ids(self, codes: Mapping[str, str]) -> None:
        release = self._release
        sessions = release.execute("""
            select participant_id, session_id, occasion::varchar as new_session_id,
                day - min(day) over (partition by participant_id) as new_day
            from sessions
        """).df()
        rows = release.execute("""
            select recording_id, participant_id, session_id, task, item, take from recordings
        """).df()
        rows = rows.merge(sessions).sort_values("take", key=lambda takes: takes.map(natural_order))
        same_item = rows.groupby(["participant_id", "session_id", "task", "item"])
        rows["new_take"] = (same_item.cumcount() + 1).astype("str")
        labels = (
            rows[c].map(lambda text, c=c: self.renamed[c].get(text, text)) for c in ("task", "item")
        )
        parts = [
            rows["participant_id"].map(codes),
            rows["new_session_id"],
            *labels,
            rows["new_take"],
        ]
        rows["new_recording_id"] = ["/".join(names) for names in zip(*parts, strict=True)]
        people = pd.DataFrame(codes.items(), columns=["participant_id", "new_participant_id"])
        release.register("_people", people)
        release.register("_sessions", sessions)
        release.register("_recordings", rows[["recording_id", "new_recording_id", "new_take"]])

    def _relabel(self, cell: str, column: str) -> str:
        cases = [f"when {literal(a)} then {literal(b)}" for a, b in self.renamed[column].items()]
        return f"case {cell} {' '.join(cases)} else {cell} end" if cases else cell

    def _value(self, column: str, types: Mapping[str, str]) -> str:
        cell = f"t.{identifier(column)}"
        if column in ("participant_id", "session_id", "recording_id", "take", "day"):
            return f"new_{column}"
        if column in ("level", "reference") and "variable" in types:
            cases = (f"when {literal(c)} then {self._relabel(cell, c)}" for c in self.renamed)
            return f"case variable {' '.join(cases)} else {cell} end"
        if column in self.renamed:
            return self._relabel(cell, column)
        return {
            "age": f"case when {cell} >= {OLDEST} then {OLDEST} else floor({cell}) end",
            "sex": f"case when {cell} in ('F', 'M') then {cell} when {cell} != '' then 'other' end",
        }.get(column, cell)

    def _conditions(self, table: str, types: Mapping[str, str]) -> Iterator[str]:
        withheld = ", ".join(literal("/".join(pair)) for pair in [("", ""), *self.withheld])
        if "feature_set" in types:
            yield "feature_set != 'embedding'"
        if "feature" in types:
            yield f"feature_set || '/' || feature not in ({withheld})"
        # An endpoint only names the score that it follows best.
        for column in {"measure", "anchor"} & types.keys() if table != "endpoints" else ():
            yield f"'assessments/' || {column} not in ({withheld})"
        if "variable" in types:
            yield f"variable in ({', '.join(map(literal, ['cohort', *self._columns]))})"
        if table == "assessments":
            yield "value is not null"  # the rest are text

    def _select(self, table: str) -> tuple[str, list[str]]:
        types, allowed = column_types(self._release, table), self._allowed[table]
        columns = [
            column
            for column, kind in types.items()
            if column in allowed or ("NUMBERS" in allowed and NUMERIC.fullmatch(kind))
        ]
        joins = {
            "participant_id": "join _people using (participant_id)",
            "session_id": "join _sessions using (participant_id, session_id)",
            "recording_id": "join _recordings using (recording_id)",
        }
        values = (f"{self._value(column, types)} as {identifier(column)}" for column in columns)
        # Sorted afresh, since the old order would give away the order of the old IDs.
        return (
            f"from (select {', '.join(values)} from {table} t "
            f"{' '.join(join for column, join in joins.items() if column in types)} "
            f"where {' and '.join(['true', *self._conditions(table, types)])}) order by all",
            columns,
        )

    def write(self, path: Path, only: Collection[str] | None = None) -> None:
        """Writes a new database. No byte of it comes from the release's own file."""
        described = """
            select table_name, comment from duckdb_tables()
            union all select view_name, comment from duckdb_views() where not internal
        """
        about = dict(self._release.execute(described).fetchall())
        tables = self._allowed.keys() & table_names(self._release) & set(only or self._allowed)
        with connect(":memory:") as target, writing_database(target, path):
            for table in sorted(tables):
                select, columns = self._select(table)
                meanings = column_comments(self._release, table) | CHANGED_MEANINGS
                target.register("_rows", self._release.sql(select).to_arrow_reader())
                target.execute(f"create table {table} as from _rows")
                comment(target, table, False, about[table], {c: meanings[c] for c in columns})

    def cautions(self) -> Iterator[str]:
        """What was left out or renamed, and the groups so small that they point to someone."""
        if self.withheld:
            names = first_few([name for _, name in self.withheld], 10)
            why = "as they may be dates, ages, IDs or voiceprints"
            yield f"Left out, {why} (`--keep NAME` keeps one): {names}."
        for renamed in self.renamed.values():
            if renamed:
                pairs = first_few([f"{old} as {new}" for old, new in renamed.items()])
                yield f"Renamed, as they hold an ID or a date, or are one person's alone: {pairs}."
        traits = "".join(f", {literal(c + ' ')} || {identifier(c)}" for c in self._columns)
        small = self._release.execute(f"""
            select concat_ws(', ', cohort, sex, case
                when age >= {OLDEST} then 'over {OLDEST - 1}'
                else 'in their ' || (floor(age / 10) * 10)::int || 's'
            end{traits}) as who, count(*) as n
            from ({self._select("participants")[0]})
            group by all having n < {SMALL_GROUP} order by n, who
        """).fetchall()
        if small:
            yield (
                f"Small groups: {sum(n for _, n in small):,} of {len(self._ids):,} participants "
                f"are in a group of under {SMALL_GROUP} by cohort, sex and decade of age, where "
                "someone who knows them could single them out:"
            )
            yield from (f"  {who}: {n}" for who, n in small)


def _words(name: str) -> str:
    """In lower case, with a gap where a capital began a word."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
