"""The long rows of a batch, against the same rows written out one by one."""

import duckdb
import numpy as np
import pytest

from speechmart.features.results import Result
from speechmart.warehouse import parquet


@pytest.mark.parametrize(("keys", "features"), [(1, 1), (255, 3), (256, 2), (257, 5), (17, 700)])
def test_rows_keep_their_names_and_reasons_past_what_one_byte_can_count(
    tmp_path, monkeypatch, keys, features
):
    monkeypatch.setattr(parquet, "ROW_GROUP_ROWS", 5000)
    random, results, expected = np.random.default_rng(0), {}, []
    names = [f"f{n}" for n in random.permutation(features)]
    for key in (f"k{n:03}" for n in range(keys)):
        values = random.choice([np.nan, np.nan, np.inf, random.normal()], features)
        reasons = {n: f"{key} {n % 30}" for n in np.flatnonzero(np.isnan(values)).tolist()}
        results[key] = Result({}, values, reasons)
        for n, (name, value) in enumerate(zip(names, values, strict=True)):
            cell = (value, None) if np.isfinite(value) else (None, reasons.get(n, "undefined"))
            expected.append((key, "set", name, *cell))
    path = tmp_path / "batch.parquet"
    parquet.write_parquet(path, list(parquet.value_rows("set", names, results)), keys, "")
    found = duckdb.execute("from read_parquet(?)", [str(path)]).fetchall()
    assert found == sorted(expected, key=lambda row: (row[2], row[0]))
