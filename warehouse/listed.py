"""The inventory's recordings as rows of `listed_recordings` and `listed_files`, and back."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields
from functools import cache
from operator import attrgetter

import pandas as pd

from speechmart.inventory.recording import ListedRecording, Modality, SourceFile
from speechmart.warehouse.connection import Connection

PLAIN = [field.name for field in fields(ListedRecording) if field.name not in ("files", "span")]


def listed_tables(recordings: Sequence[ListedRecording]) -> dict[str, pd.DataFrame]:
    plain = attrgetter(*PLAIN)
    rows = [(r.recording_id, *(r.span or (None, None)), *plain(r)) for r in recordings]
    options = {id(file.options): file.options for r in recordings for file in r.files.values()}
    settings = {place: json.dumps(each) for place, each in options.items()}  # most are shared
    files = [
        (row[0], modality, file.path, settings[id(file.options)])
        for row, r in zip(rows, recordings, strict=True)
        for modality, file in r.files.items()
    ]
    return {
        "listed_recordings": pd.DataFrame(
            rows, columns=["recording_id", "start_s", "end_s", *PLAIN]
        ),
        "listed_files": pd.DataFrame(
            files, columns=["recording_id", "modality", "path", "settings"]
        ),
    }


def read_listed(connection: Connection, ids: Sequence[str] | None) -> list[ListedRecording]:
    """These recordings or, with None, all that are not excluded."""
    files: dict[str, dict[Modality, SourceFile]] = defaultdict(dict)
    parsed = cache(json.loads)  # most files share their options
    where, given = ("true", []) if ids is None else ("recording_id in (select unnest(?))", [ids])
    rows = connection.execute(f"from listed_files where {where} order by rowid", given).fetchall()
    for name, modality, path, settings in rows:
        files[name][modality] = SourceFile(path, parsed(settings))
    listed = f"""
        select recording_id, start_s, end_s, {", ".join(PLAIN)} from listed_recordings
        where excluded is null and {where} order by rowid
    """
    return [
        ListedRecording(
            files=files[name],
            span=None if start is None else (start, math.inf if end is None else end),
            **dict(zip(PLAIN, plain, strict=True)),
        )
        for name, start, end, *plain in connection.execute(listed, given).fetchall()
    ]
