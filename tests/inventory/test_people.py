"""Participants, their sessions, exclusions and forgetting."""

import pytest

from speechmart.problems import InputError
from study_folders import ids, inventory_of, messages, rows

AUDIO = '[[recordings]]\npath = "audio/{participant}/{session}.wav"\n'
PEOPLE = '[[participants]]\npath = "people.csv"\ncolumns = { participant = "Code" }\n'
VISITS = '[[sessions]]\npath = "visits.csv"\n'
COHORTS = '[[recordings]]\npath = "{cohort}/{participant}.wav"\n'


def audio(*names):
    return [f"audio/{name}.wav" for name in names]


def test_only_mapped_and_standard_columns_are_published(tmp_path):
    sheet = "Code,Name,AGE,Sex,Cohort,Onset,Months\n8,Ann Lee,61,female,ALS,bulbar,4\n9,,,,,,\n"
    settings = AUDIO + PEOPLE.replace(" }", ', onset = "Onset", months = "Months" }')
    found = inventory_of(tmp_path, settings, audio("008/1"), {"people.csv": sheet})
    assert list(found.participants)[5:] == ["onset", "months"]
    assert rows(found.participants, *found.participants) == [
        ("008", "ALS", 61, "F", None, "bulbar", 4)
    ]
    assert "Ann" not in repr(found)


def test_sheets_that_disagree_name_the_cells_and_neither_wins(tmp_path):
    sheets = {"people.csv": "Code,Age,Sex\n008,67,m\n", "more.csv": "Sex,Code,Age\nM,8,58\n"}
    settings = AUDIO + PEOPLE + PEOPLE.replace("people", "more")
    found = inventory_of(tmp_path, settings, audio("008/1"), sheets)
    assert rows(found.participants, "age", "sex") == [(None, "M")]
    (message,) = messages(found, "sheets_disagree")
    assert "people.csv cell B2 says 67, more.csv cell C2 says 58" in message


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [({}, "people.csv: no such file"), ({"people.csv": "Codes\n1\n"}, "did you mean 'Codes'")],
)
def test_a_sheet_that_cannot_be_used_stops_the_run(tmp_path, sheets, cause):
    with pytest.raises(InputError, match=cause):
        inventory_of(tmp_path, AUDIO + PEOPLE, audio("A/1"), sheets)


def minsk(shared, **sheets):
    folder = (shared / "data/minsk-als").as_posix()
    text = f'[[recordings]]\npath = "{folder}/{{cohort}}/{{participant}}_{{task}}.wav"\n'
    sheets = {"ALS_table.xlsx": "Subject code", "HC_table.xlsx": "Subject code"} | sheets
    for name, column in sheets.items():
        text += f'[[participants]]\npath = "{folder}/{name}"\ncolumns.participant = "{column}"\n'
    return text


def test_minsk_reuses_three_codes_across_its_cohorts(shared, tmp_path):
    found = inventory_of(tmp_path, minsk(shared))
    people = {row[0]: row[1:] for row in rows(found.participants, *found.participants)}
    assert (len(found.recordings), len(people)) == (128, 64)
    assert people["008"] == ("ALS", 67, "M", None)
    assert people["ALS-024"] == ("ALS", 66, "M", "24")
    assert people["HC-024"] == ("HC", 60, "M", "24")
    assert [problem.code for problem in found.problems] == ["shared_code"] * 3


def test_minsk_s_workbooks_and_csv_disagree(shared, tmp_path):
    found = inventory_of(tmp_path, minsk(shared, **{"Minsk2020_ALS_dataset.csv": "ID"}))
    subjects = [message.partition(":")[0] for message in messages(found, "sheets_disagree")]
    assert subjects == ["age of 008", "age of 021", "sex of 078", "sex of 080", "sex of 084"]
    assert len(messages(found, "ambiguous_participant")) == 6


def test_a_table_that_codes_the_cohorts_otherwise_splits_nobody(tmp_path):
    settings = COHORTS + '[[feature_tables]]\nname = "t"\npath = "t.csv"'
    table = {"t.csv": "participant,cohort,x\n1,1,5\n24,1,6\n2,0,7\n24,0,8\n"}
    found = inventory_of(
        tmp_path, settings, ["ALS/1.wav", "ALS/24.wav", "HC/2.wav", "HC/24.wav"], table
    )
    people = [recording.split("/")[0] for recording in found.feature_tables[0].recording_ids]
    assert people == ["1", "ALS-24", "2", "HC-24"]
    assert list(found.participants["cohort"]) == ["ALS", "HC", "ALS", "HC"]


def test_labels_sort_naturally(tmp_path):
    found = inventory_of(tmp_path, AUDIO, audio("A/v10", "A/v2", "B/v10"))
    assert rows(found.sessions, "session_id", "day", "occasion") == [
        ("v2", None, 1),
        ("v10", None, 2),
        ("v10", None, 1),
    ]


def test_a_label_that_is_an_iso_date_is_its_date(tmp_path):
    found = inventory_of(tmp_path, AUDIO, audio("A/2024-03-04", "A/2024-02-28"))
    assert rows(found.sessions, "session_id", "day") == [("2024-02-28", 0), ("2024-03-04", 5)]


def test_each_whole_day_is_a_session(tmp_path):
    settings = AUDIO.replace("{session}", "{day}_{take}")
    found = inventory_of(tmp_path, settings, audio("A/5.2_1", "A/5.9_2", "A/-0.5_1", "A/0_1"))
    assert rows(found.sessions, "session_id", "day") == [("-1", -1), ("0", 0), ("5", 5)]


def test_dates_in_paths_are_never_guessed(tmp_path):
    settings = AUDIO.replace("session", "date")
    with pytest.raises(InputError, match=r"audio/A/03-04-2024\.wav.*date_order"):
        inventory_of(tmp_path, settings, audio("A/03-04-2024"))
    assert ids(inventory_of(tmp_path, settings + 'date_order = "dmy"')) == [
        "A/2024-04-03/speech/1/1"
    ]


def test_a_sheet_dates_the_sessions_and_orders_them(tmp_path):
    sheet = "participant,session,date,device\nA,pre,28/02/2024,phone\nA,post,1/3/2024,\nA,z,soon,\n"
    found = inventory_of(
        tmp_path, AUDIO + VISITS, audio("A/post", "A/PRE", "A/z"), {"visits.csv": sheet}
    )
    assert rows(found.sessions, "session_id", "day") == [("PRE", 0), ("post", 2), ("z", None)]
    assert [recording.device for recording in found.recordings] == [None, "phone", None]
    assert "cell C4" in messages(found, "bad_date")[0]
    assert "session z of A" in messages(found, "undated_session")[0]


def test_two_dates_for_one_session_are_named(tmp_path):
    sheet = "participant,session,date\nA,1,2024-03-04\nA,1,2024-05-06\n"
    found = inventory_of(tmp_path, AUDIO + VISITS, audio("A/1"), {"visits.csv": sheet})
    assert rows(found.sessions, "session_date") == [(None,)]
    assert "cell C2 says 2024-03-04, visits.csv cell C3" in messages(found, "sheets_disagree")[0]


def test_exclusions_by_keys_and_by_sheet(tmp_path):
    settings = f"""{AUDIO}
[[exclusions]]
participant = 8
reason = "withdrew"
[[exclusions]]
participant = "nobody"
reason = "typo"
[[exclusions]]
path = "out.csv"
"""
    sheet = {"out.csv": "Participant,Date,Reason\nb,4 March 2024,cough\n"}
    found = inventory_of(tmp_path, settings, audio("008/1", "B/2024-03-04", "B/2024-03-05"), sheet)
    assert [recording.excluded for recording in found.recordings] == ["withdrew", "cough", None]
    assert "[[exclusions]] 2" in messages(found, "unused_exclusion")[0]


def test_an_unmapped_key_column_cannot_widen_an_exclusion(tmp_path):
    settings = AUDIO + '[[exclusions]]\npath = "out.csv"'
    with pytest.raises(InputError, match='add session = "Visit"'):
        inventory_of(tmp_path, settings, audio("A/1"), {"out.csv": "participant,Visit\nA,2\n"})


def test_a_sheet_with_no_labels_dates_each_participant_s_only_session(tmp_path):
    settings = '[[recordings]]\npath = "{participant}.wav"\n' + VISITS
    found = inventory_of(tmp_path, settings, ["A.wav"], {"visits.csv": "participant,day\nA,12\n"})
    assert rows(found.sessions, "session_id", "day") == [("1", 12)]


def test_a_forgotten_participant_leaves_no_trace(tmp_path):
    settings = f"""{AUDIO}{PEOPLE}{VISITS}
[[assessments]]
path = "visits.csv"
columns = {{ score = "score" }}
[[feature_tables]]
name = "t"
path = "table.csv"
[[exclusions]]
participant = "ZQ7"
reason = "withdrew"
"""
    sheets = {
        "people.csv": "Code,Age\nA,60\nzq7,ZQ7's age\nZQ7,3\n",
        "visits.csv": "participant,session,date,score\nA,1,2024-03-04,1\nZQ7,1,ZQ7,2\n",
        "table.csv": "participant,x\nZQ7,123456\nA,2\n",
    }
    paths = [*audio("A/1", "ZQ7/1", "ZQ7/01"), "audio/old_ZQ7_take.mp3"]
    found = inventory_of(tmp_path, settings, paths, sheets, forgotten=["zq7"])
    assert found.forgotten_paths == sorted([*paths[1:], *sheets, "study.toml"])
    assert ids(found) == ["A/1/speech/1/1"]
    assert found.problems == []
    assert found.feature_tables[0].values.tolist() == [[2]]
    tables = (found.participants, found.sessions, found.scores)
    assert "zq7" not in "".join(table.to_csv() for table in tables).lower()


@pytest.mark.parametrize("deleted", [False, True])
def test_forgetting_one_of_two_people_with_a_code_keeps_the_other(tmp_path, deleted):
    paths = ["ALS/1.wav", "HC/2.wav", "HC/024.wav"] + ([] if deleted else ["ALS/024.wav"])
    sheets = {"people.csv": "Code,Age\n1,50\n24,66\n", "hc.csv": "Code,Age\n2,40\n24,60\n"}
    settings = COHORTS + PEOPLE + PEOPLE.replace("people", "hc")
    found = inventory_of(tmp_path, settings, paths, sheets, forgotten=["als-024"])
    assert rows(found.participants, "participant_id", "age") == [
        ("1", 50),
        ("2", 40),
        ("HC-024", 60),
    ]
    assert found.problems == []
