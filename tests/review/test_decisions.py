"""review.csv, as the app writes it and as people and spreadsheets edit it."""

import csv
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from clinical_measures import room_noise
from speechmart.demo.synthesis import wav_bytes
from speechmart.features.extract import extract_recording
from speechmart.features.plan import make_plan
from speechmart.inventory.decisions import Decision, short_hash
from speechmart.inventory.files import hash_file
from speechmart.inventory.scan import take_inventory
from speechmart.modeling.new_files import require_same_method
from speechmart.problems import InputError
from speechmart.review.sheet import append_decision
from speechmart.settings.load import load_study
from speechmart.warehouse.forget import erase
from speechmart.warehouse.layout import Layout
from studies import record, write_study

FIRST, SECOND = "008/2024-03-01/vowel/1/1", "008/2024-03-02/vowel/1/1"


@pytest.fixture
def folder(tmp_path):
    write_study(tmp_path, people=["008", "P2"], sessions=2)
    for session in (1, 2):
        (tmp_path / f"audio/008/{session}").rename(tmp_path / f"audio/008/2024-03-0{session}")
    (tmp_path / "warehouse").mkdir()
    return tmp_path


def listed(folder, sheet=None, forgotten=()):
    if sheet is not None:
        (folder / "review.csv").write_bytes(sheet if isinstance(sheet, bytes) else sheet.encode())
    found = take_inventory(load_study(folder), set(forgotten).__contains__)
    problems = [problem for problem in found.problems if "decision" in problem.code]
    return {recording.recording_id: recording for recording in found.recordings}, problems


def decide(folder, name, **decision):
    recording = take_inventory(load_study(folder)).before_review
    (recording,) = [each for each in recording if each.recording_id == name]
    file_hash = short_hash(hash_file(folder / recording.path))
    append_decision(Layout(folder), recording, Decision(**decision, file_hash=file_hash))


def test_the_last_row_wins_and_columns_may_be_absent(folder):
    sheet = "Participant,Session,Decision,Reason\nP2,1,exclude,a cough\np2,2,Exclude,\nP2,1,keep,\n"
    recordings, problems = listed(folder, sheet)
    assert {name for name, each in recordings.items() if each.excluded} == {"P2/2/vowel/1/1"}
    assert problems == []


def test_corrections_change_one_recording_only(folder):
    before, _ = listed(folder)
    sheet = "participant,session,start_s,pitch_floor_hz,channel\nP2,1,0.15,300,1\n"
    after, _ = listed(folder, sheet)
    (name,) = [name for name in before if before[name] != after[name]]
    assert after[name].span == (0.15, math.inf)
    features, values = extract_recording(load_study(folder), after[name], ["praat"])["praat"]
    pitch_hz = values.values[[feature.name for feature in features].index("pitch_mean_hz")]
    assert not pitch_hz < 300  # the voice is below 200 Hz


def test_an_empty_row_takes_a_decision_back(folder):
    before, _ = listed(folder)
    decide(folder, FIRST, decision="exclude", reason="noise")
    assert listed(folder)[0][FIRST].excluded == "In review: noise"
    decide(folder, FIRST)
    assert listed(folder)[0] == before


def test_keep_brings_back_a_recording_in_which_no_voice_was_found(folder):
    name, study = "P2/1/vowel/1/1", load_study(folder)
    (folder / "audio/P2/1/vowel.wav").write_bytes(wav_bytes(room_noise(1, 0.0008)))
    with pytest.raises(InputError, match="no voice"):
        extract_recording(study, plain := listed(folder)[0][name], ["praat"])
    kept = listed(folder, "participant,session,decision\nP2,1,keep")[0][name]
    assert np.isfinite(extract_recording(study, kept, ["praat"])["praat"][1].values).any()

    # The refusal that is stored must not answer for it, and `predict` must see the same method.
    before, after = (make_plan(study, [r], {r.path: ""}, ["praat"]).jobs[0] for r in (plain, kept))
    assert before.readings != after.readings
    recipe = {"feature_set": "praat", "task": "vowel", **after.sets["praat"].provenance}
    require_same_method(study, plain, ["praat"], pd.DataFrame([recipe]))


def test_decisions_survive_a_spreadsheet(folder):
    decide(folder, FIRST, decision="keep", start_s=0.05, end_s=0.35)
    decide(folder, SECOND, decision="exclude", reason='=1+1; "très" bruyant')
    expected, _ = listed(folder)
    with (folder / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert rows[1][header.index("reason")].startswith("'=")  # no spreadsheet runs it

    # As a German Excel saves it, with a column of the reviewer's own.
    respelt = {"008": "8", "2024-03-01": "01.03.2024", "2024-03-02": "02.03.2024"}
    respelt |= {"0.05": "0,05", "0.35": "0,35"}
    with (folder / "review.csv").open("w", encoding="cp1252", newline="") as file:
        rows = [[respelt.get(cell, cell) for cell in row] + ["heard twice"] for row in rows]
        csv.writer(file, delimiter=";").writerows([[*header, "Notiz"], *rows, [""] * 3])
    assert listed(folder) == (expected, [])

    decide(folder, "P2/1/vowel/1/1", decision="keep", end_s=0.3)
    recordings, _ = listed(folder)
    assert [recordings[name] for name in (FIRST, SECOND)] == [expected[FIRST], expected[SECOND]]
    assert recordings["P2/1/vowel/1/1"].span == (0, 0.3)
    assert (folder / "review.csv").read_text(encoding="utf-8").count("heard twice") == 2


def test_a_decision_about_a_file_that_has_changed_is_listed_and_not_applied(folder):
    decide(folder, "P2/1/vowel/1/1", decision="exclude", reason="noise")
    record(folder, "P2", 1, seed=5)
    recordings, (problem,) = listed(folder)
    assert not recordings["P2/1/vowel/1/1"].excluded
    assert (problem.code, problem.path) == ("outdated_decision", "audio/P2/1/vowel.wav")


def test_a_row_about_nothing_is_listed_unless_the_person_was_forgotten(folder):
    sheet = "participant,session,decision\nP2,9,exclude\n"
    assert [problem.code for problem in listed(folder, sheet)[1]] == ["unused_decision"]
    assert listed(folder, forgotten=["p2"])[1] == []


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("participant,decision\nP2,drop", "decision is 'drop'"),
        ("participant,start_s,end_s\nP2,2,1", "start_s"),
        ("participant,start_s\nP2,soon", "start_s is 'soon'"),
        ("participant,pitch_floor_hz\nP2,900", "pitch_floor_hz must be below"),
        ("participant,channel\nP2,1.5", "channel"),
    ],
)
def test_a_mistake_is_listed_with_its_row_and_stays_in_the_sheet(folder, sheet, cause):
    before, _ = listed(folder)
    after, problems = listed(folder, sheet)
    assert after == before
    assert f"Row 2 of review.csv is not applied: {cause}" in problems[0].message
    decide(folder, FIRST, decision="keep")
    assert listed(folder)[1] == problems


def test_a_sheet_that_names_nobody_is_refused(folder):
    with pytest.raises(InputError, match=r"review\.csv: no column 'participant'"):
        listed(folder, "who,decision\nP2,keep")


def test_decisions_made_at_once_are_all_kept(folder):
    recording = next(iter(listed(folder)[0].values()))
    decisions = [Decision("keep", reason=f"number {n}") for n in range(12)]
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda each: append_decision(Layout(folder), recording, each), decisions))
    with (folder / "review.csv").open(encoding="utf-8-sig") as file:
        assert {row["reason"] for row in csv.DictReader(file)} == {d.reason for d in decisions}


def test_a_write_that_dies_leaves_the_sheet_as_it_was(folder, monkeypatch):
    decide(folder, FIRST, decision="keep")
    before = (folder / "review.csv").read_bytes()
    monkeypatch.setattr("os.fsync", lambda file: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        decide(folder, SECOND, decision="keep")
    assert (folder / "review.csv").read_bytes() == before


def test_forget_erases_a_persons_decisions_and_keeps_the_others(folder):
    decide(folder, FIRST, decision="exclude", reason="a cough")
    decide(folder, "P2/1/vowel/1/1", decision="exclude", reason="très faible")
    with (layout := Layout(folder)).lock(wait=False):
        erase(layout, ["8"])
    assert "cough" not in (folder / "review.csv").read_text(encoding="utf-8")
    assert listed(folder)[0]["P2/1/vowel/1/1"].excluded == "In review: très faible"
