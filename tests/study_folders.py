"""Small studies and workbooks for tests. The inventory opens no recording, so theirs are empty."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study


def write_files(folder, files):
    """`files` is a list of paths, or maps paths to their content."""
    for name in files:
        content = files[name] if isinstance(files, dict) else ""
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def inventory_of(folder, settings, paths=(), sheets=None, forgotten=()):
    write_files(folder, paths)
    write_files(folder, {"study.toml": settings, **(sheets or {})})
    return take_inventory(load_study(folder), set(forgotten).__contains__)


def ids(inventory):
    return [recording.recording_id for recording in inventory.recordings]


def messages(inventory, code):
    return [problem.message for problem in inventory.problems if problem.code == code]


def rows(frame, *columns):
    chosen = frame[list(columns)].astype(object)
    return list(chosen.where(chosen.notna(), None).itertuples(index=False, name=None))


def textgrid(tiers):
    """A TextGrid in Praat's long form, from {name: [(start, end, label)]}."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", "xmax = 99"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        lines += [f"item [{number}]:", 'class = "IntervalTier"', f'name = "{name}"']
        lines += ["xmin = 0", "xmax = 99", f"intervals: size = {len(intervals)}"]
        for n, (start, end, label) in enumerate(intervals, 1):
            lines += [f"intervals [{n}]:", f"xmin = {start}", f"xmax = {end}", f'text = "{label}"']
    return "\n".join(lines) + "\n"


def _styles(formats):
    numbers = [9 if code == "0%" else 164 + n for n, code in enumerate(formats)]
    own = "".join(
        f'<numFmt numFmtId="{number}" formatCode={quoteattr(code)}/>'
        for number, code in zip(numbers, formats, strict=True)
        if number >= 164
    )
    styles = "".join(f'<xf numFmtId="{number}"/>' for number in [0, *numbers])
    return f"<styleSheet><numFmts>{own}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"


def workbook(**worksheets):
    """An xlsx file. Each worksheet maps addresses, such as B2, to text or numbers.

    A number may come with its format, as in (0.95, "0%").
    """
    link = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbered = list(enumerate(worksheets, 1))
    sheets = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>' for n, name in numbered)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{link}/worksheet" Target="worksheets/sheet{n}.xml"/>'
        for n, _ in numbered
    )
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="r" Type="{link}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns:r="{link}"><sheets>{sheets}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    formats = [v[1] for cells in worksheets.values() for v in cells.values() if type(v) is tuple]
    if formats:
        parts["xl/styles.xml"] = _styles(formats)

    def cell(at, value):
        if isinstance(value, str):
            return f'<c r="{at}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        if isinstance(value, tuple):
            return f'<c r="{at}" s="{formats.index(value[1]) + 1}"><v>{value[0]}</v></c>'
        return f'<c r="{at}"><v>{value}</v></c>'

    for n, name in numbered:
        cells = "".join(f"<row>{cell(at, value)}</row>" for at, value in worksheets[name].items())
        parts[f"xl/worksheets/sheet{n}.xml"] = (
            f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
        )
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return data.getvalue()
