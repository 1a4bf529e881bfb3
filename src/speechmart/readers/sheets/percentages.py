"""A workbook stores a cell shown as 95% as 0.95. It is read as 95, as it is from a CSV file.

calamine does not report cells' formats, so they are looked up here. Those of an xls file are
looked up in `native`, since a damaged one can send xlrd into an endless loop.
"""

import io
import re
import zipfile
from xml.etree import ElementTree

from speechmart.readers.sheets.native import is_percent

_BUILT_IN_FORMATS = {"9", "10"}  # 0% and 0.00%
_XLSX_NUMBER = re.compile(
    rb'(?P<before><(?:\w+:)?c (?![^>]*\bt="[^n])[^>]*?\bs="(?P<style>\d+)"[^>/]*>\s*'
    rb"(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*)?<(?:\w+:)?v>)(?P<value>[-+.\deE]+)"
)
_ODS_CELL = re.compile(rb'<table:table-cell [^>]*office:value-type="percentage"[^>]*>')
_ODS_NUMBER = re.compile(rb'(?P<before>office:value=")(?P<value>[-+.\deE]+)')


def scale_zipped(data: bytes) -> bytes:
    """An xlsx or ods file whose percentages are multiplied by 100."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names, changed = archive.namelist(), {}
        if "xl/styles.xml" in names and (styles := _percent_styles(archive.read("xl/styles.xml"))):
            for name in names:
                if name.startswith("xl/worksheets/"):
                    changed[name] = _XLSX_NUMBER.sub(
                        lambda cell: _scale(cell) if int(cell["style"]) in styles else cell[0],
                        archive.read(name),
                    )
        if "content.xml" in names and _ODS_CELL.search(content := archive.read("content.xml")):
            changed["content.xml"] = _ODS_CELL.sub(lambda c: _ODS_NUMBER.sub(_scale, c[0]), content)
        if not changed:
            return data
        scaled = io.BytesIO()
        with zipfile.ZipFile(scaled, "w") as copy:
            for name in dict.fromkeys(names):
                copy.writestr(name, changed.get(name) or archive.read(name))
    return scaled.getvalue()


def _percent_styles(xml: bytes) -> set[int]:
    root = ElementTree.fromstring(xml)
    formats = _BUILT_IN_FORMATS | {
        element.get("numFmtId")
        for element in root.iterfind("{*}numFmts/{*}numFmt")
        if is_percent(element.get("formatCode", ""))
    }
    styles = root.iterfind("{*}cellXfs/{*}xf")
    return {number for number, style in enumerate(styles) if style.get("numFmtId") in formats}


def _scale(cell: re.Match[bytes]) -> bytes:
    # Excel writes 17 digits, of which only 15 are meant.
    return cell["before"] + f"{float(cell['value']) * 100:.15g}".encode()
