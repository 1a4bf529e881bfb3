"""The last run's extraction tables, so that only new and changed recordings are planned again."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from speechmart.features.plan import PROVENANCE, Plan
from speechmart.inventory.recording import ListedRecording
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.listed import read_listed
from speechmart.warehouse.memo import Memo

SAMPLED = 200  # recordings that are planned again all the same
INPUTS = """
with contents as (
    select recording_id, sum(hash(modality, path, settings, sha256)) as content
    from listed_files left join files using (path) group by all
)
select recording_id, hash(listed, content) as inputs
from listed_recordings as listed left join contents using (recording_id)
where excluded is null
order by listed.rowid
"""


class Planned:
    """A recording is *settled* if it is listed as it was, and all its results are still stored.

    `settings` is all that a plan is made from, apart from the recordings and the sets' resources.
    """

    def __init__(self, warehouse: Warehouse, settings: object, use_last: bool) -> None:
        self.warehouse, self.memo = warehouse, Memo(warehouse.layout.build / "kept" / "extraction")
        self.key, self.inputs = self.memo.key(settings), warehouse.query(INPUTS)
        self.kept = (self.memo.load(self.key) if use_last else None) or {}
        self.ids: list[str] = self.inputs.recording_id.tolist()
        self.settled = self._settled(self.kept.pop("inputs")) if self.kept else set()

    def _settled(self, before: pd.DataFrame) -> set[str]:
        readings, notes = self.kept["recording_readings"], self.warehouse.store.notes
        unchanged = self.inputs.merge(before).recording_id.tolist()
        settled = set(readings.recording_id.tolist()).intersection(unchanged)
        is_whole = readings.is_usable & readings.is_finished
        settled -= set(readings.recording_id[~is_whole].tolist())
        for rows in self.kept.values():
            stored = map(notes.get, rows.content_key.tolist())
            lost = [n for n, note in enumerate(stored) if note is None or "is_unusable" in note]
            settled -= set(rows.recording_id.iloc[lost].tolist())
        return settled

    def plan(self, make: Callable[[list[ListedRecording]], Plan]) -> Plan:
        """The plan for the recordings that are not settled.

        A set's resources can change unseen, so a sample of the settled is planned too. If any of
        its content keys has changed, none is settled.
        """
        sample = self.settled.intersection(self.ids[:: 1 + len(self.ids) // SAMPLED])
        for rows in self.kept.values():
            sample.update(islice(filter(self.settled.__contains__, rows.recording_id), 1))
        self.settled -= sample
        wanted = [name for name in self.ids if name not in self.settled] if self.settled else None
        plan = make(read_listed(self.warehouse.connection, wanted))
        jobs = [job for job in plan.jobs if job.recording.recording_id in sample]
        keys = {(job.recording.recording_id, key) for job in jobs for key in job.content_keys}
        before = [_of(rows, sample) for rows in self.kept.values()]
        if self.settled and keys != {
            pair
            for rows in before
            for pair in zip(rows.recording_id, rows.content_key, strict=True)
        }:
            self.settled = set()
            return self.plan(make)
        return plan

    def complete(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        """Adds the settled recordings' rows to those of the plan, and keeps them all."""
        whole = {}
        for name, rows in tables.items():
            parts = [_of(self.kept[name], self.settled), rows] if self.settled else [rows]
            whole[name] = _joined(parts)
            whole[name].attrs = rows.attrs
        self.memo.save(self.key, whole | {"inputs": self.inputs})
        self.memo.prune()
        return whole


def _of(rows: pd.DataFrame, recording_ids: set[str]) -> pd.DataFrame:
    return rows[np.fromiter(map(recording_ids.__contains__, rows.recording_id.tolist()), bool)]


def _joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The long texts of settings are stored once each, as categories."""
    kinds: dict[str, Any] = {
        column: pd.CategoricalDtype(
            sorted({text for part in parts for text in part[column].unique()})
        )
        for column in PROVENANCE.keys() & set(parts[0])
    }
    kinds |= dict.fromkeys(["recording_id", "content_key"], "str")
    return pd.concat(
        [part.astype(kinds) for part in parts if len(part)] or parts, ignore_index=True
    )
