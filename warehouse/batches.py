"""Immutable Parquet batches of extraction results, found by content key.

A batch describes itself in its footer, and `live.json` lists those in use. So extraction
survives the loss of the build database, and a half-written batch is never read.
"""

import json
import math
import sys
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from speechmart.digest import digest
from speechmart.features.results import Note, Result
from speechmart.warehouse.layout import write_text
from speechmart.warehouse.parquet import keyed_rows, value_rows, write_parquet

Matrix = tuple[list[str], NDArray[np.float64]]
Values = NDArray[np.floating[Any]]
VALUES = "feature_values"
BATCH_RECORDINGS = 250
NARROW_FEATURES, NARROW_RECORDINGS = 400, 4000  # or narrow sets would be half of a query's files
LARGE_SET, LARGE_RECORDINGS = 20_000, 1000  # each file adds to the time to look up a feature
SMALL_BATCHES_TO_MERGE = 4
KEEP_UNUSED_S = 30 * 24 * 3600  # so that a recording that comes back is not extracted again
KEEP_RETIRED_S = 7 * 24 * 3600  # for readers that still hold an old release open


@dataclass(frozen=True)
class Batch:
    name: str
    kind: str  # a feature set, or the modality whose readings it holds
    layout: str | None  # names the list of features, which all its keys share; None for readings
    notes: dict[str, Note]  # by content key, in row order
    files: dict[str, str]  # by the view that reads each: its own, and those of its tables of rows


class BatchStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest = folder / "live.json"
        state = json.loads(self._manifest.read_text()) if self._manifest.exists() else {}
        self._retired: dict[str, float] = state.get("retired", {})
        self._unused: dict[str, float] = state.get("unused", {})  # since when, by batch
        self._adding = threading.Lock()
        self._names: dict[str | None, list[str]] = {}
        self.batches: list[Batch] = []
        self.notes: dict[str, Note] = {}
        for name in state.get("live", []):
            # A batch that is gone or cut short, as by a broken copy, is simply extracted again.
            with suppress(FileNotFoundError, pa.ArrowInvalid):
                self._adopt([self._describe(name)])

    def _describe(self, name: str) -> Batch:
        footer = json.loads(pq.read_metadata(self.folder / name).metadata[b"speechmart"])
        kind, layout = footer["kind"], footer["layout"]
        # In format 1 a batch was always one file.
        own = {VALUES: name} if layout else {"movement_samples": name} if kind == "movement" else {}
        files = footer.get("files", own)
        for file in set(files.values()) - {name}:
            pq.read_metadata(self.folder / file)  # raises if it is not whole
        return Batch(name, kind, layout, footer["notes"], files)

    def _adopt(self, added: Iterable[Batch], removed: Collection[Batch] = ()) -> None:
        for batch in removed:
            self.batches.remove(batch)
            for key in batch.notes:
                del self.notes[key]
        for batch in added:
            self.batches.append(batch)
            self.notes.update(batch.notes)

    def _save(self) -> None:
        live = [batch.name for batch in self.batches]
        unused = {name: self._unused[name] for name in live if name in self._unused}
        state = {"live": live, "retired": self._retired, "unused": unused}
        write_text(self._manifest, json.dumps(state))

    def add(self, kind: str, features: Sequence[str] | None, results: Mapping[str, Result]) -> None:
        """Stores a feature set's values or, with no `features`, a modality's readings."""
        fresh = [(key, result) for key, result in results.items() if key not in self.notes]
        written = self._write_all(kind, features, fresh)
        with self._adding:  # several threads may add at once
            self._adopt(written)
            self._save()

    def _capacity(self, kind: str, features: Sequence[str] | None) -> int:
        if features is not None and len(features) <= NARROW_FEATURES:
            return NARROW_RECORDINGS
        stored = sum(len(batch.notes) for batch in self.batches if batch.kind == kind)
        return LARGE_RECORDINGS if stored > LARGE_SET and features else BATCH_RECORDINGS

    def _write_all(
        self, kind: str, features: Sequence[str] | None, results: list[tuple[str, Result]]
    ) -> list[Batch]:
        layout = None if features is None else digest(sorted(features))
        written, capacity = [], self._capacity(kind, features)
        for start in range(0, len(results), capacity):
            part = dict(sorted(results[start : start + capacity]))
            notes = {key: result.note for key, result in part.items()}
            stem = uuid.uuid4().hex
            name, groups = f"{stem}.parquet", [pa.table({"content_key": list(part)})]
            files = {}
            if features is not None:
                files[VALUES], groups = name, list(value_rows(kind, features, part))
            for view, rows in keyed_rows(part).items():
                files[view] = f"{stem}.{view}.parquet"
                write_parquet(self.folder / files[view], [rows], len(part), "")
            footer = json.dumps({"kind": kind, "layout": layout, "notes": notes, "files": files})
            write_parquet(self.folder / name, groups, len(part), footer)
            written.append(Batch(name, kind, layout, notes, files))
        return written

    def files(self) -> set[str]:
        return {file for batch in self.batches for file in (batch.name, *batch.files.values())}

    def holding(self, keys: Set[str]) -> list[Batch]:
        return [batch for batch in self.batches if not keys.isdisjoint(batch.notes)]

    def features(self, batch: Batch) -> list[str]:
        if batch.layout not in self._names:
            path = self.folder / batch.name
            column = pq.read_table(path, columns=["feature"], read_dictionary=["feature"])[0]
            chunks = (chunk.dictionary.to_pylist() for chunk in column.chunks)
            self._names[batch.layout] = sorted({name for chunk in chunks for name in chunk})
        return self._names[batch.layout]

    def _column(self, batch: Batch, name: str) -> pa.ChunkedArray:
        return pq.ParquetFile(self.folder / batch.name).read([name])[0]

    def values(self, batch: Batch, start: int, stop: int) -> NDArray[np.float64]:
        """Keys × a range of the batch's features. Only the row groups that hold them are read."""
        file, count = pq.ParquetFile(self.folder / batch.name), len(batch.notes)
        sizes = (file.metadata.row_group(n).num_rows for n in range(file.num_row_groups))
        edges = np.cumsum([0, *sizes])
        first, last = np.searchsorted(edges, [start * count, stop * count - 1], "right") - 1
        column = file.read_row_groups(range(first, last + 1), ["value"])[0]
        wanted = column.slice(start * count - edges[first], (stop - start) * count)
        values: NDArray[np.float64] = wanted.to_numpy()
        return values.reshape(-1, count).T

    def matrix(self, keys: Sequence[str | None]) -> Matrix:
        """The sorted feature names, and a row of values for each key; NaN where there is none."""
        names, values = next(self.matrices(keys, sys.maxsize), ([], np.empty((len(keys), 0))))
        return names, np.asarray(values, float)

    def matrices(
        self,
        keys: Sequence[str | None],
        width: int,
        values_of: Callable[[Batch, int, int], Values] | None = None,
    ) -> Iterator[tuple[list[str], Values]]:
        """`matrix` in runs of `width` features, so that a large study need not fit in memory.

        `values_of` stands in for `values`. A run is in single precision if all that it gives is.
        """
        row_of = {key: row for row, key in enumerate(keys) if key is not None}
        originals = np.array([row_of.get(key or "", row) for row, key in enumerate(keys)], int)
        copies = np.flatnonzero(originals != np.arange(len(keys)))  # recordings of equal content
        places = []
        for batch in self.holding(set(row_of)):
            rows = np.fromiter(map(row_of.get, batch.notes, repeat(-1)), int)
            places.append((batch, rows[rows >= 0], np.flatnonzero(rows >= 0)))
        layouts = {batch.layout: self.features(batch) for batch, _, _ in places}
        names = sorted(set().union(*layouts.values()))
        columns = {layout: np.searchsorted(names, own) for layout, own in layouts.items()}
        is_filled = len(layouts) == 1 and sum(len(p[1]) for p in places) + len(copies) == len(keys)

        for start in range(0, len(names), width):
            stop = min(start + width, len(names))
            spans = {n: np.searchsorted(own, [start, stop]).tolist() for n, own in columns.items()}
            matrix: Values = np.empty((len(keys), stop - start), np.float32)
            if not is_filled:
                matrix.fill(np.nan)
            for batch, rows, positions in places:
                first, last = spans[batch.layout]
                if first == last:
                    continue
                values = (values_of or self.values)(batch, first, last)[positions]
                if values.itemsize > matrix.itemsize:
                    with np.errstate(invalid="ignore"):  # the rows to come hold any bits
                        matrix = matrix.astype(values.dtype)
                if last - first == stop - start:
                    matrix[rows] = values
                else:
                    matrix[np.ix_(rows, columns[batch.layout][first:last] - start)] = values
            matrix[copies] = matrix[originals[copies]]
            yield names[start:stop], matrix

    def _results(self, batch: Batch) -> dict[str, Result]:
        results = {key: Result(note) for key, note in batch.notes.items()}
        for view in batch.files.keys() - {VALUES}:
            table = pq.read_table(self.folder / batch.files[view])
            for key in pc.unique(table["content_key"]).to_pylist():
                rows = table.filter(pc.field("content_key") == key)
                results[key].rows[view] = rows.drop_columns("content_key")
        if batch.layout is None:
            return results
        in_order = list(results.values())
        for result, values in zip(
            in_order, self.values(batch, 0, len(self.features(batch))), strict=True
        ):
            result.values = values
        reasons = self._column(batch, "null_reason").combine_chunks()
        at_rows = pc.indices_nonzero(reasons.is_valid()).to_pylist()
        for row, reason in zip(at_rows, reasons.drop_null().to_pylist(), strict=True):
            feature, position = divmod(row, len(in_order))
            in_order[position].reasons[feature] = reason
        return results

    def _rewrite(self, batches: list[Batch], *parts: Collection[str]) -> None:
        """Replaces batches of one layout by new ones for each part of their keys that is kept."""
        kind, written = batches[0].kind, []
        features = None if batches[0].layout is None else self.features(batches[0])
        held = [item for b in batches if any(parts) for item in self._results(b).items()]
        for keys in parts:
            written += self._write_all(kind, features, [item for item in held if item[0] in keys])
        if since := self._unused.get(batches[0].name):
            self._unused |= {batch.name: since for batch in written}
        self._adopt(written, batches)
        self._save()

    def drop(self, keys: Collection[str]) -> None:
        for batch in self.holding(set(keys)):
            self._rewrite([batch], batch.notes.keys() - set(keys))

    def compact(self, wanted: Set[str]) -> None:
        """Sets aside the results that are not wanted, and merges small batches of the rest.

        A batch then holds only wanted results, or none. Views list the first kind, so the others
        show nowhere. They are dropped after KEEP_UNUSED_S.
        """
        for batch in list(self.batches):
            if not batch.notes.keys() <= wanted and (used := batch.notes.keys() & wanted):
                self._rewrite([batch], used, batch.notes.keys() - used)
        now, before, alike = time.time(), self._unused, defaultdict(list)
        self._unused = {}
        for batch in self.batches:
            if next(iter(batch.notes)) not in wanted:
                self._unused[batch.name] = before.get(batch.name, now)
            else:
                # Like sizes are merged, or the largest would be written again every few runs.
                tier = int(math.log(len(batch.notes), SMALL_BATCHES_TO_MERGE))
                alike[batch.kind, batch.layout, tier].append(batch)
        if self._unused or before:
            old = [b for b in self.batches if now - self._unused.get(b.name, now) > KEEP_UNUSED_S]
            self._adopt([], old)
            self._save()
        for (kind, layout, _), batches in alike.items():
            capacity = self._capacity(kind, self.features(batches[0]) if layout else None)
            small = [batch for batch in batches if len(batch.notes) * 2 < capacity]
            for end in range(SMALL_BATCHES_TO_MERGE, len(small) + 1, SMALL_BATCHES_TO_MERGE):
                self._rewrite(small[end - SMALL_BATCHES_TO_MERGE : end], wanted)

    def delete_retired(self, after_s: float = KEEP_RETIRED_S) -> None:
        """Call it after a release: the delay counts from when no release needs a file."""
        live = {*self.files(), self._manifest.name}
        now, retired = time.time(), {}
        for path in self.folder.iterdir():
            since = self._retired.get(path.name, now)
            if path.name in live or path.is_dir():
                continue
            if now - since >= after_s or path.suffix == ".partial":
                path.unlink()
            else:
                retired[path.name] = since
        self._retired = retired
        self._save()
