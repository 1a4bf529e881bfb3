"""Choices that are scales or categories, and codes that may be real values."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from speechmart.modeling.targets import find_scores, is_classification
from speechmart.readers.sheets import Sheet
from speechmart.readers.sheets.choices import holds_categories
from speechmart.readers.sheets.missing import blank_non_values
from speechmart.settings.models import ModelSettings
from study_folders import inventory_of, messages, rows


def sheet_of(name, cells):
    return Sheet.from_columns({name: list(map(str, cells))}, np.arange(len(cells)))


def is_text(name, choices, siblings=()):
    def labels(text):
        return dict(choice.split(" ", 1) for choice in text.split("|"))

    sheet = sheet_of(name, list(labels(choices)))
    sheet.value_labels.update({name: labels(choices)} | dict(enumerate(map(labels, siblings))))
    return holds_categories(sheet, name)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("site", "1 Site 1|2 Site 2|3 Site 3"),
        ("q7", "1 Boston|2 Lyon|3 Oslo"),
        ("first_symptom", "0 Bulbar|1 Limb"),
        ("OnsetSite", "1 Bulbar|2 Limb|3 Respiratory|99 Unknown"),
        ("type_of_dysarthria", "0 None|1 Flaccid|2 Spastic"),
        ("aid", "0 None|1 Tablet|2 Letter board|3 Other"),
        ("riluzole", "1 Yes|2 No"),
        ("riluzole", "0 No|1 Yes|2 Unknown"),
    ],
)
def test_categories(name, choices):
    assert is_text(name, choices)


@pytest.mark.parametrize(
    ("name", "choices"),
    [
        ("speech", "4 Normal speech|3 Detectable disturbance|2 Intelligible with repeating"),
        ("voice", "1 Strongly disagree|2 Disagree|3 Neutral|4 Agree"),
        ("pills", "0 under 5|1 5-10|2 over 10"),
        ("kings_stage", "1 One region|2 Two regions|3 Three regions"),
        ("onset_severity", "1 Leicht|2 Mittel|3 Schwer"),
        ("side_effects", "0 None|1 Mild|2 Severe"),
        ("riluzole", "0 No|1 Yes|9 Unknown"),
        ("site___2", "1 Lyon|0 not Lyon"),
    ],
)
def test_scales(name, choices):
    assert not is_text(name, choices)


def test_a_questionnaire_in_another_language_is_a_scale():
    choices = "0 nie|1 selten|2 manchmal|3 oft"
    assert is_text("vhi1", choices) and not is_text("vhi1", choices, [choices] * 2)


@pytest.fixture
def spss(tmp_path):
    table = pd.DataFrame({"participant": list("ABC"), "f0": [101.5, 150, 210]})
    table = table.assign(onset=[1, 2, 3], tone=[1, 2, 3], gait=[3, 2, 1])
    words = {
        "onset": "Bulbar Limb Respiratory",
        "tone": "Weich Fest Hart",
        "gait": "Frei Stock Stuhl",
    }
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        variable_value_labels={n: dict(enumerate(w.split(), 1)) for n, w in words.items()},
        variable_measure={"gait": "ordinal"},
    )
    return tmp_path, '[[feature_tables]]\nname = "t"\npath = "a.sav"\n'


def test_a_model_classifies_a_choice_among_categories(spss):
    folder, settings = spss
    settings += 'assessments = ["onset", "tone", "gait"]\nranges = { tone = [1, 3] }'
    found = inventory_of(folder, settings)
    assert rows(found.scores.query("participant_id == 'A'"), "measure", "value", "label") == [
        ("onset", None, "Bulbar"),
        ("tone", 1, "Weich"),
        ("gait", 3, "Stuhl"),
    ]
    assert [text.split()[0] for text in messages(found, "categories")] == ["onset"]
    scores = find_scores("onset", found.sessions, found.participants, found.scores)
    assert list(scores) == ["Bulbar", "Limb", "Respiratory"]
    assert is_classification(scores, ModelSettings(name="m", target="onset"))


def test_a_choice_among_categories_is_no_feature(spss):
    folder, settings = spss
    assert inventory_of(folder, settings).feature_tables[0].features == ["f0", "gait"]


ALSFRS = [22, 28, 31, 33, 35, 36, 38, 39, 40, 41, 42, 44, 45, 46, 48]
MONTHS = [2, 3, 4, 4, 5, 6, 7, 8, 9, 11, 13, 16, 21, 30, 45]


@pytest.mark.parametrize(
    ("name", "others", "added", "problem"),
    [
        ("alsfrs_r", ALSFRS, [99], "missing_code"),
        ("score", range(49), [99], "missing_code"),
        ("score", ALSFRS, [98, 99], "missing_code"),
        ("severity", [0, 1, 2, 3, 4], [99], "missing_code"),
        ("FVC %", ALSFRS, [999], "missing_code"),
        ("months", MONTHS, [99, 99], "missing_code"),
        ("months", np.add(MONTHS, 0.3), [99], "missing_code"),
        ("FVC %", ALSFRS, [99], "possible_code"),
        ("CAPE-V Severity", np.add(MONTHS, 0.5), [99, 99], "possible_code"),
        ("months", MONTHS, [99], "possible_code"),
        ("updrs", range(5, 36), [77], "possible_code"),
    ],
)
def test_a_code_that_could_be_real_stays_and_is_listed(name, others, added, problem):
    cells = [*others, *added]
    values = np.array(cells, float)[:, None]
    assert [p.code for p in blank_non_values(sheet_of(name, cells), [name], values)] == [problem]
    assert np.isnan(values).sum() == len(added) * (problem == "missing_code")
