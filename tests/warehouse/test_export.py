import csv
import shutil

import duckdb
import pandas as pd
import pytest

from speechmart import open_study
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from studies import command, query


@pytest.mark.parametrize(
    ("level", "table", "keys"),
    [
        ("recording", "features", ["recording_id"]),
        ("session", "session_features", ["participant_id", "session_id", "task"]),
    ],
)
def test_wide_equals_the_long_table_pivoted(published, level, table, keys):
    with open_study(published) as study:
        wide = study.wide(level=level).set_index(keys).select_dtypes("number")
        long = study.sql(f"select *, feature_set || '.' || feature as name from {table}")
        assert study.wide(["praat"], level).select_dtypes("number").shape == (12, 26)
        with pytest.raises(InputError, match="only egemaps, praat"):
            study.wide(["prat"])
    expected = long.pivot(index=keys, columns="name", values="value")
    pd.testing.assert_frame_equal(wide, expected, check_names=False, check_like=True)


def test_session_means_weigh_items_alike_and_skip_gaps(tmp_path):
    rows = ["A,1,x,1,1,", "A,1,x,2,3,", "A,1,y,1,8,5", "A,2,x,1,,", "B,1,x,1,4,6"]
    (tmp_path / "t.csv").write_text("\n".join(['participant,session,item,take,f,"=g,h"', *rows]))
    (tmp_path / "study.toml").write_text('[[feature_tables]]\nname = "t"\npath = "t.csv"\n')
    run_study(tmp_path)
    command(
        "export",
        tmp_path / "out.csv",
        "--study",
        tmp_path,
        "--level",
        "session",
        "--participants",
        "--scores",
    )
    found = pd.read_csv(tmp_path / "out.csv").fillna(-1)
    assert found[["t.f", "t.=g,h"]].to_numpy().tolist() == [[5, 5], [-1, -1], [4, 6]]


def test_exports_stand_alone(published, study, tmp_path):
    for name in ("all.duckdb", "long.parquet", "wide.csv"):
        assert command("export", tmp_path / name, "--study", study).returncode == 0
    assert "exists" in command("export", tmp_path / "wide.csv", "--study", study).stderr
    shutil.rmtree(study)
    values = "select recording_id, feature_set, feature, value from {} order by all"
    expected = query(published, values.format("features"))
    with duckdb.connect(tmp_path / "all.duckdb", read_only=True) as export:
        assert export.execute(values.format("features")).fetchall() == expected
        assert export.execute(values.format(f"'{tmp_path}/long.parquet'")).fetchall() == expected
        for (name,) in export.execute("show tables").fetchall():
            export.execute(f"from {name} limit 1").fetchall()
    with (tmp_path / "wide.csv").open(encoding="utf-8-sig") as file:
        rows = {row["recording_id"]: row for row in csv.DictReader(file)}
    for recording, feature_set, feature, value in expected:
        cell = rows[recording][f"{feature_set}.{feature}"]
        assert (float(cell) if cell else None) == value
