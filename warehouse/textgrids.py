"""A release's aligned words and phones as TextGrids, one for each audio file."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from speechmart.problems import InputError
from speechmart.warehouse.connection import Connection

Interval = tuple[float, float, str]

TIERS = ("recordings", "words", "phones")
INTERVALS = """
with intervals as (
    select recording_id, 'words' as tier, start_s, end_s, label from aligned_words
    union all
    select recording_id, 'phones', start_s, end_s, label from aligned_phones
    union all
    select recording_id, 'recordings', coalesce(start_s, 0), coalesce(end_s, audio_file_s),
        recording_id
    from recordings
    where start_s is not null or recording_id in (select recording_id from aligned_words)
)
select path, audio_file_s, tier, intervals.start_s, intervals.end_s, label
from intervals inner join recordings using (recording_id)
where status = 'ok' and audio_file_s is not null
order by all
"""


def write_textgrids(connection: Connection, folder: Path) -> int:
    """Fills a new folder, laid out like the audio files. Returns how many were written."""
    from praatio import textgrid

    tables = connection.execute("select table_name from information_schema.tables").fetchall()
    files: dict[tuple[str, float], dict[str, list[Interval]]] = defaultdict(
        lambda: defaultdict(list)
    )
    rows = connection.execute(INTERVALS).fetchall() if ("aligned_words",) in tables else []
    for path, length_s, tier, start_s, end_s, label in rows:
        files[path, length_s][tier].append((start_s, min(end_s, length_s), label))
    if not files:
        raise InputError("Nothing is aligned. Give a task its `text` in [tasks], and run again.")
    for (path, length_s), tiers in files.items():
        grid = textgrid.Textgrid()
        for name in TIERS:
            grid.addTier(textgrid.IntervalTier(name, _in_turn(tiers[name]), 0, length_s))
        # Audio may lie outside the study, and its TextGrid must still lie inside the folder.
        parts = [part for part in PurePosixPath(path.replace(":", "")).parts if part.strip("./")]
        file = folder.joinpath(*parts).with_suffix(".TextGrid")
        file.parent.mkdir(parents=True, exist_ok=True)
        while file.exists():  # for audio files that differ only in their format
            file = file.with_stem(f"{file.stem}_")
        grid.save(str(file), format="long_textgrid", includeBlankSpaces=True)
    return len(files)


def _in_turn(intervals: Iterable[Interval]) -> list[Interval]:
    """A tier allows no overlap, which times that a person gave may have."""
    kept: list[Interval] = []
    for start_s, end_s, label in intervals:
        start_s = max(start_s, kept[-1][1]) if kept else start_s
        if start_s < end_s:
            kept.append((start_s, end_s, label))
    return kept
