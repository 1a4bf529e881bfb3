"""Workbooks and statistical files that would crash the libraries that read them."""

import io
import struct
import zipfile

import pandas as pd
import pyreadstat
import pytest

from speechmart.problems import InputError
from speechmart.readers.sheets import read_sheet
from speechmart.readers.sheets.workbook import visible_worksheets
from study_folders import workbook


def test_spss_labels_for_a_variable_that_does_not_exist(tmp_path):
    table, path = pd.DataFrame({"onset": [1, 2]}), tmp_path / "a.sav"
    pyreadstat.write_sav(table, path, variable_value_labels={"onset": {1: "Bulbar"}})
    labelled = struct.pack("<3i", 4, 1, 1)  # the record that gives the labels to variable 1
    assert labelled in path.read_bytes()
    damaged = path.read_bytes().replace(labelled, struct.pack("<3i", 4, 1, 10 - 2**31))
    with pytest.raises(InputError, match="not a readable SPSS file"):
        read_sheet("a.sav", damaged)


def test_parquet_text_that_is_not_utf_8():
    data = pd.DataFrame({"site": ["Zurich"]}).to_parquet(compression=None)
    with pytest.raises(InputError, match="not a readable Parquet file"):
        read_sheet("a.parquet", data.replace(b"Zurich", b"Z\xfcrich"))


def test_a_far_cell_that_only_the_library_finds():
    source, changed = zipfile.ZipFile(io.BytesIO(workbook(A={"A1": "id", "B2": 1}))), io.BytesIO()
    with zipfile.ZipFile(changed, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b'r="B2"', b's="0" r="XFD1048576"'))
    with pytest.raises(InputError, match=r"(?i)cell limit|cells"):
        read_sheet("a.xlsx", changed.getvalue())


def test_listing_the_worksheets_of_a_damaged_workbook():
    data = workbook(A={"A1": 1}, B={"A1": 2})
    assert visible_worksheets(data) == ["A", "B"]
    with pytest.raises(InputError, match="the workbook is damaged"):
        visible_worksheets(data[:-100])
