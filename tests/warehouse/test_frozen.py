"""Freezing a release, and comparing with it."""

import csv
import shutil

import duckdb
import pytest

from speechmart import open_study
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.frozen import freeze
from speechmart.warehouse.layout import Layout
from studies import assert_same_tables, command, query
from traces import IDS, SETTINGS


def tables_of(connection):
    names = {name for (name,) in connection.execute("show tables").fetchall()}
    stored = names - {"release", "parquet_files"}
    return {name: connection.execute(f'from "{name}" order by all').df() for name in stored}


@pytest.fixture(scope="module")
def changed(marked, tmp_path_factory):
    """The study after a run with a recording gone, one renamed, and other settings and scores."""
    study = shutil.copytree(marked, tmp_path_factory.mktemp("later") / "copy", symlinks=True)
    (study / f"zzpath/{IDS[4]}_0.wav").rename(study / "zzpath/renamed.wav")
    rows = (study / "zzpath.csv").read_text().replace(f"{IDS[4]}_0.wav", "renamed.wav").split("\n")
    (study / "zzpath.csv").write_text("\n".join(rows[:-1]))
    (study / f"zzpath/{IDS[-1]}_1.wav").unlink()
    (study / "scores.csv").write_text((study / "scores.csv").read_text().replace(",31,", ",30,"))
    (study / "study.toml").write_text(SETTINGS + "[schedule]\nsettle_s = 5\n")
    assert run_study(study) == 0
    return study


def test_a_frozen_release_outlives_later_runs_the_batches_and_a_move(marked, changed, tmp_path):
    with open_study(marked) as study:
        expected = tables_of(study.connection)
    moved = shutil.copytree(changed / "warehouse/frozen/v1", tmp_path / "alone")
    with duckdb.connect(moved / "speechmart.duckdb", read_only=True) as plain:
        assert_same_tables(tables_of(plain), expected)
        assert not plain.execute("from duckdb_views() where sql like '%read_parquet%'").fetchall()
    assert (moved / "study.toml").read_text() == SETTINGS
    assert (moved / "report.html").read_bytes() == Layout(marked).report.read_bytes()
    assert [path.name for path in moved.glob("models/*")] == list(expected["models"].file)
    assert {"people.csv", "scores.csv", "zzpath.csv"} < set(expected["source_files"].path)
    assert "duckdb" in set(expected["software"].name)


def test_commands_read_a_frozen_release_with_nothing_else_in_the_warehouse(changed, tmp_path):
    shutil.copytree(changed / "warehouse/frozen", tmp_path / "warehouse/frozen")
    options = ("--study", tmp_path, "--release", "v1")
    count = command("sql", "select count(distinct recording_id) from features", *options)
    assert count.stdout.split()[-1] == "16"
    assert command("export", tmp_path / "old.csv", *options).returncode == 0
    assert len((tmp_path / "old.csv").read_text().splitlines()) == 1 + 16
    with pytest.raises(InputError, match="only v1"):
        open_study(tmp_path, "../v1")


@pytest.mark.parametrize("name", ["v1", "V1", "../up", ".hidden", ""])
def test_a_name_that_is_taken_or_is_a_path_is_refused(marked, name):
    with pytest.raises(InputError, match=r"already|cannot name"):
        freeze(Layout(marked), name)


def test_unused_results_are_kept_and_show_nowhere(changed):
    assert query(changed, "select count(distinct content_key) from feature_values") == [(15,)]
    assert len(BatchStore(Layout(changed).batches).notes) == 2 * 16


def test_diff_names_what_changed(marked, changed):
    assert "Nothing has changed" in command("diff", "v1", "--study", marked).stdout
    printed = command("diff", "v1", "--study", changed, "--format", "csv").stdout
    rows = [tuple(row) for row in csv.reader(printed.splitlines())]
    assert [row[1:3] for row in rows if row[0] == "Recordings"] == [
        (f"{IDS[4]}/zzvisit0/vowel/1/zztake", "renamed"),
        (f"{IDS[7]}/zzvisit1/vowel/1/zztake", "removed"),
    ]
    assert [row[1] for row in rows if row[0] == "Sheets"] == ["scores.csv", "zzpath.csv"]
    assert [row[4] for row in rows if row[0] == "Settings"] == ["[schedule] settle_s = 5"]
    assert ("assessments", f"{IDS[3]} / zzvisit0 / score", "value", "31.0", "30.0") in rows
    icc = "select icc from repeatability where feature = 'pitch_mean_hz'"
    values = tuple(str(query(study, icc)[0][0]) for study in (marked, changed))
    assert ("repeatability", "all / vowel / praat / pitch_mean_hz", "icc", *values) in rows
    assert any(row[:2] == ("Tables", "endpoints") for row in rows)
    assert not any(row[0] == "Versions" for row in rows)
