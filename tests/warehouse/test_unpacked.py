import numpy as np
import pytest

from speechmart.features.results import Result
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.unpacked import Unpacked

IDS = [f"r{row}" for row in range(8)]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Three lists of features, of which one needs double precision. r6 is a copy; r7 has none."""
    monkeypatch.setattr("speechmart.warehouse.unpacked.TILE", 5)
    monkeypatch.setattr("speechmart.warehouse.unpacked.RUN_CELLS", 1)
    store, random = BatchStore(tmp_path), np.random.default_rng(0)
    expected = np.full((8, 12), np.nan)
    for rows, columns in (([0, 1, 2], range(12)), ([3, 4], [1, 2, 9]), ([5], range(3, 12))):
        values = random.standard_normal((len(rows), len(columns)), float if 3 in rows else "f4")
        values[0, 1] = np.nan
        expected[np.ix_(rows, columns)] = values
        results = {f"k{row}": Result({}, expected[row, columns]) for row in rows}
        store.add("set", [f"f{column:02}" for column in columns], results)
    expected[6] = expected[0]
    keys = {"set": {f"r{row}": f"k{row % 6}" for row in range(7)}}
    return store, tmp_path / "unpacked", keys, expected


def values_of(unpacked, ids):
    return np.hstack([values for _, _, values in unpacked.read(ids)])


def test_the_copies_give_exactly_what_was_stored(stored):
    *arguments, expected = stored
    unpacked = Unpacked(*arguments)
    np.testing.assert_array_equal(values_of(unpacked, IDS), expected)
    np.testing.assert_array_equal(values_of(unpacked, ["r2", "r6", "r0"]), expected[[2, 6, 0]])
    assert sorted(p.suffix for p in arguments[1].iterdir()) == [".float32"] * 2 + [".float64"]


def test_a_copy_that_is_gone_or_cut_short_is_made_again(stored):
    store, folder, keys, expected = stored
    Unpacked(store, folder, keys)
    gone, *others = folder.iterdir()
    gone.unlink()
    for path in others:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    np.testing.assert_array_equal(values_of(Unpacked(store, folder, keys), IDS), expected)


def test_only_the_copies_in_use_are_kept(stored):
    store, folder, keys, _ = stored
    Unpacked(store, folder, keys)
    (folder / ".left-by-a-kill.partial").touch()
    Unpacked(store, folder, {"set": {"r5": "k5"}})
    assert [path.stat().st_size for path in folder.iterdir()] == [9 * 4]
