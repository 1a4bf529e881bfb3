"""Erasing a participant."""

import json
import shutil

from speechmart.keys import canonical_id
from speechmart.text import decode_text
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.layout import Layout, write_text
from speechmart.warehouse.release import open_release


def _listed(layout: Layout) -> list[str]:
    text = decode_text(layout.forgotten.read_bytes()) if layout.forgotten.exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip()]


def forgotten_ids(layout: Layout) -> set[str]:
    return set(map(canonical_id, _listed(layout)))


def _owners(layout: Layout) -> list[tuple[str, str]]:
    """Each content key's participant: by the release, or as the last erasure left them."""
    if not layout.published.exists():
        return json.loads(layout.owners.read_text()) if layout.owners.exists() else []
    with open_release(layout) as release:
        return release.execute("""
            select participant_id, content_key from recordings
            join (
                select recording_id, content_key from recording_features
                union all select recording_id, content_key from recording_readings
            ) using (recording_id)
        """).fetchall()


def erase(layout: Layout, participant: str) -> None:
    """Leaves nothing but the other participants' current batches; a run rebuilds the rest.

    If it is interrupted, it can be repeated.
    """
    if canonical_id(participant) not in forgotten_ids(layout):
        write_text(layout.forgotten, "".join(f"{n}\n" for n in [*_listed(layout), participant]))
    forgotten = forgotten_ids(layout)
    kept = [pair for pair in _owners(layout) if canonical_id(pair[0]) not in forgotten]
    write_text(layout.owners, json.dumps(kept))
    for folder in (layout.build, layout.dagster, layout.models):
        if folder.exists():
            shutil.rmtree(folder)
    store = BatchStore(layout.batches)
    store.drop(store.notes.keys() - {key for _, key in kept})
    store.delete_retired(after_s=0)
    for path in [layout.report, *layout.root.glob(".*.partial"), layout.published]:
        path.unlink(missing_ok=True)
    shutil.rmtree(layout.releases)
