"""SQL models and expectations in a study's own folders."""

import re
from pathlib import Path

import dagster as dg
import pandas as pd
import pytest

from speechmart.assets.graph import Graph
from speechmart.expectations.validator import failed_expectations
from speechmart.pipelines.definitions import build_definitions
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.sql.parsing import parse_select
from speechmart.sql.registry import read_select
from speechmart.warehouse.layout import Layout
from studies import query, write_study

PITCH = """-- Mean pitch, as saved by Notepad.
with features as (from features where feature = 'pitch_mean_hz')
select participant_id, avg(value) as pitch_hz from Features group by all; -- the end
"""


def write(study, files):
    for name, text in files.items():
        (study / name).parent.mkdir(exist_ok=True)
        (study / name).write_text(text, encoding="utf-8-sig", newline="\r\n")


def test_a_sql_file_becomes_a_published_table_with_lineage_and_tests(study):
    write(
        study,
        {
            "sql/Pitch.sql": PITCH,
            "sql/pitch.yml": "columns: {pitch_hz: Mean pitch.}\ntests: {key: [participant_id]}",
            "sql/high.sql": "select participant_id, 1 as one from pitch where pitch_hz > 0",
            "sql/high.yaml": "view: true\ntests: {key: [one]}",
            "expectations/pitch.yml": (
                "- expect_column_values_to_be_between: {column: pitch_hz, max_value: 50}"
            ),
            "expectations/participants.pitched.sql": (
                "from participants anti join pitch using (participant_id)"
            ),
            "expectations/recordings.long_enough.sql": "from recordings where duration_s < 0.2",
        },
    )
    spec = build_definitions(study).resolve_asset_graph().get(dg.AssetKey("pitch"))
    assert spec.parent_keys == {dg.AssetKey("features")}
    assert run_study(study) == 0
    assert query(study, "select count(*) from high") == [(4,)]
    described = "select comment from duckdb_columns() where table_name = 'pitch'"
    assert query(study, described) == [("The participant's ID.",), ("Mean pitch.",)]
    results = "select table_name, check_name, failure from check_results where not is_blocking"
    assert set(query(study, results)) >= {
        ("pitch", "keys", None),
        ("participants__pitched", "pitched", None),
        ("high", "keys", "1 row(s) fail, such as repeated or NULL key, 1"),
        ("recordings", "long_enough", None),
    }
    suite = "from check_results where table_name = 'pitch' and check_name = 'study_expectations'"
    ((rule, failure),) = query(study, f"select description, failure {suite}")
    assert rule == "`pitch_hz`: values must be at most 50."
    assert failure.startswith(f"{rule} 4 fail, such as ")
    assert all(f"{hz:g}" in failure for (hz,) in query(study, "select pitch_hz from pitch"))

    write(
        study, {"expectations/pitch.low.sql": "-- severity: error\nfrom pitch where pitch_hz > 50"}
    )
    with pytest.raises(InputError, match="Check `low` of `pitch` failed"):
        run_study(study)
    (study / "expectations/pitch.low.sql").unlink()
    write(study, {"sql/high.sql": "select\n  participant_id,\n  pitch_khz\nfrom pitch"})
    with pytest.raises(InputError, match=r"(?s)sql/high.sql, line 3.*pitch_khz"):
        run_study(study)
    write(study, {"sql/high.sql": "select participant_id::integer as one from pitch"})
    with pytest.raises(InputError, match=r"(?s)sql/high.sql.*Could not convert"):
        run_study(study)  # a view, which nothing else would compute
    assert query(study, "select count(*) from high") == [(4,)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"sql/a.sql": "select 1\nfrom recordings\nwhere ((\n"}, r"a.sql, line 3"),
        (
            {"sql/a.sql": "select 1\nfrom recordngs"},
            r"a.sql, line 2: there is no table `recordngs`",
        ),
        ({"sql/a.sql": "select\n  recording_id\nfrom recording"}, r"a.sql, line 3: there is no"),
        (
            {"sql/a.sql": "select 'a',\n  'b as b,\n  'c' as c\nfrom tasks"},
            r"a.sql, line 2: a quote",
        ),
        ({"sql/a.sql": "select 1\nfrom tasks\nwhere task = 'a\n"}, r"a.sql, line 3: a quote"),
        ({"sql/a.sql": "from a"}, "circle"),
        ({"expectations/tasks.mine.sql": "from tasks where (("}, r"tasks.mine.sql, line 1"),
        ({"sql/a.sql": "drop table recordings"}, "exactly one SELECT"),
        ({"sql/a.sql": "select 1; select 2"}, "exactly one SELECT"),
        ({"sql/a.sql": "from b", "sql/b.sql": "from a"}, "circle"),
        ({"sql/recordings.sql": "select 1"}, "already a table"),
        ({"sql/my query.sql": "select 1"}, "letters, digits"),
        ({"sql/a.sql": "select 1", "sql/a.yml": "tests:\n  key: [a\n"}, r"a.yml, line \d"),
        ({"sql/a.sql": "select 1", "sql/a.yml": "test: {}"}, r"a.yml: test"),
        ({"expectations/recordngs.yml": "[]"}, "no table `recordngs`"),
    ],
)
def test_a_mistake_names_its_file_and_fails_one_table(tmp_path, files, message):
    write(write_study(tmp_path, people=["P1"], sessions=1), files)
    graph = Graph(Layout(tmp_path))
    (mistake,) = [
        graph.registry[name].mistake for name in graph.order if graph.registry[name].mistake
    ]
    assert re.search(message, mistake)
    assert "repeatability" in graph.order
    with pytest.raises(InputError, match=message):
        run_study(tmp_path)


@pytest.mark.parametrize(
    ("sql", "parents"),
    [
        ("with a as (from b) from a join c using (x), range(3), unnest([1])", ("b", "c")),
        ("with a as (from a) from a", ("a",)),
        ("with a as (from b), b as (from a) from b", ("b",)),
        ("from a, (with a as (select 1) from a)", ("a",)),
        ("with recursive a as (select 1 n union select n + 1 from a where n < 3) from a", ()),
        ("pivot features on feature using avg(value)", ("features",)),
        ("from main.recordings where 1 in (select 1 from Sessions)", ("recordings", "sessions")),
    ],
)
def test_parents_come_from_the_sql(tmp_path, sql, parents):
    (tmp_path / "model.sql").write_text(sql)
    assert parse_select(tmp_path / "model.sql")[1].keys() == set(parents)


def test_our_own_sql_reads_the_same_without_a_parser():
    root = Path(__file__).parents[2]
    paths = [*root.glob("sql/*/*.sql"), *root.glob("expectations/checks/*.sql")]
    assert len(paths) > 30
    for path in paths:
        assert read_select(path, is_ours=True)[1].keys() == parse_select(path)[1].keys(), path


def test_an_expectation_may_use_the_libraries_that_the_validator_starts_without():
    even = {"values": ["a", "b"], "weights": [0.5, 0.5]}
    rule = {"column": "task", "partition_object": even, "threshold": 0.1}
    suite = [{"expect_column_kl_divergence_to_be_less_than": rule}]
    assert failed_expectations(pd.DataFrame({"task": list("abab")}), suite, "") == []
    (failure,) = failed_expectations(pd.DataFrame({"task": list("aaaaaaab")}), suite, "")
    assert "Found 0.316" in failure  # 7/8 ln(7/4) + 1/8 ln(1/4)
