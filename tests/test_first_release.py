"""What the first release stored still opens, and what its manual showed still works."""

import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from typer.testing import CliRunner

import movement_files
from speechmart import open_study
from speechmart.cli.main import app
from speechmart.pipelines.run import run_study
from studies import all_tables, assert_same_tables, query, write_study

COMMIT = "84582e7"
ROOT = Path(__file__).parents[1]
PEOPLE = [f"P{letter}" for letter in "ACEGIKMOQSUW"]
SETTINGS = """
[[articulography]]
path = "ema/{participant}/{session}/{task}.pos"
sensors = { TT = 1, LL = 4 }
[[feature_tables]]
name = "lab"
path = "lab.csv"
[[assessments]]
path = "scores.csv"
columns = { participant = "id", rate = "rate" }
[[models]]
name = "rate"
target = "rate"
feature_sets = ["praat"]
trees = 10
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """That commit's files, laid out as its wheel has them."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        assert not os.environ.get("CI"), archive.stderr
        pytest.skip("needs the git history")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    for part in ("assets", "expectations", "pipelines", "sql", "warehouse"):
        (folder / part).rename(folder / "src/speechmart" / part)
    return folder


@pytest.fixture(scope="module")
def old_study(released, tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("old"), SETTINGS, [*PEOPLE, "GONE"], sessions=2)
    settings = study / "study.toml"
    settings.write_text(settings.read_text().replace('"egemaps"', '"kinematics"'))
    (study / "forgotten.txt").write_text("GONE\n")
    times = movement_files.clock(200, 1.0)
    (study / "ema/PA/1").mkdir(parents=True)
    (study / "ema/PA/1/move.pos").write_bytes(
        movement_files.pos(times, movement_files.mouth(times))
    )
    scores = [f"{name},{100 + 5 * n + 4 * (n % 2)}\n" for n, name in enumerate(PEOPLE)]
    (study / "scores.csv").write_text("id,rate\n" + "".join(scores))
    rows = [
        f"{name},{visit},vowel,{n + visit / 7}\n"
        for n, name in enumerate(PEOPLE)
        for visit in (1, 2)
    ]
    (study / "lab.csv").write_text("participant,session,task,level\n" + "".join(rows))
    (study / "sql").mkdir()
    (study / "sql/mine.sql").write_text("select count(distinct participant_id) as n from features")
    subprocess.run(
        [sys.executable, "-c", "from speechmart.cli.main import main; main()", "run", study],
        env=os.environ | {"PYTHONPATH": str(released / "src")},
        cwd=study,
        check=True,
    )
    assert (study / "warehouse/format-version").read_text() == "1\n"
    return study


def cli(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def test_its_study_opens_whole_before_and_after_a_run(old_study, tmp_path):
    from speechmart.modeling.store import load

    stored = all_tables(old_study)
    assert len(stored["trajectories"]) == 200
    study = shutil.copytree(old_study, tmp_path / "moved", symlinks=True)
    assert_same_tables(all_tables(study), stored)
    assert "Participants: 12" in cli("status", study)
    cli("export", tmp_path / "old.duckdb", "--study", study)
    with duckdb.connect(tmp_path / "old.duckdb") as exported:
        assert len(exported.sql("from features").df()) == len(stored["features"])
    cli("export", tmp_path / "old.csv", "--study", study, "--level", "session")
    assert "praat.pitch_mean_hz" in pd.read_csv(tmp_path / "old.csv")
    model, tables = load(study / "warehouse/models" / stored["models"].file[0])
    assert model.columns
    assert len(tables["predictions"]) == len(stored["predictions"])

    with open_study(study) as reader:
        run_study(study)
        assert len(reader.sql("from trajectories")) == 200  # a reader keeps its snapshot
    now = all_tables(study)
    for name in ("features", "trajectories", "session_features", "assessments", "mine"):
        assert_same_tables({name: now[name][stored[name].columns]}, {name: stored[name]})
    assert "GONE" not in set(now["participants"].participant_id)
    assert "predicted" in cli("predict", "rate", study / "audio/PA/1/vowel.wav", "--study", study)


def test_its_documented_tables_and_queries_still_work(released, demo):
    dictionary = (released / "docs/tables.md").read_text(encoding="utf-8")
    for section in dictionary.split("\n## ")[1:]:
        table, columns = section.split()[0], re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE)
        assert {name for name, *_ in query(demo, f"describe {table}")} >= set(columns), table
    manual = (released / "docs/queries.md").read_text(encoding="utf-8")
    for sql in re.findall(r"```sql\n(.*?)```", manual, re.DOTALL):
        assert query(demo, sql) or "from problems" in sql, sql


def test_its_documented_imports_and_options_still_exist(released):
    pages = [released / "README.md", *released.glob("docs/*.md")]
    manual = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    imports = re.findall(r"^from speechmart.* import .*", manual, re.MULTILINE)
    assert len(imports) == 4
    exec("\n".join(imports), {})
    commands = re.findall(
        r"speechmart (demo|init|run|status|sql|ui|repeatability|predict|export|forget)\b([^`\n]*)",
        manual,
    )
    for name, rest in commands:
        shown = CliRunner().invoke(app, [name, "--help"], env={"COLUMNS": "200"}).stdout
        assert all(option in shown for option in re.findall(r"--[a-z-]+", rest)), (name, rest)
