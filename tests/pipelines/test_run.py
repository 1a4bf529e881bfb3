import os
import random
import shutil
import subprocess
import sys
from unittest.mock import Mock

import dagster as dg
import pytest

from speechmart import open_study
from speechmart.features.extract import extract_recording
from speechmart.inventory.scan import take_inventory
from speechmart.pipelines.definitions import JOB, build_definitions
from speechmart.pipelines.instance import open_instance
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.warehouse import index
from speechmart.warehouse.inputs import changes_since_release, scan
from speechmart.warehouse.layout import Layout
from studies import (
    PEOPLE,
    SETTINGS,
    all_tables,
    assert_same_tables,
    at_startup,
    command,
    query,
    record,
)

VALUES = "select recording_id, feature_set, feature, value from features"


def test_the_design_tables_are_published(published):
    assert query(published, "select count(*), count(distinct feature) from features") == [
        (12 * 114, 114)
    ]
    assert query(published, "select count(*), count(icc) > 90 from repeatability") == [(114, True)]
    assert query(published, "from check_results where failure is not null") == []


def test_the_run_is_in_dagsters_history(published):
    with open_instance(Layout(published)) as instance:
        assert not instance.telemetry_enabled
        assert [(run.job_name, run.is_success) for run in instance.get_runs()] == [(JOB, True)]
        event = instance.get_latest_materialization_event(dg.AssetKey("recordings"))
    assert event.asset_materialization.metadata["dagster/row_count"].value == 12


def test_an_unchanged_study_is_not_run_and_imports_no_dagster(published):
    done = command("run", published, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "Nothing has changed" in done.stdout
    assert "0 left out" in done.stdout
    assert not {"dagster", "pandas"} & {line.split()[-1] for line in done.stderr.splitlines()}


def test_only_what_changed_is_extracted_and_an_open_reader_keeps_its_snapshot(study):
    before = set(query(study, VALUES))
    reader = open_study(study)
    record(study, "PAT-ALPHA", 1, seed=1)
    (study / "audio/PAT-BRAVO/2/vowel.wav").unlink()
    (study / "audio/PAT-DELTA").rename(study / "audio/PAT-ECHO")
    sources = scan(Layout(study), ["audio"])

    assert run_study(study) == 1

    after = {(row[0].replace("ECHO", "DELTA"), *row[1:]) for row in query(study, VALUES)}
    assert {row[0] for row in after - before} == {"PAT-ALPHA/1/vowel/1/1"}
    assert {row[0] for row in before} - {row[0] for row in after} == {"PAT-BRAVO/2/vowel/1/1"}
    assert set(reader.connection.execute(VALUES).fetchall()) == before
    assert scan(Layout(study), ["audio"]) == sources  # never written to

    record(study, "PAT-ALPHA", 4)
    status = command("status", study).stdout
    assert "1 new: audio/PAT-ALPHA/4/vowel.wav" in status


def test_a_changed_setting_extracts_again_and_afresh_does_on_request(study):
    before = query(study, f"{VALUES} order by all")
    assert run_study(study, afresh_participants=["pat-alpha"], afresh_feature_sets=["praat"]) == 3
    assert query(study, f"{VALUES} order by all") == before
    with open_instance(Layout(study)) as instance:
        logged = [entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id)]
        keys = [dg.AssetKey(f"extracted_{name}") for name in ("praat", "egemaps")]
        events = map(instance.get_latest_materialization_event, keys)
        assert [e.asset_materialization.metadata["extracted"].value for e in events] == [3, 0]
    assert {"Extracting 3 of 12 recordings: praat.", "Extracted 3 of 3."} <= set(logged)
    with (study / "study.toml").open("a") as settings:
        settings.write("[audio]\nsample_rate = 8000\n")
    assert run_study(study) == 12
    assert query(study, f"{VALUES} order by all") != before


def test_a_step_is_skipped_until_its_parents_or_settings_change(study):
    def skipped():
        run_study(study)
        with open_instance(Layout(study)) as instance:
            keys = map(dg.AssetKey, ("repeatability", "repeatability_shares", "assessments"))
            events = instance.get_latest_materialization_events(list(keys))
        return {
            k.path[-1] for k, e in events.items() if "unchanged" in e.asset_materialization.metadata
        }

    (study / "scores.csv").write_text("participant,rate\nPAT-ALPHA,100\n")
    with (study / "study.toml").open("a") as settings:
        settings.write('[[assessments]]\npath = "scores.csv"\ncolumns = { rate = "rate" }\n')
    assert skipped() == {"repeatability", "repeatability_shares"}
    with (study / "study.toml").open("a") as settings:
        settings.write("[repeatability]\nmax_sessions = 2\n")
    assert skipped() == {"assessments"}
    assert query(study, "select distinct n_sessions from repeatability") == [(8,)]


def test_bad_files_are_listed_and_the_rest_go_on(study):
    (study / "audio/PAT-ALPHA/1/vowel.wav").write_bytes(b"")
    (study / "audio/PAT-ALPHA/2/vowel.wav").write_bytes(b"not audio at all" * 99)
    shutil.copy(study / "audio/PAT-BRAVO/1/vowel.wav", study / "audio/PAT-BRAVO/2/vowel.wav")
    os.truncate(study / "audio/PAT-ALPHA/3/vowel.wav", 10**11)  # sparse, and never to be read
    done = command("run", study)
    assert done.returncode == 0
    assert query(study, "select path from problems where code = 'too_large'") == [
        ("audio/PAT-ALPHA/3/vowel.wav",)
    ]
    assert "9 used, 3 left out" in done.stdout
    problems = query(study, "select path, severity from problems where path is not null order by 1")
    assert problems == [
        ("audio/PAT-ALPHA/1/vowel.wav", "error"),
        ("audio/PAT-ALPHA/2/vowel.wav", "error"),
        ("audio/PAT-ALPHA/3/vowel.wav", "error"),
        ("audio/PAT-BRAVO/1/vowel.wav", "warning"),
        ("audio/PAT-BRAVO/2/vowel.wav", "warning"),
    ]
    failed = query(study, "select check_name from check_results where failure is not null")
    assert sorted(failed) == [("distinct_audio",), ("nothing_left_out",)]
    with open_instance(Layout(study)) as instance:
        logged = [entry.user_message for entry in instance.all_logs(instance.get_runs()[0].run_id)]
        event = instance.get_latest_materialization_event(dg.AssetKey("problems"))
    assert any("Left out" in line and "PAT-ALPHA/2/vowel.wav" in line for line in logged)
    assert any("4 changed: audio/PAT-ALPHA/1/vowel.wav" in line for line in logged)
    shown = [row.data for row in event.asset_materialization.metadata["preview"].records]
    errors = query(study, "select message from problems where severity = 'error' order by code")
    assert {row["message"] for row in shown[:3]} == {message for (message,) in errors}
    assert "duplicate_audio" in command("status", study).stdout


def test_exclusions_apply_to_files_and_to_feature_tables(study):
    rows = "".join(f"{name},{n},{len(name) + n}\n" for name in PEOPLE for n in (1, 2))
    (study / "other.csv").write_text(f"participant,session,loudness\n{rows}")
    with (study / "study.toml").open("a") as settings:
        settings.write('[[feature_tables]]\nname = "other"\npath = "other.csv"\n')
        settings.write('[[exclusions]]\nparticipant = "PAT-ALPHA"\nreason = "a cold"\n')
    run_study(study)
    assert set(query(study, "select distinct feature_set, participant_id from features")) == {
        (name, person) for name in ("egemaps", "other", "praat") for person in PEOPLE[1:]
    }
    assert query(study, "select distinct n_participants from repeatability") == [(3,)]


def test_a_file_that_changes_while_it_is_read_is_read_again(study, monkeypatch):
    from speechmart.assets import extraction

    def change_it_first(*arguments, extract=extraction.extract_missing):
        record(study, "PAT-ALPHA", 4, seed=2)
        return extract(*arguments)

    record(study, "PAT-ALPHA", 4, seed=1)
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "extract_missing", change_it_first)
        run_study(study)
    assert query(study, "select code from problems where severity = 'error'") == [
        ("changed_while_read",)
    ]
    assert run_study(study) == 1
    assert query(study, "select count(*) from recordings where status = 'ok'") == [(13,)]


def test_a_failed_blocking_check_leaves_the_last_release(published, study, monkeypatch):
    def miscount(*arguments, real=index.index_batches):
        frames = real(*arguments)
        frames["recording_features"]["n_features"] += 1
        return frames

    monkeypatch.setattr(index, "index_batches", miscount)
    (study / "audio/PAT-BRAVO/2/vowel.wav").unlink()
    with pytest.raises(InputError, match="Check `feature_counts` of `feature_values` failed"):
        run_study(study)
    assert_same_tables(all_tables(study), all_tables(published))


@pytest.mark.parametrize("is_left_empty", [False, True])
def test_a_vanished_source_folder_stops_the_run(study, is_left_empty):
    shutil.rmtree(study / "audio")
    if is_left_empty:
        (study / "audio").mkdir()
    with pytest.raises(InputError, match="audio"):
        run_study(study)
    assert query(study, "select count(*) from features") == [(12 * 114,)]


@pytest.mark.parametrize(
    "fault", [ZeroDivisionError(), OSError("dlopen: Library not loaded: libomp.dylib")]
)
def test_a_fault_in_speechmart_or_an_installation_is_raised_as_it_is(study, monkeypatch, fault):
    monkeypatch.setattr("speechmart.assets.inventory.take_inventory", Mock(side_effect=fault))
    with pytest.raises(type(fault)) as raised:
        run_study(study)
    assert raised.value is fault


def test_a_fault_in_a_reader_is_not_blamed_on_the_file(study, monkeypatch):
    settings = load_study(study)
    recording = take_inventory(settings).recordings[0]
    fault = TypeError("open() got an unexpected keyword argument")
    monkeypatch.setattr("speechmart.features.extract.locate", Mock(side_effect=fault))
    with pytest.raises(TypeError, match=r"(?s)unexpected keyword.*PAT-ALPHA/1/vowel.wav"):
        extract_recording(settings, recording, ["praat"])


def test_a_second_run_is_refused(study):
    with Layout(study).lock(wait=False):
        refused = command("run", study)
    assert refused.returncode == 1
    assert "Another run" in refused.stderr


def test_a_rerun_of_one_asset_is_published_only_with_all_that_follows_it(study):
    run_study(study)
    (study / "audio/PAT-BRAVO/2/vowel.wav").unlink()
    job = build_definitions(study).resolve_job_def(JOB)
    assert job.execute_in_process(asset_selection=[dg.AssetKey("listed_recordings")]).success
    with pytest.raises(InputError, match="Stale"):
        job.execute_in_process(asset_selection=[dg.AssetKey("release")])
    assert query(study, "select count(*) from recordings") == [(12,)]
    assert run_study(study) == 0
    assert query(study, "select count(*) from recordings") == [(11,)]

    for name in ("repeatability", "session_features", "extracted_praat"):
        result = job.execute_in_process(asset_selection=[dg.AssetKey(name)])
        (event,) = result.get_asset_materialization_events()
        assert "unchanged" not in event.materialization.metadata
    assert changes_since_release(Layout(study)).other == ["a step was rerun or has work left"]


def test_a_lost_build_database_or_batch_is_made_again(published, study):
    (study / "warehouse/build/build.duckdb").write_bytes(b"cut short")
    assert run_study(study) == 0
    ((file,),) = query(study, "select min(file) from parquet_files")
    (study / "warehouse/batches" / file).unlink()
    ((file,),) = query(study, "select max(file) from parquet_files")
    (study / "warehouse/batches" / file).write_bytes(b"PAR1 cut short")
    assert run_study(study) > 0
    assert_same_tables(all_tables(study), all_tables(published))


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in range(1, 6))]
)
def test_any_order_of_changes_ends_like_a_fresh_run(study, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("speechmart.warehouse.planned.SAMPLED", 1)  # as in a large study
    draw = random.Random(seed)

    def edit_sheet():
        rows = "".join(f"{n},{draw.choice('xxy')},{draw.randint(1, 3)}\n" for n in PEOPLE)
        (study / "people.csv").write_text(f"participant,cohort,rate\n{rows}")

    def edit_settings():
        sheets = '[[participants]]\npath = "people.csv"\n'
        sheets += '[[assessments]]\npath = "people.csv"\ncolumns = { rate = "rate" }\n'
        design = f"[repeatability]\nmax_sessions = {draw.randint(2, 4)}\n"
        excluded = f'[[exclusions]]\nsession = "{draw.randint(1, 6)}"\nreason = "a cold"\n'
        (study / "study.toml").write_text(SETTINGS + sheets + design + excluded)

    def edit_audio():
        for _ in range(5):
            path = record(study, draw.choice(PEOPLE), draw.randint(1, 5), seed=draw.randint(0, 2))
            if draw.random() < 0.3:
                path.unlink()
            elif draw.random() < 0.15:
                path.write_bytes(path.read_bytes()[:30])

    edit_sheet()
    edit_settings()
    for edit in draw.sample([edit_audio] * 4 + [edit_sheet, edit_settings], 6):
        edit()
        run_study(study)
    fresh = shutil.copytree(study, tmp_path / "fresh", ignore=shutil.ignore_patterns("warehouse"))
    run_study(fresh)
    assert_same_tables(all_tables(study), all_tables(fresh))


def test_a_study_without_opensmile_never_loads_it(study, tmp_path):
    settings = study / "study.toml"
    settings.write_text(settings.read_text().replace('"egemaps", ', ""))
    # ctypes leaves no trace in sys.modules, so every process, workers too, logs what it opens.
    log = tmp_path / "libraries.txt"
    hook = f"""
import sys
def note(event, arguments):
    if event == "ctypes.dlopen":
        with open({str(log)!r}, "a") as file:
            print(arguments[0], file=file)
sys.addaudithook(note)
"""
    env = os.environ | at_startup(tmp_path, hook)
    script = (
        "import sys; from speechmart.pipelines.run import run_study; run_study(sys.argv[1]);"
        "assert not {'opensmile', 'sklearn', 'spacy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, study], check=True, env=env)
    assert "SMILE" not in log.read_text()
    loads = "from speechmart.features import egemaps; egemaps.EGEMAPS.catalog({})"
    subprocess.run([sys.executable, "-c", loads], check=True, env=env)
    assert "SMILE" in log.read_text()
    assert query(study, "select distinct feature_set from features") == [("praat",)]
