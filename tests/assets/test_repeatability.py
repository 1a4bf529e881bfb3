import json

import numpy as np
import pandas as pd
import pytest

from mixed_model import REFERENCE, as_frame, crossed, simulate
from speechmart import open_study
from speechmart.expectations.checks import load_checks
from speechmart.pipelines.run import run_study
from speechmart.repeatability import estimate
from speechmart.sql.registry import load_tables
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.layout import Layout

STUDY = """
name = "synthetic"
[[feature_tables]]
name = "own"
path = "values.csv"
columns = { participant = "who", date = "date", task = "task", item = "item", cohort = "cohort" }
[repeatability]
window_days = 7
task_groups = { both = ["a", "b"] }
[repeatability.cohorts.gappy]
occasion = "date"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two tasks × two items × two takes. One cohort is complete, one gappy, one seen once."""
    folder, rng = tmp_path_factory.mktemp("retests"), np.random.default_rng(0)
    people, times = (np.repeat(codes, 8) for codes in crossed(18, 5))
    row = np.arange(len(people))
    days = np.array([0, 2, 4, 6, 90])[times] + people % 3
    frame = as_frame(
        people,
        times,
        simulate(rng, people, times, 3, (2, 1, 1)) + row[:, None] % 2,
        date=pd.Timestamp("2024-03-01") + pd.to_timedelta(days, "D"),
        task=np.where(row % 8 < 4, "a", "b"),
        item=row % 2,
        cohort=np.array(["complete", "gappy", "once"])[people // 8],
    )
    is_gappy = frame.cohort == "gappy"
    frame.loc[is_gappy & (rng.random(len(row)) < 0.3), "f0"] = np.nan
    is_lost = is_gappy & (rng.random(len(row)) < 0.3) | (frame.cohort == "once") & (times > 0)
    frame[~is_lost].drop(columns="when").to_csv(folder / "values.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    run_study(folder)
    return folder


def test_python_fits_the_values_that_sql_publishes(study):
    with open_study(study) as published:
        found = published.sql("from repeatability where cohort = 'gappy' order by task, feature")
        values = published.sql("from task_values where cohort = 'gappy' and is_used")
    assert list(found.task.unique()) == ["a", "b", "both"]
    for task, rows in values.groupby("task"):
        keys = ["participant_id", "occasion_level"]
        wide = rows.pivot(index=keys, columns="feature", values="value").reset_index()
        np.testing.assert_allclose(found.icc[found.task == task], estimate(wide, *keys).icc)


def test_a_cohort_with_no_retest_says_so_for_each_feature(study):
    with open_study(study) as published:
        found = published.sql("from repeatability where cohort = 'once'")
        assert "no_retest" in set(published.sql("from problems").code)
    assert list(found.status) == ["no_retest"] * 9


def test_every_table_can_be_read_and_holds_no_nan(study):
    tables = [t for t in load_tables().values() if t.about.group == "repeatability"]
    with open_study(study) as published:
        for table in (t for t in tables if not t.about.internal):
            found = published.connection.sql(f"from {table.name}").to_arrow_table()
            assert found.column_names == list(table.columns)
            assert len(found) or table.name in ("repeatability_within", "retest_outliers")
            numbers = [cell for column in found for cell in column.to_pylist()]
            assert all(np.isfinite(cell) for cell in numbers if isinstance(cell, float))


@pytest.mark.parametrize("view", ["session_features", "variance_components", "changes"])
def test_no_stored_view_sets_all_the_values_aside_before_filtering_them(study, view):
    with open_study(study) as published:
        (_, plan) = published.connection.execute(f"explain (format json) from {view}").fetchone()

    def steps(node):
        return [node, *(step for child in node["children"] for step in steps(child))]

    assert "READ_PARQUET" in plan
    stored = [step["children"][0] for step in steps(json.loads(plan)[0]) if step["name"] == "CTE"]
    assert "READ_PARQUET" not in str(stored)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("update repeatability set var_residual = 1.1 * var_residual", "moments"),
        ("update repeatability set var_residual = 2 * var_residual where cohort = 'gappy'", "reml"),
        ("delete from moment_samples", "nothing was compared"),
    ],
)
def test_the_check_of_sql_against_reml_can_fail(study, damage, named):
    (check,) = load_checks(load_tables(), study)["moment_samples"]
    with Warehouse(Layout(study)) as warehouse:
        assert check.run(warehouse) is None
        warehouse.connection.execute(f"begin; {damage}")
        assert named in check.run(warehouse)
        warehouse.connection.execute("rollback")


def run_table(folder, path, settings):
    (folder / "study.toml").write_text(
        f"name = 'real'\n[[feature_tables]]\nname = 'voice'\npath = '{path}'\n{settings}"
    )
    run_study(folder)
    return open_study(folder)


@pytest.mark.long
def test_replicated_as_a_study(shared, tmp_path):
    path = shared / "data/parkinsons-tables/replicated.csv"
    settings = (
        "columns = {participant = 'ID', session = 'Recording'}\nignore = ['Status', 'Gender']"
    )
    with run_table(tmp_path, path, settings) as published:
        found = published.sql("from repeatability").set_index("feature")
    expected = pd.read_csv(REFERENCE / "parkinsons_replicated.expected.csv", index_col="feature")
    np.testing.assert_allclose(found.icc[expected.index], expected.icc, atol=1e-4)


@pytest.mark.long
def test_telemonitoring_uses_its_first_14_days(shared, tmp_path):
    path = shared / "data/parkinsons-tables/telemonitoring.csv"
    settings = "columns = {participant = 'subject#', day = 'test_time'}\nignore = ['age', 'sex']"
    with run_table(tmp_path, path, settings) as published:
        found = published.sql("from repeatability")
    table = pd.read_csv(path)
    sessions = pd.DataFrame({"who": table["subject#"], "day": table.test_time // 1})
    early = sessions.day < sessions.groupby("who").day.transform("min") + 14
    assert set(found.n_sessions) == {len(sessions[early].drop_duplicates())}
    assert set(found.retest_window) == {"first 14 days"}
