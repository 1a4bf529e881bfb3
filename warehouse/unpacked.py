"""Uncompressed copies of the batches, from which the analyses read.

A batch is compressed and sorted by feature, so reading a few of its recordings costs as much as
reading all. Its copy is a row of tiles, each an array of recordings × TILE features. The values
are in single precision if that changes none of them, as with all of openSMILE's.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from speechmart.digest import digest
from speechmart.features.results import single_if_exact
from speechmart.recipe import Recipe
from speechmart.warehouse.batches import Batch, BatchStore, Values
from speechmart.warehouse.layout import replacing

VERSION = 1  # raise it when the files are laid out otherwise
TILE = 256
RUN_CELLS = 4_000_000  # read at once, or else one tile's width
PRECISIONS = (np.dtype("float32"), np.dtype("float64"))


class Unpacked:
    """`keys` has the content key of each recording, by feature set.

    The copies that they lack are made, and all others are deleted.
    """

    def __init__(
        self, store: BatchStore, folder: Path, keys: Mapping[str, Mapping[str, str]]
    ) -> None:
        self.store, self.keys = store, keys
        folder.mkdir(exist_ok=True)
        key_of = Recipe({"speechmart unpacked": str(VERSION)}, TILE, {}).keys()
        used = store.holding({key for own in keys.values() for key in own.values()})
        self._copies = {b.name: self._copy(b, folder / key_of({"batch": b.name})) for b in used}
        for path in set(folder.iterdir()) - {path for path, _ in self._copies.values()}:
            path.unlink()

    def read(self, recording_ids: Sequence[str]) -> Iterator[tuple[str, list[str], Values]]:
        """Yields a set's name, some of its features, and their values for these recordings."""
        width = TILE * max(1, RUN_CELLS // TILE // max(1, len(recording_ids)))
        for name, keys in sorted(self.keys.items()):
            for run in self.store.matrices(list(map(keys.get, recording_ids)), width, self._values):
                yield name, *run

    def version(self, recording_ids: Sequence[str]) -> str:
        """Differs whenever `read` would give something else."""
        found = (
            (name, [keys.get(r, "") for r in recording_ids]) for name, keys in self.keys.items()
        )
        return digest({name: ",".join(keys) for name, keys in found if any(keys)})

    def _copy(self, batch: Batch, stem: Path) -> tuple[Path, np.dtype[np.floating]]:
        count = len(self.store.features(batch))
        for kind in PRECISIONS:
            path = stem.with_suffix(f".{kind}")
            if path.exists() and path.stat().st_size == count * len(batch.notes) * kind.itemsize:
                return path, kind
        values = single_if_exact(self.store.values(batch, 0, count))
        path = stem.with_suffix(f".{values.dtype}")
        with replacing(path) as partial, partial.open("wb") as file:
            for start in range(0, count, TILE):
                file.write(np.ascontiguousarray(values[:, start : start + TILE]).data)
        return path, values.dtype

    def _values(self, batch: Batch, start: int, stop: int) -> Values:
        (path, kind), rows = self._copies[batch.name], len(batch.notes)
        count, tiles = len(self.store.features(batch)), []
        with path.open("rb") as file:
            file.seek(start // TILE * TILE * rows * kind.itemsize)
            for first in range(start // TILE * TILE, stop, TILE):
                tile = np.empty((rows, min(TILE, count - first)), kind)
                file.readinto(tile.data)
                tiles.append(tile[:, max(0, start - first) : stop - first])
        return tiles[0] if len(tiles) == 1 else np.hstack(tiles)
