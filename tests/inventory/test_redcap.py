"""REDCap projects, raw and labelled."""

import csv
import io
import re

import pandas as pd
import pytest

from speechmart.problems import InputError
from study_folders import inventory_of, messages, rows

REDCAP = '[[redcap]]\ndata = "data.csv"\ndictionary = "dictionary.csv"\n'
HEADER = (
    '"Variable / Field Name","Form Name","Field Type","Field Label",'
    '"Choices, Calculations, OR Slider Labels","Text Validation Type OR Show Slider Number",'
    '"Text Validation Min","Text Validation Max",Identifier?\n'
)
DICTIONARY = f"""{HEADER}record_id,intake,text,Record ID,,,,,
name,intake,text,Name,,,,,y
hospital_no,intake,text,Hospital number,,,,,
dx,intake,radio,Diagnosis,"1, ALS | 2, Control",,,,
gender,intake,radio,<b>Sex</b>,"1, Male | 2, Female",,,,
visit_date,visit,text,Date,,date_dmy,,,
age,visit,text,Age,,integer,,,
mood,visit,dropdown,Mood,"1, 0 | 2, 1 | 3, 2",,,,
onset_date,frs,text,First symptom,,date_dmy,,,
frs_date,frs,text,Date,,date_dmy,,,
speech,frs,radio,Speech,"4, Normal | 3, Detectable, but clear | 99, Not done",,,,
saliva,frs,text,Saliva,,integer,0,4,
remarks,frs,notes,Remarks,,,,,
"""
DATA = """record_id,redcap_event_name,name,hospital_no,dx,gender,visit_date,age,mood,onset_date,\
frs_date,speech,saliva,remarks
1,baseline_arm_1,SECRET,7700123,1,2,2024-01-10,60,2,2020-05-05,2024-01-12,4,3,SECRET
1,month_12_arm_1,,,,,2025-01-10,61,1,,2025-03-01,3,7,
2,baseline_arm_1,SECRET,7700124,2,1,2024-02-01,50,3,,,99,SECRET,
"""


def labelled(data, dictionary, events=None):
    """The export as REDCap writes it with labels, from the raw one."""
    fields = {row["Variable / Field Name"]: row for row in csv.DictReader(io.StringIO(dictionary))}
    table = pd.read_csv(io.StringIO(data), dtype=str, keep_default_na=False)
    header = []
    for column in table:
        name, _, box = column.partition("___")
        field = fields.get(name, {"Field Type": "", "Field Label": ""})
        choices = {}
        if field["Field Type"] in ("radio", "dropdown", "checkbox"):
            listed = field["Choices, Calculations, OR Slider Labels"].split("|")
            choices = dict(choice.strip().split(", ", 1) for choice in listed)
        label = re.sub("<.*?>", "", field["Field Label"])
        if box:
            label, choices = f"{label} (choice={choices[box]})", {"0": "Unchecked", "1": "Checked"}
        elif field["Field Type"] == "yesno":
            choices = {"0": "No", "1": "Yes"}
        elif name.startswith("redcap_"):
            label, choices = name[7:].replace("_", " ").title(), events or {}
        elif not label:
            label, choices = "Complete?", {"0": "Incomplete", "1": "Unverified", "2": "Complete"}
        header.append(label)
        table[column] = [choices.get(cell, cell) for cell in table[column]]
    return table.to_csv(index=False, header=header)


def project(folder, pattern, names, data=DATA, dictionary=DICTIONARY, settings=""):
    text = f'[[recordings]]\npath = "audio/{pattern}.wav"\n{REDCAP}{settings}'
    sheets = {"data.csv": data, "dictionary.csv": dictionary}
    return inventory_of(folder, text, [f"audio/{name}.wav" for name in names], sheets)


def everything(found):
    tables = (found.participants, found.sessions, found.scores, found.expected)
    return "".join(table.to_csv() for table in tables) + repr(found.problems)


@pytest.mark.parametrize("with_labels", [False, True])
def test_a_project_whose_recordings_are_filed_by_event(tmp_path, with_labels):
    events = {"baseline_arm_1": "Baseline", "month_12_arm_1": "Month 12"}
    data = labelled(DATA, DICTIONARY, events) if with_labels else DATA
    names = ["01/Baseline", "01/month12", "02/Baseline"]
    totals = 'totals = { bulbar = ["speech", "saliva"] }'
    found = project(tmp_path, "{participant}/{session}", names, data, settings=totals)
    assert rows(found.participants, "cohort", "age", "sex") == [
        ("ALS", 60, "F"),
        ("Control", 50, "M"),
    ]
    assert rows(found.sessions, "session_id", "day")[:2] == [("Baseline", 0), ("month12", 366)]
    assert rows(found.scores, "measure", "session_id", "value", "label") == [
        ("mood", "Baseline", 1, None),
        ("mood", "month12", 0, None),
        ("mood", "Baseline", 2, None),
        ("speech", "Baseline", 4, "Normal"),
        ("speech", "month12", 3, "Detectable, but clear"),
        ("saliva", "Baseline", 3, None),
        ("bulbar", "Baseline", 7, None),
    ]
    assert "cell M3" in messages(found, "out_of_range")[0]
    assert "cell M4" in messages(found, "bad_cell")[0]
    assert not re.search("SECRET|77001|2020-05", everything(found))


def test_each_form_s_own_date_places_its_scores_among_dated_recordings(tmp_path):
    found = project(tmp_path, "{participant}/{date}", ["1/2024-01-10", "1/2025-03-02"])
    assert list(found.sessions["session_id"]) == ["baseline", "2025-03-02"]
    speech = found.scores.query("measure == 'speech'")
    assert list(speech["score_date"].astype(str)) == ["2024-01-12", "2025-03-01"]
    assert speech["session_id"].isna().all()


def test_events_with_long_names_are_neither_lost_nor_confused(tmp_path):
    sessions = ["Follow-up clinic visit 3", "Follow-up clinic visit 6", "Screening and consent"]
    events = [*sessions[:2], "screening_and_cons_arm_1"]
    data = "record_id,redcap_event_name,saliva\n"
    data += "".join(f"1,{event},{n}\n" for n, event in enumerate(events))
    found = project(tmp_path, "{participant}/{session}", [f"1/{s}" for s in sessions], data)
    assert list(found.scores["session_id"]) == sessions


def test_a_code_that_is_an_identifier_shows_only_where_the_files_show_it(tmp_path):
    dictionary = DICTIONARY.replace("Record ID,,,,,", "Record ID,,,,,y")
    data = DATA.replace("\n2,", "\nSECRET2,")
    found = project(tmp_path, "{participant}/{session}", ["1/baseline"], data, dictionary)
    assert len(found.scores) and "SECRET" not in everything(found)


def test_a_label_that_fits_two_fields_is_not_guessed(tmp_path):
    dictionary = (
        f"{HEADER}id,a,text,ID,,,,,\nx,b,text,Total,,integer,,,\ny,c,text,Total,,integer,,,"
    )
    found = project(tmp_path, "{participant}", ["1"], "ID,Total\n1,5\n", dictionary)
    assert found.scores.empty and "Total" in messages(found, "unknown_fields")[0]


def test_numbered_sessions_take_a_repeating_form_s_instances(tmp_path):
    data = "record_id,redcap_repeat_instrument,redcap_repeat_instance,frs_date,saliva\n"
    data += "1,frs,1,2024-01-01,4\n1,frs,2,2024-02-01,3\n2,frs,1,2024-01-01,2\n"
    found = project(tmp_path, "{participant}/{session}", ["1/v1", "1/v2", "2/v1", "2/v2"], data)
    assert rows(found.scores, "session_id", "value") == [("v1", 4), ("v2", 3), (None, 2)]
    assert rows(found.sessions, "day") == [(0,), (31,), (None,), (None,)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dictionary": DATA}, "not a REDCap data dictionary"),
        ({"data": "id,x\n1,SECRET\n"}, "no column for the dictionary's first field"),
        ({"settings": 'columns = { cohort = "name" }'}, "it is an identifier"),
        ({"settings": 'ignore = ["frz"]'}, "no field or form 'frz'"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        project(tmp_path, "{participant}", ["1"], **change)


def public_project(shared, folder, name, pattern, names):
    """A public project's inventory, which must be the same from a raw and a labelled export."""
    source = shared / "data/redcap" / name
    data, dictionary = ((source / f"{n}.csv").read_text("utf-8") for n in ("data", "dictionary"))
    events, setting = {}, ""
    if (source / "event.csv").exists():
        listed = pd.read_csv(source / "event.csv").merge(pd.read_csv(source / "arm.csv"))
        events = {
            e.unique_event_name: f"{e.event_name} (Arm {e.arm_num}: {e.name})"
            for e in listed.itertuples()
        }
        setting = f'arms = "{source.as_posix()}/arm.csv"'
    raw = project(folder / "raw", pattern, names, data, dictionary, setting)
    other = project(
        folder / "labels", pattern, names, labelled(data, dictionary, events), dictionary
    )
    assert everything(raw) == everything(other)
    assert "PRIVATE" not in everything(raw)
    assert not messages(raw, "unknown_fields")
    return raw, pd.read_csv(io.StringIO(data))


def test_the_public_longitudinal_project(shared, tmp_path):
    names = ["100/visit_1", "100/final_visit", "220/visit_1", "304/final_visit"]
    found, data = public_project(shared, tmp_path, "longitudinal", "{participant}/{session}", names)
    assert rows(found.participants, "age", "sex", "race", "arm", "bmi", "meds___1") == [
        (31, "M", "White", "Drug A", 31.3, "not Lexapro"),
        (4, "F", "Asian", "Drug A", 27.1, "Lexapro"),
        (9, "F", "White", "Drug B", 22.2, "Lexapro"),
    ]
    later_forms = data.loc[:, "ec_phone":].select_dtypes("number").dropna(axis=1, how="all")
    expected = {c: list(data[c].dropna()) for c in later_forms if not c.endswith("_complete")}
    categories = ["cpq8", "vbw6", "vbw7", "withdraw_reason"]
    assert sorted(found.scores.query("value != value")["measure"].unique()) == categories
    assert list(found.scores.query("measure == 'vbw6'")["label"]) == ["AM", "PM", "PM", "AM"]
    numbers = found.scores.dropna(subset="value").groupby("measure")["value"].agg(list)
    assert numbers.to_dict() == {c: cells for c, cells in expected.items() if c not in categories}
    assert not re.search("1983|jennings", everything(found))


@pytest.mark.parametrize("name", ["repeating-instruments", "repeating-instruments-sparse"])
def test_the_public_projects_with_repeating_forms(shared, tmp_path, name):
    names = ["1/2019-10-14", "2/2004-04-04"]
    found, _ = public_project(shared, tmp_path, name, "{participant}/{date}", names)
    assert rows(found.participants, "age", "sex", "ethnicity") == [
        (8.9, "F", "NOT Hispanic or Latino"),
        (9.6, "M", "Hispanic or Latino"),
    ]
    systolic = found.scores.query("measure == 'bp_systolic'").astype({"score_date": str})
    assert rows(systolic, "score_date", "value") == [
        *[("2019-10-14", value) for value in (110, 111, 112)],
        ("2004-04-04", 114),
    ]
    assert not re.search("aaa|2010-", everything(found))


def test_the_public_project_with_checkboxes(shared, tmp_path):
    found, _ = public_project(shared, tmp_path, "checkboxes-1", "{participant}", "1234")
    ticks = found.scores.pivot(index="participant_id", columns="measure", values="value")
    assert ticks.fillna(-1).to_numpy().tolist() == [
        [1, 0, 0, 0, 1, 0, 1, 0, 0],
        [-1, -1, -1, -1, 0, 1, 0, 1, 0],
        [1, 1, 1, 1, -1, -1, -1, -1, -1],
    ]
    assert found.scores["for_every_session"].all()
