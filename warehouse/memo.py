"""Tables that a step keeps from one run to the next, so that its work follows what changed."""

import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from speechmart.recipe import Recipe, code_versions
from speechmart.warehouse.layout import replacing


class Memo:
    """Each entry is one file, named by its recipe. One that is gone or broken is made again."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._used: set[Path] = set()

    def key(self, *inputs: object) -> str:
        """Names what our code makes from some frames, settings and plain values."""
        return Recipe(code_versions(), _plain(inputs), {}).key

    def load(self, key: str) -> dict[str, pd.DataFrame] | None:
        self._used.add(path := self.folder / key)
        try:
            with zipfile.ZipFile(path) as entry:
                return {
                    n: pa.ipc.open_stream(entry.read(n)).read_pandas() for n in entry.namelist()
                }
        except (FileNotFoundError, zipfile.BadZipFile):
            return None

    def save(self, key: str, tables: Mapping[str, pd.DataFrame]) -> None:
        self._used.add(path := self.folder / key)
        with replacing(path) as partial, zipfile.ZipFile(partial, "w") as entry:
            for name, frame in tables.items():
                table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
                with (
                    entry.open(name, "w", force_zip64=True) as file,
                    pa.ipc.new_stream(file, table.schema) as writer,
                ):
                    writer.write_table(table)

    def prune(self) -> None:
        """Deletes the entries that were neither loaded nor saved."""
        for path in set(self.folder.iterdir()) - self._used:
            path.unlink()


def _plain(value: object) -> object:
    """Plain JSON values that differ whenever `value` does."""
    if isinstance(value, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(value)
        rows = pd.util.hash_pandas_object(frame).to_numpy()
        return [list(map(repr, frame.dtypes.items())), hashlib.sha256(rows.data).hexdigest()]
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return repr(value)
