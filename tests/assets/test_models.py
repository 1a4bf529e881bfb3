"""Models through a whole run, and `speechmart predict` on what it published."""

import io
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from model_data import simulate
from speechmart import open_study
from speechmart.assets import models
from speechmart.cli.main import app
from speechmart.demo.synthesis import wav_bytes
from speechmart.expectations import checks
from speechmart.inventory.recording import ListedRecording
from speechmart.modeling import new_files, store
from speechmart.modeling.columns import row_numbers
from speechmart.modeling.covariates import covariate_values
from speechmart.modeling.folds import speaker_ids
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from studies import query, record, write_study

PEOPLE = [f"P{letter}" for letter in "ACEGIKMOQSUW"]
MODELS = """
[[assessments]]
path = "scores.csv"
columns = { participant = "id", rate = "rate" }
[[models]]
name = "rate"
target = "rate"
trees = 10
folds = 3
[[models]]
name = "later"
target = "alsfrs"
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The score follows pitch. The last participant has none."""
    folder = write_study(tmp_path_factory.mktemp("study"), MODELS, PEOPLE, sessions=2)
    scores = [f"{name},{100 + 5 * n + 4 * (n % 2)}\n" for n, name in enumerate(PEOPLE[:-1])]
    (folder / "scores.csv").write_text("id,rate\n" + "".join(scores))
    run_study(folder)
    return folder


def predict(study, *arguments, model="rate"):
    options = ["--study", str(study), "--format", "csv"]
    return CliRunner().invoke(app, ["predict", model, *map(str, arguments), *options])


def rows(result):
    assert result.exit_code == 0, result.exception
    return pd.read_csv(io.StringIO(result.stdout))


def test_one_model_is_published_and_the_other_is_a_problem(study):
    found = query(study, "select model, status, n_recordings from models order by all")
    assert found == [("later", "not_trained", None), ("rate", "trained", 22)]
    ((message,),) = query(study, "select message from problems where code = 'model_not_trained'")
    assert "`later`" in message and "`alsfrs`" in message
    assert query(study, "select count(*) from selected_features where description is null") == [
        (0,)
    ]
    assert "Not trained" in str(predict(study, "x.wav", model="later").exception)
    assert "It has later, rate" in str(predict(study, "x.wav", model="other").exception)


def test_predict_equals_the_stored_model_on_the_warehouse_row(study, tmp_path):
    with open_study(study) as published:
        model, _ = store.load(study / "warehouse/models" / published.sql("from models").file.max())
        names = [f"{column.feature_set}.{column.feature}" for column in model.columns]
        wide = published.wide().set_index("recording_id")[names]
        new = published.sql("from new_predictions order by recording_id")
    expected = model.predict(wide.to_numpy(np.float32), ["vowel"] * len(wide)).set_axis(wide.index)
    found = rows(predict(study, *sorted(study.glob("audio/P[AW]/*/*.wav"))))
    numbers = ["predicted", "low", "high"]
    np.testing.assert_allclose(found[numbers], expected.loc[found.recording_id, numbers], 1e-12)
    np.testing.assert_allclose(found[numbers][2:], new[numbers], 1e-12)
    copy = shutil.copy(study / "audio/PA/1/vowel.wav", tmp_path / "anything.wav")
    assert rows(predict(study, copy)).predicted[0] == pytest.approx(found.predicted[0], 1e-12)


def test_only_files_that_are_known_to_be_of_one_visit_are_scored_together():
    model, _ = simulate(6, takes=2).run(candidate="linear", folds=2)

    def sessions(keys, one_session=False):
        recordings = [ListedRecording(who, "1", "phrase", "1", take, {}, "") for who, take in keys]
        listed = new_files._listed(model, recordings, one_session)
        return row_numbers(listed, join_tasks=True).tolist()

    assert sessions(["a1", "a2", "b1"]) == [0, 0, 1]
    assert sessions(["a1", "a1", "a2", "b1", "b2"]) == [0, 1, 2, 3, 3]  # a's paths told nothing
    assert sessions(["a1", "a1", "b1"], one_session=True) == [0, 0, 0]


def test_a_new_files_covariates_are_those_given_or_else_the_studys():
    speakers = simulate(6, takes=1)
    speakers.participants["Age"] = 40.0 + np.arange(6)
    model, _ = speakers.run(candidate="linear", folds=2, covariates="Age")
    listed = pd.DataFrame({"participant_id": ["P0002", "new"]})

    def ages(**given):
        known = new_files._with_covariates(model, listed, given, speakers.participants)
        return covariate_values(known, model.columns[-1:])[:, 0]

    np.testing.assert_array_equal(ages(), [42, np.nan])
    np.testing.assert_array_equal(ages(AGE="63"), [63, 63])
    with pytest.raises(InputError, match=r"no covariate `sex`\. It has: age"):
        ages(sex="F")


def test_a_file_unlike_the_training_data_gets_a_warning(study, tmp_path):
    hiss = tmp_path / "hiss.wav"
    hiss.write_bytes(wav_bytes(np.random.default_rng(0).normal(0, 0.1, 16000)))
    result = predict(study, study / "audio/PK/1/vowel.wav", hiss)
    assert ["Unlike" in str(warning) for warning in rows(result).warning] == [False, True]
    assert "hiss.wav: Unlike the training data" in result.stderr
    (tmp_path / "text.wav").write_text("not audio")
    assert "text.wav" in str(predict(study, tmp_path / "text.wav").exception)


def test_settings_that_changed_since_the_run(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", symlinks=True)
    settings, file = (study / "study.toml").read_text(), copy / "audio/PA/1/vowel.wav"
    (copy / "study.toml").write_text(settings.replace("trees = 10", "trees = 11"))
    assert "study.toml has changed `rate`" in predict(copy, file).stderr
    (copy / "study.toml").write_text(settings + "[audio]\nsample_rate = 8000\n")
    assert predict(copy, file).exception.code == "stale_model"


def test_a_model_is_trained_again_once_deleted_and_not_for_an_unscored_recording(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy", symlinks=True)
    (stored,) = (copy / "warehouse/models").iterdir()
    written = stored.stat().st_mtime_ns
    record(copy, "PW", 3)
    run_study(copy)
    assert [path.stat().st_mtime_ns for path in stored.parent.iterdir()] == [written]
    assert query(copy, "select count(predicted) from new_predictions") == [(3,)]
    shutil.rmtree(copy / "warehouse/models")
    assert run_study(copy) == 0
    assert len(rows(predict(copy, copy / "audio/PA/1/vowel.wav"))) == 1


def test_only_files_that_neither_release_nor_build_names_are_deleted(study, tmp_path):
    ((published,),) = query(study, "select file from models where file is not null")
    for name in (published, "new.zip", "old.zip", ".cut.zip.partial"):
        (tmp_path / name).touch()
    built = pd.DataFrame({"file": ["new.zip", None]})
    models.delete_unused(tmp_path, built, study / "warehouse/speechmart.duckdb")
    assert {path.name for path in tmp_path.iterdir()} == {published, "new.zip"}


def test_the_check_finds_a_participant_on_both_sides_of_a_fold(study):
    path = next(Path(checks.__file__).parent.rglob("training_rows.speakers_on_one_side.sql"))
    with open_study(study) as published, duckdb.connect() as scratch:
        scratch.register("recordings", published.sql("from recordings"))
        folds = published.sql("from training_rows order by recording_id")
        scratch.register("training_rows", folds)
        assert scratch.execute(path.read_text()).fetchall() == []
        scratch.register("training_rows", folds.assign(fold=folds.fold + (folds.index == 0)))
        assert scratch.execute(path.read_text()).fetchall() == [("rate", "PA")]


def test_shared_codes_and_copied_takes_link_people_and_the_check_holds_them_together():
    path = next(Path(checks.__file__).parent.rglob("training_rows.linked_speakers_on_one_side.sql"))
    people = pd.DataFrame(
        {"participant_id": [*"ABCDE"], "shared_code": ["7", "7", None, None, "8"]}
    )
    recordings = people.assign(recording_id=[*"abcde"])
    with duckdb.connect() as scratch:
        scratch.register("participants", people)
        scratch.register("recordings", recordings)
        scratch.register(
            "same_takes", pd.DataFrame({"recording_id": ["c"], "other_recording_id": "d"})
        )
        speakers = speaker_ids(people.participant_id, scratch.sql(models.LINKS).df())
        assert speakers.tolist() == [*"AACCE"]
        for folds, failing in ((speakers, []), (people.participant_id, [("m", "A"), ("m", "C")])):
            rows = recordings.assign(model="m", protocol="speaker", fold=folds)
            scratch.register("training_rows", rows)
            assert sorted(scratch.execute(path.read_text()).fetchall()) == failing


def test_no_learner_is_imported_until_a_model_is_trained():
    code = (
        "import sys, speechmart.modeling.new_files, speechmart.cli.predict;"
        "assert 'dagster' not in sys.modules;"
        "import speechmart.assets.models;"
        "assert not {'sklearn', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
