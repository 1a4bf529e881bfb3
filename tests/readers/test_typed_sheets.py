"""Sheets that hold more than text: percentages, value labels, and codes for missing values."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from speechmart.problems import InputError
from speechmart.readers.sheets import read_sheet
from speechmart.readers.sheets.missing import find_missing_codes
from study_folders import inventory_of, rows, workbook

TABLE = pd.DataFrame(
    {
        "id": [8.0, 12345678901234.0, 9.0],
        "seen": [date(2024, 3, 4), date(2024, 3, 18), None],
        "f0": [157.3, np.nan, 1.25e-7],
        "site": ["Zürich", "Oslo", ""],
    }
)
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "parquet": lambda table, path: table.set_axis([5, 3, 9]).to_parquet(path),
}


def read(path):
    return read_sheet(path.name, path.read_bytes())


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_program_s_file_gives_the_same_table(tmp_path, suffix):
    WRITERS[suffix](TABLE, tmp_path / f"a.{suffix}")
    sheet = read(tmp_path / f"a.{suffix}")
    assert sheet.columns == list(TABLE)
    assert sheet.text("id") == ["8", "12345678901234", "9"]
    assert sheet.dates("seen") == list(TABLE["seen"])
    np.testing.assert_allclose(sheet.numbers("f0"), TABLE["f0"], rtol=1e-14)
    assert sheet.text("site") == ["Zürich", "Oslo", None]
    with pytest.raises(InputError, match="not a readable"):
        read_sheet(f"a.{suffix}", b"id,f0\n1,2\n")


def test_stata_s_single_precision_gains_no_digits(tmp_path):
    pd.DataFrame({"f0": np.float32([157.3])}).to_stata(tmp_path / "a.dta", write_index=False)
    assert read(tmp_path / "a.dta").numbers("f0")[0] == 157.3


def test_spss_labels_and_declared_missing_values(tmp_path):
    table = pd.DataFrame(
        {"participant": ["A", "B"], "session": [1, 1], "q1": [2, 1], "cohort": [1, 0]}
        | {"speech": [4, 7], "age": [61, 0]}
    )
    pyreadstat.write_sav(
        table,
        tmp_path / "a.sav",
        column_labels={"q1": "Sex of speaker"},
        variable_value_labels={
            "session": {1: "Baseline"},
            "q1": {1: "Male", 2: "Female"},
            "cohort": {0: "Control", 1: "ALS"},
            "speech": {4: "Normal", 7: "Not asked"},
        },
        missing_ranges={"speech": [7], "age": [{"lo": -9, "hi": 0}]},
    )
    settings = """[[recordings]]\npath = "{participant}/{session}.wav"
[[participants]]\npath = "a.sav"\ncolumns = { sex = "Sex of speaker" }
[[assessments]]\npath = "a.sav"\ncolumns = { speech = "speech" }"""
    found = inventory_of(tmp_path, settings, ["A/baseline.wav", "B/baseline.wav"])
    assert rows(found.participants, "cohort", "age", "sex") == [
        ("ALS", 61, "F"),
        ("Control", None, "M"),
    ]
    assert rows(found.scores, "session_id", "value", "label") == [("baseline", 4, "Normal")]


def test_a_file_from_r_s_haven_equals_its_csv_twin(shared):
    sheet = read(shared / "cases/spss-stata/voice.sav")
    expected = pd.read_csv(shared / "cases/missing-code/voice.csv", na_values=[-99])
    np.testing.assert_array_equal(sheet.numeric()[1], expected)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "csv"])
def test_a_cell_shown_as_95_percent_is_95(suffix):
    cells = {"A1": "shown", "B1": "plain", "A2": (0.95, "0%"), "B2": 0.95}
    cells |= {"A3": (0.071, "0.0 %"), "B3": (7, '0"%"')}
    made = {"xlsx": workbook(Scores=cells), "csv": b"shown,plain\n95%,0.95\n7.1%,7\n"}
    data = made.get(suffix) or Path(__file__).with_name(f"percentages.{suffix}").read_bytes()
    sheet = read_sheet(f"a.{suffix}", data)
    assert sheet.matrix(["shown", "plain"]).tolist() == [[95, 0.95], [7.1, 7]]


@pytest.mark.parametrize(
    ("low", "high", "decimals", "code", "is_missing"),
    [
        (0, 48, 0, 99, True),  # ALSFRS-R
        (0, 4, 0, 9, True),  # one of its items
        (0, 4, 0, -9, True),
        (40, 85, 0, 999, True),  # ages
        (40, 85, 0, -1, True),
        (40, 85, 0, 99, False),
        (55, 70, 0, 99, False),
        (114, 202, 1, -99, True),  # pitch
        (114, 202, 1, 99, False),
        (114, 202, 1, 999, True),
        (90, 97.5, 1, 99, False),  # intelligibility
        (5, 70, 0, 99, False),  # UPDRS
        (300, 850, 0, 999, False),  # a formant
        (800, 2400, 0, 999, False),
        (800, 2400, 0, -999, True),
        (-60, -45, 2, -99, True),  # decibels
        (-95, -40, 2, -99, False),
        (0, 6, 0, -1, False),  # a change in a score
        (-3, 3, 3, -99, True),
    ],
)
def test_only_a_code_far_outside_its_column_is_missing(low, high, decimals, code, is_missing):
    cells = np.append(np.linspace(low, high, 30).round(decimals), [code, code, np.nan])
    assert find_missing_codes(cells) == [code] * is_missing


def test_whole_numbers_that_reach_a_code_by_chance_stay_values():
    chance = np.random.default_rng(0)
    for mean, sd in [(70, 15), (85, 8), (120, 25), (700, 150), (1200, 200), (5, 2), (0, 3)]:
        columns = chance.normal(mean, sd, (150, 30)).round()
        assert not any(map(find_missing_codes, columns))
