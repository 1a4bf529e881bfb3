"""Expected against received sessions and tasks."""

import duckdb
import pandas as pd
import pytest

from speechmart.sql.registry import load_tables
from study_folders import inventory_of

AUDIO = '[[recordings]]\npath = "{site}/{participant}/{session}_{task}.wav"\n'
PEOPLE = '[[participants]]\npath = "p.csv"\ncolumns = { site = "Site" }\n'
FILES = """Oslo/A/pre_ah Oslo/A/pre_read Oslo/A/post_ah Oslo/A/post_read Oslo/B/pre_ah
Lyon/C/pre_ah Lyon/C/pre_read Lyon/C/post_ah Lyon/C/post_read Lyon/C/post_song"""


@pytest.fixture(scope="module")
def tables():
    return load_tables()


@pytest.fixture
def build(tmp_path, tables):
    def run(settings, files=FILES):
        sheets = {"p.csv": "participant,Site\nA,Oslo\nB,Oslo\nC,Lyon\nD,Lyon\n"}
        found = inventory_of(tmp_path, settings, [f"{f}.wav" for f in files.split()], sheets)
        recordings = pd.DataFrame(
            (r.participant_id, r.session_id, r.task, "excluded" if r.excluded else "ok")
            for r in found.recordings
        ).set_axis(["participant_id", "session_id", "task", "status"], axis=1)
        database = duckdb.connect()
        database.from_df(recordings).create("recordings")
        database.from_df(found.sessions).create("sessions")
        database.from_df(found.expected).create("expected_recordings")
        for name in ("completeness", "completeness_by_site"):
            database.execute(f"create table {name} as {tables[name].sql}")
            assert database.table(name).columns == list(tables[name].columns)
        return lambda query: database.execute(query).fetchall()

    return run


def test_what_most_of_a_cohort_has_is_expected_of_everyone(build):
    sql = build(AUDIO + PEOPLE + '[[exclusions]]\ntask = "song"\nreason = "noisy"')
    assert sql("select * exclude (cohort) from completeness order by 1") == [
        ("A", "Oslo", 2, 2, 4, 4, 4, None),
        ("B", "Oslo", 2, 1, 4, 1, 1, "session post; read in session pre"),
        ("C", "Lyon", 2, 2, 5, 5, 4, None),
        ("D", "Lyon", 2, 0, 4, 0, 0, "session post; session pre"),
    ]
    assert sql("from completeness_by_site") == [
        ("Lyon", 2, 1, 4, 2, 9, 5, 4, pytest.approx(500 / 9)),
        ("Oslo", 2, 1, 4, 3, 8, 5, 5, 62.5),
    ]


@pytest.mark.parametrize(
    ("sessions", "missing"),
    [
        ('["PRE", "late"]', "song in session pre; session late"),
        ("3", "song in session pre; 1 session"),
    ],
)
def test_the_protocol_says_what_is_expected(build, sessions, missing):
    sql = build(f'{AUDIO}[protocol]\nsessions = {sessions}\ntasks = ["AH", "song"]')
    assert sql("select missing from completeness where participant_id = 'C'") == [(missing,)]


def test_sessions_filed_by_date_are_expected_by_count(build):
    days = {"A": (1, 2, 3), "B": (1, 5, 6), "C": (9,)}
    files = " ".join(f"X/{p}/2024-03-0{day}_ah" for p in days for day in days[p])
    sql = build(AUDIO.replace("session", "date"), files)
    assert sql("select missing from completeness") == [(None,), (None,), ("2 sessions",)]
