"""A release in shapes that travel: wide, with a data dictionary, or long."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from speechmart.problems import InputError
from speechmart.warehouse.connection import Connection, column_comments, literal

Level = Literal["recording", "session"]
DICTIONARY = ["column", "description", "unit", "feature_set", "category", "reference"]
_SESSION = ["participant_id", "session_id", "cohort", "task"]
_TAKE = [*_SESSION, "item", "take"]
_LONG = {"recording": "features", "session": "session_features"}


def _chosen(release: Connection, feature_sets: Sequence[str] | None) -> list[str]:
    listed = release.execute("select distinct feature_set from feature_catalog order by 1")
    known = [name for (name,) in listed.fetchall()]
    if unknown := set(feature_sets or ()) - set(known):
        raise InputError(f"The study has no feature set `{min(unknown)}`, only {', '.join(known)}.")
    return [name for name in known if not feature_sets or name in feature_sets]


def tables_needed(level: Level) -> list[str]:
    """What the functions here read, if they take their values from the long table of this level."""
    about = ["participants", "sessions", "recordings", "assessments"]
    return [*about, "feature_catalog", "recording_features", _LONG[level]]


def long_parquet(
    release: Connection, level: Level, feature_sets: Sequence[str] | None, path: Path
) -> None:
    release.execute(
        f"copy (from {_LONG[level]} where feature_set in ?) to {literal(path)} "
        "(format parquet, compression zstd)",
        [_chosen(release, feature_sets)],
    )


def wide(release: Connection, level: Level, feature_sets: Sequence[str] | None) -> pd.DataFrame:
    """A row for each recording, or session and task, with columns named `set.feature`."""
    sets = _chosen(release, feature_sets)
    recordings = release.execute(
        f"select recording_id, {', '.join(_TAKE)} from recordings "
        "join (select participant_id, cohort from participants) using (participant_id) "
        "where recording_id in (select recording_id from recording_features where feature_set in ?)"
        " order by all",
        [sets],
    ).df()
    parts = (_of_set(release, name, recordings) for name in sets)
    if level == "recording":
        return pd.concat([recordings, *parts], axis=1)
    from speechmart.session_means import SessionMeans

    # Several times quicker than pivoting `session_features`, which groups every value by text.
    sessions = SessionMeans(recordings, _SESSION)
    means = (pd.DataFrame(sessions.of(p), columns=p.columns) for p in parts)
    return pd.concat([sessions.rows[_SESSION].reset_index(drop=True), *means], axis=1)


def _of_set(release: Connection, name: str, recordings: pd.DataFrame) -> pd.DataFrame:
    listed = "select feature from feature_catalog where feature_set = ? order by all"
    catalog = release.execute(listed, [name]).df()
    values = np.full((len(recordings), len(catalog)), np.nan)
    with release.cursor() as cursor:
        cursor.register("_rows", recordings.assign(_row=np.arange(len(recordings), dtype=np.int32)))
        cursor.register("_columns", catalog.assign(_column=np.arange(len(catalog), dtype=np.int32)))
        cells = cursor.sql(
            "select _row, _column, value from features join _rows using (recording_id) "
            f"join _columns using (feature) where feature_set = {literal(name)}"
        )
        for chunk in cells.to_arrow_reader():
            rows, columns, found = (part.to_numpy(zero_copy_only=False) for part in chunk)
            values[rows, columns] = found
    return pd.DataFrame(values, columns=f"{name}." + catalog.feature.to_numpy(), copy=False)


def with_context(
    release: Connection, values: pd.DataFrame, participants: bool, scores: bool
) -> pd.DataFrame:
    """A wide table with its sessions' times and its participants' columns or scores."""
    if not (participants or scores):
        return values
    keys, session = values[[c for c in values if c in ("recording_id", *_TAKE)]], _SESSION[:2]
    added = keys.merge(release.execute("from sessions").df(), "left", session)
    if "session_date" in added:
        added["session_date"] = added["session_date"].dt.date
    if participants:
        people = release.execute("select * exclude (cohort) from participants").df()
        added = added.merge(people, "left", "participant_id", suffixes=("", "_of_participant"))
    for measure, rows in (
        release.execute("from assessments").df().groupby("measure") if scores else ()
    ):
        cells = rows["value"]
        if "label" in rows and rows["value"].isna().any() and rows["label"].notna().any():
            cells = rows["label"].fillna(cells.map("{:g}".format, na_action="ignore")).astype("str")
        added = added.merge(
            rows[session].assign(**{f"assessments.{measure}": cells}), "left", session
        )
    return pd.concat([added, values.drop(columns=keys.columns)], axis=1)


def dictionary(release: Connection, columns: Sequence[str]) -> pd.DataFrame:
    """What each column of a wide table means."""
    catalog = release.execute(f"""
        select feature_set || '.' || feature as "column", {", ".join(DICTIONARY[1:])}
        from feature_catalog
    """).df()
    known: dict[str, str] = {}
    for table in ("participants", "sessions", "recordings"):
        known = column_comments(release, table) | known
    found = pd.DataFrame({"column": columns}).merge(catalog, "left", "column")
    others = [
        f"The session's score `{name.partition('.')[2]}`, as the study's sheets give it."
        if name.startswith("assessments.")
        else known.get(name.removesuffix("_of_participant"))
        for name in columns
    ]
    return found.assign(description=found["description"].fillna(pd.Series(others)))
