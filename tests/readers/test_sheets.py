import csv
import io
import subprocess
import sys
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechmart.problems import InputError
from speechmart.readers.sheets import read_sheet
from study_folders import workbook

CLEAN = "ID,Date,Score,Site\n008,2024-03-04,95.45,Zürich\nA02,2024-03-18,1250.5,Oslo\nA03,,,\n"
GERMAN = "ID;Date;Score;Site\n008;04.03.2024;95,45;Zürich\nA02;18.03.24;1.250,5;Oslo\nA03;;;\n"
CELLS = {"B3": "ID", "C3": "Date", "D3": "Score", "E3": "Site", "B4": "008", "C4": 45355}
CELLS |= {"D4": 95.45, "E4": "Zürich", "B5": "A02", "C5": "3/18/24", "D5": "1250,5", "E5": "Oslo"}
SAVED_AS = {
    "clean": CLEAN.encode(),
    "semicolons and decimal commas": GERMAN.encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "declared separator": ("sep=;\n" + GERMAN).encode(),
    "titles": ("Scores, spring 2024\nExported,today\n\n" + CLEAN).encode(),
    "padded title": ("Scores;;;\n;;;\n" + GERMAN).encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n").encode(),
    "short rows": CLEAN.replace("A03,,,", "A03").encode(),
    "NA": CLEAN.replace("A03,,,", "A03,NA,n/a,#N/A").encode(),
    "stray spaces": CLEAN.replace(",", " ,\xa0").encode(),
    "header case": CLEAN.replace("ID,Date,Score", "id,DATE,score").encode(),
    "quotes": CLEAN.replace("008", '"008"').replace("1250.5", '"1,250.5"').encode(),
    "percent sign": CLEAN.replace("95.45", "95.45 %").encode(),
    "wide digits": CLEAN.replace("95.45", "９５．４５").encode(),
    "repeated header": CLEAN.replace("A02", "ID,Date,Score,Site\nA02").encode(),
    "totals": (CLEAN + "Mean,,672.9,\nSD,,816.7,\n").encode(),
    "footnote": (CLEAN + "\n* measured at home\n").encode(),
    "pasted from Markdown": f"```csv\n{CLEAN}```\n".encode(),
    "row names": "".join(f"{n or ''},{x}\n" for n, x in enumerate(CLEAN.splitlines())).encode(),
    "workbook": workbook(Scores={"A1": "Spring scores", **CELLS, "B7": "A03"}),
}


def column(*cells, separator=";"):
    lines = [f"id{separator}x", *(f'p{separator}"{cell}"' for cell in cells)]
    return read_sheet("a.csv", "\n".join(lines).encode())


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(form):
    sheet = read_sheet("scores", SAVED_AS[form])
    assert len(sheet.columns) == 4
    assert sheet.text("ID") == ["008", "A02", "A03"]
    assert sheet.dates("Date") == [date(2024, 3, 4), date(2024, 3, 18), None]
    np.testing.assert_array_equal(sheet.numbers("Score"), [95.45, 1250.5, np.nan])
    assert sheet.text("Site") == ["Zürich", "Oslo", None]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-04",
        "2024/3/4",
        "20240304",
        "2024-03-04T09:30:00Z",
        "2024-03-04 09:30",
        "4 Mar 2024",
        "04-MAR-24",
        "March 4th, 2024",
        "Mon, 4 March 2024",
        "04MAR2024",
        "45355",
        "2024年3月4日",
    ],
)
def test_dates_that_can_be_read_one_way(text):
    assert column(text).dates("x") == [date(2024, 3, 4)]


def test_one_date_settles_the_order_of_its_column():
    assert column("03/04/2024", "13/04/2024").dates("x")[0] == date(2024, 4, 3)
    assert column("03/04/2024", "04/13/2024").dates("x")[0] == date(2024, 3, 4)
    assert column("03/04/2024").dates("x", order="mdy") == [date(2024, 3, 4)]


def test_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match=r"B3.*4 March 2024 or 3 April 2024.*date_order"):
        column("01/01/2024", "03/04/2024").dates("x")
    with pytest.raises(InputError, match=r"B2.*B3.*different orders"):
        column("13/04/2024", "04/13/2024").dates("x")


@pytest.mark.parametrize(
    ("cells", "separator", "first"),
    [
        (["1,234", "0,5"], ";", 1.234),
        (["1,234", "0.5"], ",", 1234),
        (["1.234", "0,5"], ";", 1234),
        (["1.234", "7"], ";", 1.234),
        (["1 234,5"], ";", 1234.5),
        (["−3e-005"], ",", -3e-5),
    ],
)
def test_other_cells_settle_thousands_or_decimals(cells, separator, first):
    assert column(*cells, separator=separator).numbers("x")[0] == first


def test_thousands_or_decimals_are_never_guessed():
    with pytest.raises(InputError, match=r"B2.*thousands or a decimal"):
        column("1,234", "2,345", "7", separator=",").numeric()


def test_a_bad_cell_is_named_and_costs_only_itself():
    faults = []
    names, values = column("1", "about 2", "3").numeric(faults=faults)
    assert names == ["x"]
    np.testing.assert_array_equal(values[:, 0], [1, np.nan, 3])
    assert faults == ["cell B3 (x): 'about 2' is not a number"]


def test_words_that_look_like_gaps_or_totals_can_be_kept():
    sheet = read_sheet("norms.csv", b"word,size\nnull,1\nnan,2\ntotal,3\n")
    assert sheet.text("word", verbatim=True) == ["null", "nan", "total"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"\n,,\n", "empty"),
        ("a.csv", b'id,x\n1,"open\n2,3\n', "row 2 opens a quote"),
        ("a.csv", b"id,x\na,1\nb,1,5\nc,2\n", "row 3 has 3 cells"),
        ("a.csv", b"id,x,x\n1,2,3\n", "columns B and C"),
        ("a.csv", b"id,xx\n1,2\n", "no column 'x'.*has id, xx"),
        ("a.xlsx", b"id,x\n1,2\n", "not a workbook"),
        ("a.xlsx", workbook(A={"A1": "x"})[:200], "damaged"),
        ("a.xlsx", workbook(A={"A1": "x"}, B={"A1": "x"}), 'choose one with sheet = "A"'),
    ],
    ids=range(8),
)
def test_refusals_name_the_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(name, data, expect=["x"]).numbers("x")


def test_the_worksheet_with_the_columns_is_found():
    data = workbook(Notes={"A1": "Read me"}, Scores={"A1": "x", "A2": 7}, Old={"A1": "y", "A2": 8})
    assert read_sheet("a.xlsx", data, expect=["x"]).text("x") == ["7"]
    assert read_sheet("a.xlsx", data, worksheet="old").text("y") == ["8"]


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_DATA")
def test_oversized_sheets_are_refused_within_a_cap_on_memory_and_time(tmp_path):
    (tmp_path / "far.xlsx").write_bytes(workbook(A={"A1": "id", "XFD1048576": 1}))
    (tmp_path / "long.csv").write_bytes(b"1\n" * 6_000_000)
    (tmp_path / "wide.csv").write_bytes(b"a," * 2_000_000)
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2_000_000_000)
    script = """
import pathlib, resource, types
from speechmart.problems import InputError
from speechmart.readers.sheets import read_sheet
from speechmart.inventory.listing import read_file
resource.setrlimit(resource.RLIMIT_DATA, (1_800_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
for file in pathlib.Path().iterdir():
    try:
        read_sheet(file.name, read_file(types.SimpleNamespace(folder=pathlib.Path()), file.name))
    except InputError as error:
        print(error.code)
"""
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split() == ["too_large"] * 4, run.stderr


@pytest.mark.parametrize("name", ["telemonitoring.csv", "replicated.csv"])
def test_real_tables_equal_pandas(shared, name):
    path = shared / "data/parkinsons-tables" / name
    expected = pd.read_csv(path).select_dtypes("number")
    names, values = read_sheet(name, path.read_bytes()).numeric()
    assert names == list(expected)
    np.testing.assert_allclose(values, expected.to_numpy(), rtol=1e-12)


@given(
    st.lists(st.lists(st.text('ab ,;"\n|é', max_size=6), min_size=2, max_size=2), max_size=6),
    st.sampled_from(",;\t"),
)
def test_what_the_csv_module_writes_reads_back(table, separator):
    text = io.StringIO()
    rows = [["id", "x", "y"], *([f"p{n}", *row] for n, row in enumerate(table))]
    csv.writer(text, delimiter=separator).writerows(rows)
    sheet = read_sheet("a.csv", text.getvalue().encode())
    for place, name in enumerate("xy"):
        assert sheet.text(name) == [row[place].strip() or None for row in table]


@given(
    st.sampled_from(sorted(SAVED_AS)) | st.just("workbook"),
    st.lists(st.tuples(st.integers(0, 5000), st.binary(max_size=3)), max_size=4),
)
def test_damaged_bytes_raise_only_input_errors(form, damage):
    data = bytearray(SAVED_AS[form])
    for place, replacement in damage:
        data[place % len(data) : place % len(data) + 2] = replacement
    with suppress(InputError):
        sheet = read_sheet("a", bytes(data))
        names, values = sheet.numeric(faults=[])
        assert values.shape == (len(sheet), len(names))
        assert all(len(sheet.dates(name, [])) == len(sheet) for name in sheet.columns)
