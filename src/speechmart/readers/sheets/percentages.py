"""A workbook stores a cell shown as 95% as 0.95. It is read as 95, as it is from a CSV file.

calamine does not report cells' formats, so they are looked up here.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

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


def xls_percentages(data: bytes) -> Iterator[tuple[str, int, int, float]]:
    """The worksheet, row, column and shown value of each percentage in an xls file."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, on_demand=True, logfile=io.StringIO()
    )
    keys = {key for key, kind in book.format_map.items() if _is_percent(kind.format_str or "")}
    styles = {number for number, style in enumerate(book.xf_list) if style.format_key in keys}
    for sheet in book.sheets() if styles else ():
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                    yield sheet.name, row, column, float(f"{cell.value * 100:.15g}")


def _percent_styles(xml: bytes) -> set[int]:
    root = ElementTree.fromstring(xml)
    formats = _BUILT_IN_FORMATS | {
        element.get("numFmtId")
        for element in root.iterfind("{*}numFmts/{*}numFmt")
        if _is_percent(element.get("formatCode", ""))
    }
    styles = root.iterfind("{*}cellXfs/{*}xf")
    return {number for number, style in enumerate(styles) if style.get("numFmtId") in formats}


def _is_percent(number_format: str) -> bool:
    """A percent sign that is quoted or escaped is only text, and scales nothing."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format)


def _scale(cell: re.Match[bytes]) -> bytes:
    # Excel writes 17 digits, of which only 15 are meant.
    return cell["before"] + f"{float(cell['value']) * 100:.15g}".encode()
