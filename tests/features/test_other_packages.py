"""The feature set in docs/extending.md, installed as a package of its own."""

import re
from pathlib import Path

import duckdb
import pytest

from studies import PEOPLE, command, query

MANUAL = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
SECTION = MANUAL.partition("## A feature set")[2].partition("\n## ")[0]
COUNT_LOADS = """
import dataclasses, os

def load(attachments):
    print(os.getpid(), file=open(os.path.dirname(__file__) + "/loads", "a"))
    return "heavy"

def extract(sample, options, real=PEAKS.extract):
    assert sample.model == "heavy"
    return real(sample, options)

PEAKS = dataclasses.replace(PEAKS, load_model=load, extract=extract)
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", SECTION, re.DOTALL)[1]


@pytest.fixture
def package(tmp_path):
    (info := tmp_path / "site/lab_peaks-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab-peaks\nVersion: 1.0\n")
    points = block("toml").replace('"', "").replace("project.entry-points.", "")
    (info / "entry_points.txt").write_text(points)
    (info.parent / "lab_peaks.py").write_text(block("python") + COUNT_LOADS)
    (info.parent / "loud_frames.yml").write_text(block("yaml"))
    return info.parent


def test_another_package_adds_a_set_with_its_own_table_and_model(study, package, tmp_path):
    settings, env = study / "study.toml", {"PYTHONPATH": str(package)}
    named = settings.read_text().replace('"praat"', '"praat", "peaks"')
    settings.write_text(named + "[extraction]\nworkers = 1\n")
    done = command("run", study, env=env)
    assert done.returncode == 0, done.stderr
    assert len((package / "loads").read_text().split()) == 1

    assert query(study, "select modality from feature_catalog where feature_set = 'peaks'") == [
        ("loudness",)
    ]
    counted = "select recording_id, value from features where feature = 'loud_frame_count'"
    rows = "select recording_id, count(*) from loud_frames group by all"
    assert set(query(study, rows)) == set(query(study, counted))
    assert len(query(study, rows)) == 3 * len(PEOPLE)
    assert command("export", tmp_path / "all.duckdb", "--study", study).returncode == 0
    with duckdb.connect(tmp_path / "all.duckdb") as exported:
        assert set(exported.sql(rows).fetchall()) == set(query(study, rows))
        assert not exported.sql("from duckdb_views() where 'read_parquet' in sql").fetchall()
