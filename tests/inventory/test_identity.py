"""Who is one person, and their age and cohort at the first session."""

import pytest

from speechmart.cli.forget import forget
from speechmart.problems import InputError
from study_folders import ids, inventory_of, messages, rows

AUDIO = '[[recordings]]\npath = "{participant}/{session}.wav"\n'
PEOPLE = '[[participants]]\npath = "p.csv"\n'
TABLE = '[[feature_tables]]\nname = "t"\npath = "t.csv"\n'
TWO_SPELLINGS = ["01/a.wav", "001/b.wav", "002/a.wav"]


def people(found, *columns):
    return rows(found.participants, "participant_id", *columns)


def table_of(folder, lines, settings=""):
    return inventory_of(folder, TABLE + settings, [], {"t.csv": "\n".join(lines.split())})


def test_a_code_spelt_in_two_ways_waits_for_the_study_to_decide(tmp_path):
    found = inventory_of(tmp_path, AUDIO, TWO_SPELLINGS)
    assert people(found) == [("002",)]
    (message,) = messages(found, "ambiguous_spelling")
    assert "01/a.wav" in message and "001/b.wav" in message


@pytest.mark.parametrize("choice", ['aliases = { "01" = "001" }', "merge_spellings = true"])
def test_the_study_says_that_they_are_one_person(tmp_path, choice):
    found = inventory_of(tmp_path, f"{AUDIO}[ids]\n{choice}", TWO_SPELLINGS)
    assert [name[:5] for name in ids(found)] == ["001/a", "001/b", "002/a"]
    assert found.problems == []


def test_the_study_says_that_they_are_two(tmp_path):
    settings = AUDIO + PEOPLE + '[ids]\naliases = { "01" = "pilot" }'
    sheet = {"p.csv": "participant,age\n01,40\n001,50\n1,60\n2,70\n"}
    found = inventory_of(tmp_path, settings, TWO_SPELLINGS, sheet)
    assert people(found, "age") == [("001", 50), ("002", 70), ("pilot", 40)]
    assert "cell A4 could be 001 or pilot" in messages(found, "ambiguous_participant")[0]
    found = inventory_of(tmp_path, settings, forgotten=["1"])
    assert people(found, "age") == [("002", 70), ("pilot", 40)]


@pytest.mark.parametrize("paths", [["x/01.wav", "x/001.wav"], ["Oslo/01.wav", "Lyon/01.wav"]])
def test_forget_refuses_a_code_that_may_be_two_people(tmp_path, paths):
    inventory_of(tmp_path, '[[recordings]]\npath = "{site}/{participant}.wav"', paths)
    with pytest.raises(InputError, match=r"01 could be .*01 or .*01"):
        forget("01", tmp_path, yes=True)
    assert not list(tmp_path.rglob("forgotten.txt"))


def test_two_folders_of_audio_must_spell_alike(tmp_path):
    settings = AUDIO.replace('"{', '"a/{') + AUDIO.replace('"{', '"b/{')
    found = inventory_of(tmp_path, settings, ["a/01/1.wav", "b/001/2.wav", "b/002/1.wav"])
    assert people(found) == [("002",)]


def test_letter_case_alone_is_one_person_and_other_numerals_are_not(tmp_path):
    found = table_of(tmp_path, "participant,f Ab,1 aB,2 2,3 2.0,4 1.1,5 1.10,6")
    assert people(found) == [("1.1",), ("1.10",), ("Ab",)]
    assert found.unclear_codes == {"2": ["2", "2.0"]}


@pytest.mark.parametrize(
    ("recordings", "expected"),
    [
        ("A,0,prodromal,F A,9,prodromal,F A,99,manifest,F", [("A", "prodromal", None)]),
        ("A,99,PD,F A,0,control,F", [("A", "control", None)]),
        ("A,0,PD,F A,99,control,F", [("control-A", "control", "a"), ("PD-A", "PD", "a")]),
        ("A,0,ALS,F A,99,PD,M", [("ALS-A", "ALS", "a"), ("PD-A", "PD", "a")]),
        ("A,0,ALS,F A,0,PD,F A,9,PD,F", [("ALS-A", "ALS", "a"), ("PD-A", "PD", "a")]),
    ],
    ids=["in turn", "a control falls ill", "nobody recovers", "two sexes", "at one time"],
)
def test_one_code_in_two_cohorts(tmp_path, recordings, expected):
    lines = " ".join(f"{row},1" for row in recordings.split())
    found = table_of(tmp_path, f"participant,day,cohort,sex,f {lines}")
    assert people(found, "cohort", "shared_code") == expected
    code = "shared_code" if len(expected) > 1 else "cohort_changes"
    assert [problem.code for problem in found.problems] == [code]


@pytest.mark.parametrize(
    ("first", "setting", "count"),
    [
        ("HC", "", 2),
        ("HC", "reused_codes = false", 1),
        ("MCI", "", 1),
        ("MCI", "reused_codes = true", 2),
    ],
)
def test_cohorts_that_are_folders(tmp_path, first, setting, count):
    settings = f'[[recordings]]\npath = "{{cohort}}/{{participant}}/{{date}}.wav"\n[ids]\n{setting}'
    found = inventory_of(tmp_path, settings, [f"{first}/7/2022-01-05.wav", "AD/7/2024-01-05.wav"])
    assert len(found.participants) == count


def test_further_placeholders_are_columns_and_sites_number_their_own_people(tmp_path):
    settings = '[[recordings]]\npath = "{site}/{participant}_{sex}_{accent}.wav"\n' + PEOPLE
    sheet = {"p.csv": "participant,Site,age\n1,Oslo,50\n1,Lyon,60\n2,Lyon,70\n"}
    paths = ["Oslo/01_f_north.wav", "Lyon/01_m_south.wav", "Lyon/02_m_south.wav"]
    found = inventory_of(tmp_path, settings, paths, sheet)
    assert people(found, "site", "accent", "sex", "age", "shared_code") == [
        ("02", "Lyon", "south", "M", 70, None),
        ("Lyon-01", "Lyon", "south", "M", 60, "1"),
        ("Oslo-01", "Oslo", "north", "F", 50, "1"),
    ]


def test_age_is_that_of_the_first_session_and_no_trait_is_a_feature(tmp_path):
    header = "participant,day,Age_at_visit,Gender,BMI,education_years,Status,height,f0"
    lines = "A,365,61 A,0,60 B,0,NA B,731,72 C,0,55 C,1100,55".replace(" ", ",0,22,12,1,3,100 ")
    found = table_of(tmp_path, f"{header} {lines},0,22,12,1,3,100", 'keep = ["height"]')
    assert people(found, "age", "sex") == [("A", 60, "0"), ("B", 70, "0"), ("C", 55, "0")]
    assert found.feature_tables[0].features == ["height", "f0"]
    assert "BMI, education_years, Status" in messages(found, "personal_columns")[0]


def test_a_sheet_of_participants_with_a_row_for_each_visit(tmp_path):
    sheet = {"p.csv": "participant,Visit,age,cohort\nA,v10,62,PD\nA,v2,60,RBD\nB,v2,89+,PD\n"}
    found = inventory_of(tmp_path, AUDIO + PEOPLE, ["A/v2.wav", "A/v10.wav", "B/v2.wav"], sheet)
    assert people(found, "age", "cohort") == [("A", 60, "RBD"), ("B", 89, "PD")]
    assert found.problems == []


def test_an_age_at_enrolment_may_be_a_year_off_but_no_more(tmp_path):
    sheets = {
        "t.csv": "participant,age,f\nA,61,1\nB,70,1\n",
        "p.csv": "participant,age\nA,60\nB,50",
    }
    found = inventory_of(tmp_path, TABLE + PEOPLE, [], sheets)
    assert people(found, "age") == [("A", 61), ("B", None)]
