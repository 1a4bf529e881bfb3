import shutil

import duckdb
import pandas as pd
import pytest
import yaml

from speechmart.sql.registry import load_tables
from speechmart.warehouse.deidentify import ALLOWED, Deidentifier
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.sharing_key import read_key
from studies import command, query
from traces import IDS, MARKERS, files_holding


@pytest.fixture(scope="module")
def exported(marked, tmp_path_factory):
    """The study, the folder of its exports, and what the first of them printed."""
    study = shutil.copytree(marked, tmp_path_factory.mktemp("own") / "zzfolder", symlinks=True)
    folder, said = tmp_path_factory.mktemp("shared"), []
    for name, *options in [
        ["all.duckdb"],
        ["long.parquet", "--level", "session", "--release", "v1"],
        ["wide.csv", "--participants", "--scores", "--keep", "arm"],
    ]:
        done = command("export", folder / name, "--study", study, "--deidentify", *options)
        assert done.returncode == 0, done.stderr
        said.append(done.stdout)
    return study, folder, said[0]


def test_no_marker_or_hash_is_in_any_byte(exported):
    study, folder, _ = exported
    hashes = query(study, "select sha256, content_key from recording_features")
    assert {word for _, word in files_holding(study / "warehouse/frozen", *MARKERS)} >= set(
        MARKERS
    ) - {"zzfolder"}
    assert files_holding(folder, *MARKERS, *(text for pair in hashes for text in pair)) == []
    assert len(list(folder.iterdir())) == 4


def test_ids_are_stable_and_the_key_leads_back_to_the_right_values(exported):
    study, folder, _ = exported
    key = read_key(Layout(study))
    assert Layout(study).sharing_key.stat().st_mode & 0o077 == 0
    wide = pd.read_csv(folder / "wide.csv").set_index(["participant_id", "session_id"])
    assert set(pd.read_parquet(folder / "long.parquet").participant_id) == set(key.values())
    pitch = "select participant_id, session_id, value from features where feature = 'pitch_mean_hz'"
    for name, session, value in query(study, pitch):
        visit = int(session[-1])
        row = wide.loc[key[name], visit + 1]
        assert row["praat.pitch_mean_hz"] == pytest.approx(value, rel=1e-12)
        assert (row["day"], row["assessments.score"]) == (
            2 * visit,
            40 - 3 * IDS.index(name) + visit,
        )
    assert sorted(set(wide.age)) == [60, 62, 63, 64, 65, 66, 67, 90]
    assert set(wide.arm) == {"A", "B"}
    assert [c for c in wide if c.startswith("assessments.")] == ["assessments.score"]
    assert list(wide.index) == sorted(wide.index)
    described = pd.read_csv(folder / "wide.dictionary.csv").set_index("column")
    assert list(described.index) == list(pd.read_csv(folder / "wide.csv"))
    assert described.description.notna().all()
    assert described.unit["praat.pitch_mean_hz"] == "Hz"


def test_the_iccs_are_the_study_s_and_small_groups_are_reported(exported):
    study, folder, said = exported
    iccs = "select feature, icc from repeatability where feature_set = 'praat' order by all"
    with duckdb.connect(folder / "all.duckdb", read_only=True) as shared:
        assert shared.execute(iccs).fetchall() == query(study, iccs)
        ranks = "select feature, rank from endpoints where feature_set = 'praat' order by all"
        assert shared.execute(ranks).fetchall() == query(study, ranks) != []
    options = ["--participant", "participant_id", "--occasion", "session_id"]
    pd.read_csv(folder / "wide.csv")[[*options[1::2], "praat.pitch_mean_hz"]].to_csv(
        study / "t.csv", index=False
    )
    command("repeatability", study / "t.csv", *options, "--output", study / "again.csv")
    expected = dict(query(study, iccs))["pitch_mean_hz"]
    assert pd.read_csv(study / "again.csv").icc[0] == pytest.approx(expected, abs=1e-6)
    assert "all, other, over 89: 1" in said


def test_new_tables_new_columns_and_embeddings_stay_behind(marked, tmp_path):
    shutil.copyfile(marked / "warehouse/frozen/v1/speechmart.duckdb", tmp_path / "own.duckdb")
    (tmp_path / "out").mkdir()
    with duckdb.connect(tmp_path / "own.duckdb") as release:
        release.execute("""
            create table later as select 'zzlater' as anything;
            alter table repeatability add column who varchar default 'zzlater';
            update feature_values set feature_set = 'embedding', feature = 'zzlater'
                where feature = 'pitch_mean_hz';
            update sessions set day = day + 47000;
            update participants set cohort = 'like ZZID57' where sex = 'F'
        """)
        Deidentifier(release, {name: name[::-1] for name in IDS}, []).write(
            tmp_path / "out/x.duckdb"
        )
    assert files_holding(tmp_path / "out", "zzlater", *MARKERS) == []
    with duckdb.connect(tmp_path / "out/x.duckdb") as shared:
        assert shared.execute("select max(day) from sessions").fetchall() == [(4,)]


def test_all_that_is_allowed_exists():
    for table, columns in yaml.safe_load(ALLOWED.read_text()).items():
        assert set(columns.split()) - {"NUMBERS"} <= load_tables()[table].columns.keys(), table
