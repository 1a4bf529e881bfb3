"""Missing-value codes, ranges, totals, sheets of one row a measure, and sheets by pattern."""

import numpy as np
import pandas as pd
import pytest

from speechmart.inventory.watched import watched_paths
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from study_folders import inventory_of, messages, rows

AUDIO = '[[recordings]]\npath = "{participant}.wav"\n'
SCORES = '[[assessments]]\npath = "s.csv"\n'
TABLE = '[[feature_tables]]\nname = "t"\npath = "s.csv"\n'


def scores_of(folder, settings, sheet):
    return inventory_of(folder, AUDIO + SCORES + settings, ["A.wav"], {"s.csv": sheet})


def test_codes_are_missing_and_listed_in_every_kind_of_column(tmp_path):
    sheet = "participant,age,sex,frs,f0\n999,999,9,-99,-99\n"
    sheet += "".join(f"{n},{50 + n},{'FM'[n % 2]},{30 + n},{100.5 + n}\n" for n in range(6))
    found = inventory_of(tmp_path, TABLE + 'assessments = ["frs"]', [], {"s.csv": sheet})
    assert rows(found.participants, "participant_id", "age", "sex")[-1] == ("999", None, None)
    assert list(found.scores["value"]) == list(range(30, 36))
    assert np.isnan(found.feature_tables[0].values[:, 0]).tolist() == [True] + [False] * 6
    listed = " ".join(messages(found, "missing_code"))
    assert all(f"cell {letter}2" in listed for letter in "BCDE")


@pytest.mark.parametrize(
    ("setting", "values", "codes"),
    [
        ("", [1, 2, 3, 4, 50], ["missing_code"]),
        ("missing = []", [1, 2, 3, 4, 50, 999], []),
        ("missing = [4, 999]", [1, 2, 3, 50], []),
        ("ranges = { x = [0, 1000] }", [1, 2, 3, 4, 50, 999], []),
        ("ranges = { x = [0, inf] }", [1, 2, 3, 4, 50], ["missing_code"]),
        ("ranges = { x = [2, 48] }", [2, 3, 4], ["out_of_range"]),
    ],
)
def test_the_study_declares_codes_and_ranges(tmp_path, setting, values, codes):
    sheet = "participant,day,X\nA,1,1\nA,2,2\nA,3,3\nA,5,4.0\nA,4,50\nA,6,999\n"
    found = scores_of(tmp_path, f'columns = {{ x = "X" }}\n{setting}', sheet)
    assert list(found.scores["value"]) == values
    assert found.scores["day"].notna().all()
    assert [problem.code for problem in found.problems] == codes


def test_a_misspelt_range_or_item_stops_the_run(tmp_path):
    for setting in ("ranges = { y = [0, 4] }", 'totals = { t = ["x", "y"] }'):
        with pytest.raises(InputError, match="'y', which is no column"):
            scores_of(tmp_path, f'columns = {{ x = "X" }}\n{setting}', "participant,X\nA,1\n")


def test_a_total_needs_every_item(tmp_path):
    settings = """columns = { speech = "Q1" }\nmissing = ["ND"]\nranges = { Q3 = [0, 4] }
totals = { bulbar = ["speech", "Q2", "Q3"] }"""
    sheet = "participant,day,Q1,Q2,Q3\nA,0,4,3,2\nA,9,4,nd,2\nA,20,3,3,7\nA,30,,,\n"
    found = scores_of(tmp_path, settings, sheet)
    assert rows(found.scores.query("measure != 'speech'"), "measure", "day", "value") == [
        ("bulbar", 0, 9)
    ]
    assert "2 in all" in messages(found, "incomplete_total")[0]


def test_one_row_a_measure(tmp_path):
    settings = """columns = { measure = "Test", value = "Result" }\nranges = { FVC = [0, 150] }
totals = { both = ["q1", "q2"] }"""
    sheet = (
        "participant,day,Test,Result\nA,0,q1,4\nA,0,q2,3\nA,0,FVC,200\nA,9,fvc,99\nA,0,Onset,arm"
    )
    found = scores_of(tmp_path, settings, sheet)
    assert rows(found.scores, "measure", "value", "label", "cell") == [
        ("q1", 4, None, "D2"),
        ("q2", 3, None, "D3"),
        ("FVC", 99, None, "D5"),
        ("Onset", None, "arm", "D6"),
        ("both", 7, None, "D2"),
    ]


def test_pvqd_s_ratings_equal_their_published_means(shared, tmp_path):
    folder = (shared / "data/pvqd").as_posix()
    settings = f"""[[recordings]]\npath = "{folder}/audio/{{participant}}.flac"
[[participants]]\npath = "{folder}/demographics.csv"
[[assessments]]\npath = "{folder}/ratings.csv"
columns.participant = "File"
columns.measure = "Characteristics"
columns.value = "Average all ratings all times"
[ids]\naliases = {{ ST2004 = "SJ2004" }}"""
    found = inventory_of(tmp_path, settings)
    wide = found.scores.pivot(index="participant_id", columns="measure", values="value")
    expected = pd.read_csv(f"{folder}/scores.csv", index_col="participant")
    np.testing.assert_allclose(wide.loc[expected.index], expected, atol=0.0051)
    assert wide.shape == (143, 6) and found.scores["for_every_session"].all()
    assert set(found.participants["sex"].dropna()) == {"F", "M"}
    assert not {"unlisted_participant", "missing_code"} & {p.code for p in found.problems}


def test_bids_sheets(tmp_path):
    settings = """[[recordings]]
path = "sub-{participant}/ses-{session}/audio/*_task-{task}.wav"
[[participants]]\npath = "participants.tsv"
[[sessions]]\npath = "sub-{participant}/*sessions.tsv"
[[assessments]]\npath = "phenotype/*.tsv"\ncolumns = { vhi = "vhi_total", phq = "phq_total" }"""
    sheets = {
        "participants.tsv": "participant_id\tsex\nsub-01\tn/a\nsub-02\tfemale\n",
        "sub-01/sub-01_sessions.tsv": "session_id\tacq_time\tage\n"
        "ses-a\t2025-03-04T09:30:00\t61\nses-b\t2024-03-04T10:00:00\t60\n",
        "sub-02/sub-02_sessions.tsv": "session_id\tacq_time\tage\nses-a\tn/a\told\n",
        "phenotype/vhi.tsv": "record_id\tvhi_session_id\tvhi_total\n01\ta\t12\n01\tb\tn/a\n",
        "phenotype/phq.tsv": "participant_id\tphq_total\nsub-02\t7\n",
    }
    paths = [
        f"sub-{p}/ses-{s}/audio/x_task-ah.wav" for p, s in [("01", "a"), ("01", "b"), ("02", "a")]
    ]
    found = inventory_of(tmp_path, settings, paths, sheets)
    assert rows(found.participants, "age", "sex") == [(60, None), (None, "F")]
    assert rows(found.sessions, "session_id", "day") == [("b", 0), ("a", 365), ("a", None)]
    assert rows(found.scores, "measure", "session_id", "value", "path") == [
        ("phq", None, 7, "phenotype/phq.tsv"),
        ("vhi", "a", 12, "phenotype/vhi.tsv"),
    ]
    assert "cell C2 of sub-02/sub-02_sessions.tsv" in messages(found, "bad_cell")[0]
    assert tmp_path / "phenotype" in watched_paths(load_study(tmp_path))
    forgetting = inventory_of(tmp_path, settings, forgotten=["2"])
    assert "sub-02/sub-02_sessions.tsv" in forgetting.forgotten_paths
    assert "sub-02" not in repr(forgetting.problems)
