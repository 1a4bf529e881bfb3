"""The whole synthetic demo, and the docs that are shown on it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from speechmart.demo.study import write_demo
from speechmart.problems import InputError
from studies import command, query

ROOT = Path(__file__).parents[1]
QUERIES = (ROOT / "docs/queries.md").read_text(encoding="utf-8")
OLD_DUCKDB = Path(sys.prefix) / "duckdb-1.4"  # put there by `make test`


def test_the_demo_says_that_it_is_synthetic_and_has_every_modality(demo):
    assert "synthetic" in demo.with_suffix(".txt").read_text()
    assert query(demo, "from check_results where failure is not null") == []
    estimated = "select distinct feature_set from repeatability where icc is not null"
    assert {name for (name,) in query(demo, estimated)} == {
        *("egemaps", "emo_large", "praat", "compare", "clinical", "aligned"),
        *("articulatory", "kinematics", "language"),
    }
    assert query(demo, "select status, beats_baselines from models") == [("trained", True)]
    assert command("run", demo).stdout.startswith("Nothing has changed")


def test_the_demo_overwrites_nothing(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with pytest.raises(InputError, match="not empty"):
        write_demo(tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_the_ten_queries_run(demo):
    queries = re.findall(r"```sql\n(.*?)```", QUERIES, re.DOTALL)
    assert len(queries) == 10
    for sql in queries:
        assert query(demo, sql) or "from problems" in sql, sql


def test_the_python_example_gives_what_it_says(demo):
    example = re.search(r"```python\n(.*?)```", QUERIES, re.DOTALL)[1]
    names = {}
    exec(example.replace('"speechmart-demo"', repr(str(demo))), names)
    assert set(names["people"].cohort) == {"control"}
    assert names["table"].shape[1] == 4 + 88 + 26


def test_duckdb_1_4_reads_every_table(demo):
    script = """if True:
        import duckdb, sys
        assert duckdb.__version__.startswith("1.4"), "run `make test`"
        release = duckdb.connect(sys.argv[1], read_only=True)
        for (name,) in release.execute("show tables").fetchall():
            columns = [column for column, *_ in release.execute(f"describe {name}").fetchall()]
            where = "where feature = 'pitch_mean_hz'" if "feature" in columns else ""
            print(name, len(release.execute(f"from {name} {where} limit 1000").fetchall()))
    """
    found = subprocess.check_output(
        [sys.executable, "-c", script, demo / "warehouse/speechmart.duckdb"],
        env=os.environ | {"PYTHONPATH": str(OLD_DUCKDB)},
        text=True,
    )
    counts = dict(line.split() for line in found.splitlines())
    assert counts["features"] == "222"
    assert counts["trajectories"] == "1000"
    assert int(counts["changes"]) > 0


def test_the_data_dictionary_is_current():
    written = subprocess.check_output([sys.executable, ROOT / "scripts/data_dictionary.py"])
    assert written == (ROOT / "docs/tables.md").read_bytes()


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
