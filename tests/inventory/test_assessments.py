"""From sheets of scores through the SQL models."""

import duckdb
import pandas as pd
import pytest

from speechmart.sql.registry import load_tables
from study_folders import inventory_of, messages

AUDIO = '[[recordings]]\npath = "{participant}/{session}.wav"\n'
SCORES = '[[assessments]]\npath = "scores.csv"\ncolumns = { frs = "frs" }\n'
RATES = """[[assessments]]
path = "scores.csv"
columns.participant = "Subject ID"
columns.session = "Session ID"
columns.intelligibility_pct = "Speech Intelligibility (%)"
columns.speaking_rate_wpm = "Speaking Rate (WPM)"
columns.intelligible_rate_wpm = "Intelligible Rate (WPM)"
"""
RATE_HEADER = (
    "Subject ID,Session ID,Speech Intelligibility (%),Speaking Rate (WPM),Intelligible Rate (WPM)\n"
)
MODELS = (
    "stg_score_matches stg_intelligible_rates assessments unmatched_assessments assessment_problems"
)


@pytest.fixture(scope="module")
def tables():
    return load_tables()


@pytest.fixture
def build(tmp_path, tables):
    def run(settings, sessions, scores):
        paths = [f"{session}.wav" for session in sessions]
        found = inventory_of(tmp_path, settings, paths, {"scores.csv": scores})
        database = duckdb.connect()
        for name, frame in {"sessions": found.sessions, "listed_scores": found.scores}.items():
            assert list(frame) == list(tables[name].columns)
            casts = ", ".join(f"{c}::{kind} as {c}" for c, kind in tables[name].types.items())
            database.from_df(frame).project(casts).create(name)
        for name in MODELS.split():
            database.execute(f"create table {name} as {tables[name].sql}")
            assert database.table(name).columns == list(tables[name].columns)
        return lambda query: database.execute(query).fetchall()

    return run


def test_dated_scores_match_the_nearest_session(build):
    scores = """participant,date,frs
A,2024-03-02,40
A,2024-03-06,39
A,2024-03-17,38
A,2024-03-18,37
A,2024-05-01,30
B,2024-03-01,48
C,2024-03-01,47
"""
    sql = build(AUDIO + SCORES, ["A/2024-03-01", "A/2024-03-10", "B/first"], scores)
    assert sql("select session_id, value, gap_days from assessments") == [
        ("2024-03-01", 40, 1),
        ("2024-03-10", 39, 4),
    ]
    assert sql("select value, reason, gap_days, cell from unmatched_assessments") == [
        (38, "closer_score", 7, "C4"),
        (37, "too_far", 8, "C5"),
        (30, "too_far", 52, "C6"),
        (48, "undated_sessions", None, "C7"),
        (47, "no_recordings", None, "C8"),
    ]
    assert sql("from assessment_problems where message like '2 scores are not used%match_days%'")


def test_days_match_within_match_days_and_a_tie_goes_to_the_earlier_session(build):
    settings = AUDIO.replace("session", "day") + SCORES + "match_days = 10"
    sql = build(settings, ["A/0", "A/20"], "participant,day,frs\nA,10.5,40\n")
    assert sql("select session_id, gap_days from assessments") == [("0", 10)]


def test_a_score_whose_cell_for_the_time_is_blank_is_unmatched(build):
    scores = "participant,session,frs\n8,,mild\n8,02,severe\n8,3,mild\n8,,severe\n"
    sql = build(AUDIO + SCORES, ["08/1", "08/2"], scores)
    assert sql("select session_id, value, label from assessments") == [("2", None, "severe")]
    assert sql("select reason from unmatched_assessments") == [
        ("no_date",),
        ("no_such_session",),
        ("no_date",),
    ]


@pytest.mark.parametrize(
    ("header", "cell", "setting", "matched"),
    [
        ("Assessed on", "2022-01-10", "", 0),
        ("Datum", "10.01.2022", "", 0),
        ("Visit", "2", "", 0),
        ("Assessed on", "2022-01-10", "every_session = true", 2),
        ("Date of birth", "1950-01-10", "", 2),
        ("Room", "45355", "", 2),
    ],
)
def test_only_a_sheet_with_no_times_holds_for_every_session(build, header, cell, setting, matched):
    sql = build(AUDIO + SCORES + setting, ["A/1", "A/2"], f"participant,{header},frs\nA,{cell},40")
    assert len(sql("from assessments")) == matched
    assert sql("select reason from unmatched_assessments") == [("no_date",)] * (not matched)


def test_two_values_for_one_score_are_named_and_left_out(tmp_path):
    scores = "participant,session,frs\nA,1,40\nA,1,41\nA,2,39\nA,2,39.0\n"
    found = inventory_of(tmp_path, AUDIO + SCORES, ["A/1.wav", "A/2.wav"], {"scores.csv": scores})
    assert list(found.scores["value"]) == [39]
    assert "C2 says 40, scores.csv cell C3 says 41" in messages(found, "sheets_disagree")[0]


@pytest.mark.parametrize("recorded", [25, 2])
def test_only_row_s24_of_wang_s_table_disagrees(build, shared, recorded):
    path = shared / "reference/intelligibility/wang2018_table1.csv"
    table = pd.read_csv(path)[:recorded]
    sql = build(AUDIO + RATES, table["Subject ID"] + "/" + table["Session ID"], path.read_bytes())
    rates = dict(
        sql("select session_id, value from assessments where measure like 'intelligible%'")
    )
    published = dict(zip(table["Session ID"], table["Intelligible Rate (WPM)"], strict=True))
    assert rates == pytest.approx(
        published | ({"S24": 194.12} if recorded == 25 else {}), abs=0.011
    )
    assert sql("select message from assessment_problems where code != 'unmatched_scores'") == [
        (
            "cell E25 gives N01, session S24 an intelligible rate of 185.29, "
            "but 100% of 194.12 is 194.12, which is used",
        )
    ]


def test_a_supplied_rate_stands_where_none_can_be_derived(build):
    sql = build(
        AUDIO + RATES,
        ["A/1", "A/2", "A/3"],
        RATE_HEADER + "A,1,,150,120\nA,2,50,100,\nA,3,950,100,\n",
    )
    rates = sql("select session_id, value from assessments where measure like 'intelligible%'")
    assert rates == [("1", 120), ("2", 50)]
    assert sql("select code from assessment_problems") == [("intelligibility_out_of_range",)]


def test_fractions_are_not_taken_for_percentages(build):
    sql = build(AUDIO + RATES, ["A/1", "A/2"], RATE_HEADER + "A,1,0.95,150,\nA,2,1,100,\n")
    assert sql("from assessments where measure like 'intelligible%'") == []
    assert len(sql("from assessment_problems where message like '%never exceeds 1%'")) == 1
