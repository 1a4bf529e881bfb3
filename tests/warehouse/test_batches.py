import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from speechmart.features.results import Result
from speechmart.warehouse.batches import KEEP_UNUSED_S, BatchStore

FEATURES = ["zeta", "Alpha", "µ", "beta"]
IN_ORDER = np.argsort(FEATURES)


def result(number):
    values = np.array([number, np.nan, np.inf, number / 3])
    return Result({"facts": {"number": number}}, values, {1: f"reason {number}"})


def rows(store):
    files = [str(store.folder / batch.name) for batch in store.batches]
    sql = "select content_key, feature, value, null_reason from read_parquet(?)"
    return duckdb.connect().execute(sql, [files]).fetchall() if files else []


@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "add", "drop", "compact"]), st.sets(st.integers(0, 12))),
        max_size=10,
    )
)
def test_any_history_keeps_each_result_exactly_once(history):
    with tempfile.TemporaryDirectory() as folder:
        held = set()
        for action, numbers in history:
            store, keys = BatchStore(Path(folder)), {f"k{n}" for n in numbers}
            if action == "add":
                store.add("set", FEATURES, {f"k{n}": result(n) for n in numbers})
                held |= numbers
            elif action == "drop":
                store.drop(keys)
                held -= numbers
                assert not keys & store.notes.keys()
            else:
                store.compact(keys)
                assert all(keys >= set(b.notes) for b in store.holding(keys))
        store = BatchStore(Path(folder))
        stored = rows(store)
        assert len(stored) == len(set(stored)) == 4 * len(store.notes)
        for n in held:
            assert store.notes[f"k{n}"] == {"facts": {"number": n}}
            assert {row[1:] for row in stored if row[0] == f"k{n}"} == {
                ("zeta", n, None),
                ("Alpha", None, f"reason {n}"),
                ("µ", None, "undefined"),
                ("beta", n / 3, None),
            }


def test_matrix_aligns_different_lists_of_features(tmp_path):
    store = BatchStore(tmp_path)
    store.add("set", ["b", "a"], {"one": Result({}, np.array([2.0, 1.0]))})
    store.add("set", ["c", "b"], {"two": Result({}, np.array([4.0, 3.0]))})
    names, values = BatchStore(tmp_path).matrix(["two", None, "one", "two"])
    assert names == ["a", "b", "c"]
    nan = np.nan
    np.testing.assert_array_equal(values, [[nan, 3, 4], [nan] * 3, [1, 2, nan], [nan, 3, 4]])


def test_wide_batches_span_row_groups_and_are_sorted_by_feature(tmp_path):
    features = [f"f{n}" for n in range(2100)]
    values = np.random.default_rng(0).normal(size=(260, 2100))
    store = BatchStore(tmp_path)
    store.add("set", features, {f"k{n}": Result({}, row) for n, row in enumerate(values)})
    assert [len(batch.notes) for batch in store.batches] == [250, 10]
    names, found = store.matrix([f"k{n}" for n in range(260)])
    np.testing.assert_array_equal(found, values[:, [features.index(name) for name in names]])
    first = [row[1] for row in rows(store)[: 250 * 2100]]
    assert first == sorted(first)


def test_a_narrow_set_is_merged_into_fewer_files(tmp_path):
    store = BatchStore(tmp_path)
    for start in range(0, 1000, 250):
        store.add("set", FEATURES, {f"k{n}": result(n) for n in range(start, start + 250)})
    before = set(rows(store))
    store.compact(set(store.notes))
    assert [len(batch.notes) for batch in store.batches] == [1000]
    assert set(rows(store)) == before


def test_a_large_set_is_merged_into_fewer_files(tmp_path, monkeypatch):
    limits = {"NARROW_FEATURES": 0, "BATCH_RECORDINGS": 5, "LARGE_SET": 30, "LARGE_RECORDINGS": 20}
    for name, limit in limits.items():
        monkeypatch.setattr(f"speechmart.warehouse.batches.{name}", limit)
    store = BatchStore(tmp_path)
    for start, sizes in {0: [5] * 4, 20: [20] * 2}.items():
        store.add("set", FEATURES, {f"k{n}": result(n) for n in range(start, start + 20)})
        before = set(rows(store))
        store.compact(set(store.notes))
        assert [len(batch.notes) for batch in store.batches] == sizes
        assert set(rows(store)) == before


def test_small_batches_merge_and_old_files_wait_for_their_readers(tmp_path):
    store = BatchStore(tmp_path)
    for n in range(4):
        store.add(
            "movement",
            None,
            {f"k{n}": Result({}, rows={"moves": pa.table({"time_s": [n, n + 0.5]})})},
        )
    store.compact(set(store.notes))
    (merged,) = store.batches
    found = duckdb.connect().execute(
        "from read_parquet(?)", [str(tmp_path / merged.files["moves"])]
    )
    assert found.fetchall() == [(f"k{n}", n + half) for n in range(4) for half in (0, 0.5)]
    store.delete_retired()
    assert len(list(tmp_path.glob("*.moves.parquet"))) == 5
    store.delete_retired(after_s=0)
    assert {path.name for path in tmp_path.glob("*.parquet")} == {
        merged.name,
        merged.files["moves"],
    }


def test_unused_results_are_kept_for_30_days_from_when_they_were_last_used(tmp_path, monkeypatch):
    start = time.time()

    def kept_after(days, wanted):
        monkeypatch.setattr(time, "time", lambda: start + days * KEEP_UNUSED_S / 30)
        BatchStore(tmp_path).compact(set(wanted))
        return "".join(sorted(BatchStore(tmp_path).notes))

    BatchStore(tmp_path).add("set", FEATURES, {key: result(1) for key in "abc"})
    assert kept_after(0, "a") == kept_after(20, "ab") == kept_after(29, "a") == "abc"
    assert kept_after(31, "a") == "ab"
    assert kept_after(60, "a") == "a"


def test_a_matrix_read_in_pieces_holds_what_was_stored(tmp_path, monkeypatch):
    monkeypatch.setattr("speechmart.warehouse.parquet.ROW_GROUP_ROWS", 7)
    store, random = BatchStore(tmp_path), np.random.default_rng(0)
    expected = np.full((7, 12), np.nan)
    for rows, columns in (([0, 1, 2], range(12)), ([3, 4], [1, 2, 9]), ([5], range(6, 12))):
        expected[np.ix_(rows, columns)] = random.normal(size=(len(rows), len(columns)))
        results = {f"k{row}": Result({}, expected[row, columns]) for row in rows}
        store.add("set", [f"f{column:02}" for column in columns], results)
    keys = [f"k{row}" for row in range(6)] + [None]
    for width in (1, 3, 5, 1000):
        names, pieces = zip(*store.matrices(keys, width), strict=True)
        assert [name for part in names for name in part] == [f"f{n:02}" for n in range(12)]
        assert max(piece.shape[1] for piece in pieces) <= width
        np.testing.assert_array_equal(np.hstack(pieces), expected)


def test_results_that_arrive_one_by_one_are_rewritten_only_a_few_times(tmp_path):
    store = BatchStore(tmp_path)
    for number in range(70):
        store.add("set", FEATURES, {f"k{number}": result(number)})
        store.compact(set(store.notes))
    written = duckdb.connect().sql(f"select count(*) from '{tmp_path}/*.parquet'").fetchall()[0][0]
    assert written <= 4 * 70 * len(FEATURES)  # in batches of 1, 4, 16 and 64
    assert sorted(len(batch.notes) for batch in store.batches) == [1, 1, 4, 64]
