"""A release in shapes that travel: wide, or with no Parquet beside it."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from speechmart.problems import InputError
from speechmart.warehouse.connection import Connection, comment, comments_of, connect, literal

Level = Literal["recording", "session"]
_SESSION = ["participant_id", "session_id", "cohort", "task"]
_TAKE = [*_SESSION, "item", "take"]
_LONG = {"recording": "features", "session": "session_features"}


def _chosen(release: Connection, feature_sets: Sequence[str] | None) -> list[str]:
    listed = release.execute("select distinct feature_set from feature_catalog order by 1")
    known = [name for (name,) in listed.fetchall()]
    if unknown := set(feature_sets or ()) - set(known):
        raise InputError(f"The study has no feature set `{min(unknown)}`, only {', '.join(known)}.")
    return [name for name in known if not feature_sets or name in feature_sets]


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
        f"select distinct recording_id, {', '.join(_TAKE)} from stg_identities where recording_id "
        "in (select recording_id from recording_features where feature_set in ?) order by all",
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


def self_contained(release_file: Path, path: Path) -> None:
    """A copy of the release with the Parquet's rows inside it."""
    shutil.copyfile(release_file, path)
    in_use = "(from recording_features union all by name from recording_readings)"
    with connect(path) as copy:
        for (view,) in copy.execute("select distinct view_name from parquet_files").fetchall():
            about, columns = comments_of(copy, view)
            copy.execute(
                f"create table _rows as from {view} semi join {in_use} using (content_key);"
                f"drop view {view}; alter table _rows rename to {view}"
            )
            comment(copy, view, False, about, columns)
        copy.execute("drop table parquet_files; update release set root = null")
