"""Erasing a participant, in steps that the next command finishes if they are cut short."""

import json
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from speechmart.keys import canonical_id
from speechmart.text import decode_text
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.connection import connect
from speechmart.warehouse.layout import Layout, write_text
from speechmart.warehouse.redaction import erase_from_frozen, frozen_holding
from speechmart.warehouse.sharing_key import drop_from_key
from speechmart.warehouse.study_files import DECISIONS, without_people


def _listed(layout: Layout) -> list[str]:
    text = decode_text(layout.forgotten.read_bytes()) if layout.forgotten.exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip()]


def forgotten_ids(layout: Layout) -> set[str]:
    return set(map(canonical_id, _listed(layout)))


def _owners(layout: Layout) -> list[tuple[str, str]]:
    """Each content key's participant: by the release, or as the last erasure left them."""
    if not layout.published.exists():
        return json.loads(layout.owners.read_text()) if layout.owners.exists() else []
    with connect(layout.published.resolve(), read_only=True) as release:
        return release.execute("""
            select participant_id, content_key from recordings
            join (
                select recording_id, content_key from recording_features
                union all select recording_id, content_key from recording_readings
            ) using (recording_id)
        """).fetchall()


def erase(layout: Layout, names: Sequence[str], from_frozen: bool = False) -> None:
    """Leaves nothing but the other participants' current batches; a run rebuilds the rest.

    `names` are all the IDs of one person. The caller holds the lock.
    """
    write_text(layout.erasing, json.dumps({"names": names, "from_frozen": from_frozen}))
    _carry_out(layout)


def finish_erasure(layout: Layout, wait: bool = False) -> None:
    """Every command calls this first, in case a `forget` was killed."""
    if not layout.erasing.exists():
        return
    with layout.lock(wait):
        if not layout.erasing.exists():
            return
        _carry_out(layout)
    print(
        "A `speechmart forget` was interrupted, and has now been carried out. Repeat it to see "
        "which source files and frozen releases still hold the person.",
        file=sys.stderr,
    )


def erase_newly_listed(layout: Layout) -> None:
    """Erases the people whom somebody has typed into forgotten.txt."""
    forgotten = forgotten_ids(layout)
    if forgotten and layout.published.exists():
        with connect(layout.published.resolve(), read_only=True) as release:
            people = release.execute("select participant_id from participants").fetchall()
        if any(canonical_id(name) in forgotten for (name,) in people):
            with layout.ui_lock():
                erase(layout, [])


def _carry_out(layout: Layout) -> None:
    """Each step can be repeated, and the note of what to do goes last."""
    asked = json.loads(layout.erasing.read_text())
    forgotten = forgotten_ids(layout)
    if new := {canonical_id(n): n for n in asked["names"] if canonical_id(n) not in forgotten}:
        write_text(layout.forgotten, "".join(f"{n}\n" for n in [*_listed(layout), *new.values()]))
        forgotten |= new.keys()
    kept = [pair for pair in _owners(layout) if canonical_id(pair[0]) not in forgotten]
    write_text(layout.owners, json.dumps(kept))
    for path in [*layout.derived, *layout.root.glob(".*.partial"), *layout.frozen.glob(".*")]:
        _remove(path)
    store = BatchStore(layout.batches)
    store.drop(store.notes.keys() - {key for _, key in kept})
    store.delete_retired(after_s=0)
    drop_from_key(layout, forgotten)
    _drop_decisions(layout, forgotten)
    if asked["from_frozen"]:
        person = set(map(canonical_id, asked["names"]))
        for name in frozen_holding(layout, person):
            erase_from_frozen(layout.frozen / name, person)
    layout.releases.mkdir(exist_ok=True)
    layout.build.mkdir(exist_ok=True)
    layout.erasing.unlink()


def _drop_decisions(layout: Layout, forgotten: set[str]) -> None:
    """review.csv is the one sheet that speechmart writes, so it is ours to erase from."""
    if (path := (layout.study / DECISIONS).resolve()).exists():
        text = decode_text(path.read_bytes())
        if (kept := without_people(DECISIONS, text, forgotten)) != text:
            write_text(path, f"\ufeff{kept}")  # the mark tells a spreadsheet that it is UTF-8


def _remove(path: Path) -> None:
    if path.is_dir() and path.is_symlink():
        for inside in path.iterdir():  # a folder that was put on another disk
            _remove(inside)
    elif path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def foreign_files(layout: Layout) -> list[Path]:
    """What others have put in the warehouse's folder, such as an export. It is never deleted."""
    ours = {*layout.derived, *layout.lasting, *layout.root.glob("*.lock")}
    return sorted(path for path in layout.root.iterdir() if path not in ours)
