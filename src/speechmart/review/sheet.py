"""Adding a decision to review.csv."""

import csv
from pathlib import Path

from filelock import FileLock

from speechmart.cells import as_cell
from speechmart.inventory.decisions import COLUMNS, FILE, Decision, cells_of, read_review_sheet
from speechmart.inventory.recording import ListedRecording
from speechmart.warehouse.layout import Layout, replacing


def append_decision(layout: Layout, recording: ListedRecording, decision: Decision) -> None:
    """The sheet is replaced whole, so that a kill leaves the old one or the new one.

    That also suits a sheet that a spreadsheet has saved with another separator or encoding.
    """
    keys = (recording.participant_id, recording.session_id, recording.task)
    row = (*keys, recording.item, recording.take, *vars(decision).values())
    with FileLock(layout.build / "review.lock"):
        columns = _columns(layout.study)
        for name, value in zip(COLUMNS, row, strict=True):
            columns[name].append(value)
        for own in columns.keys() - set(COLUMNS):
            columns[own].append(None)
        path = (layout.study / FILE).resolve()
        with (
            replacing(path) as partial,
            partial.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            rows = [columns.keys(), *zip(*columns.values(), strict=True)]
            csv.writer(file).writerows(map(_as_text, row) for row in rows)


def _columns(folder: Path) -> dict[str, list[object]]:
    """The sheet as it is, with any columns that a person has added."""
    if (sheet := read_review_sheet(folder)) is None:
        return {name: [] for name in COLUMNS}
    known = {sheet.find(name) for name in COLUMNS}
    names = [*COLUMNS, *(name for name in sheet.columns if name not in known)]
    return {name: cells_of(sheet, name) for name in names}


def _as_text(value: object) -> object:
    return f"{value:.10g}" if isinstance(value, float) else as_cell(value)
