"""From a file's bytes to a header and a rectangle of cells."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from speechmart.problems import InputError
from speechmart.readers.sheets.native import OLE
from speechmart.readers.sheets.records import (
    END,
    HEADER_WITHIN,
    check_shape,
    check_size,
    count_named,
)
from speechmart.readers.sheets.sheet import Sheet
from speechmart.readers.sheets.typed_files import TYPED_SUFFIXES, read_typed_file
from speechmart.readers.sheets.workbook import ZIP, workbook_records
from speechmart.text import decode_text

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", *TYPED_SUFFIXES)

_SEPARATORS = "\t;|,"  # a tie goes to the first, since commas also occur in numbers
_SUMMARY = re.compile(r"(?i)(grand )?totals?|sum|mean|average|median|sd|std\.? ?(dev)?|n")
_FILLED = re.compile(r"\S")  # END counts as white space


def read_sheet(
    name: str,
    data: bytes,
    *,
    expect: Collection[str] = (),
    worksheet: str | None = None,
    catalog: bytes | None = None,
) -> Sheet:
    """Read a table as people save it.

    `expect` names columns that help to find the header. `catalog` holds a SAS file's value labels.
    """
    check_size(len(data))
    if name.lower().endswith(TYPED_SUFFIXES):
        return read_typed_file(name, data, catalog)
    if data.startswith((ZIP, OLE)):
        records, separator = workbook_records(data, expect, worksheet), None
    elif name.lower().endswith((".xlsx", ".xlsm", ".ods")):
        raise InputError("not a workbook, despite its name; save it again", "bad_sheet")
    else:
        records, separator = _text_records(decode_text(data))
    rows = {number: record for number, record in enumerate(records, 1) if _FILLED.search(record)}
    if not rows:
        raise InputError("the sheet is empty", "bad_sheet")
    header_row = _find_header(rows, expect)
    header = rows[header_row]
    body = {n: record for n, record in rows.items() if n > header_row and record != header}
    check_shape(1, header.count(END))
    names = [" ".join(cell.split()) for cell in header.split(END)]
    _drop_footnotes(body, len(names))
    _drop_totals(body)
    check_shape(len(body), len(names))
    fitted = pa.array(
        (_fit(n, record, len(names)) for n, record in body.items()), pa.large_string()
    )
    cells = pc.utf8_trim_whitespace(pc.split_pattern(fitted, END).flatten())
    return Sheet(names, np.array(list(body), dtype=np.int64), cells, separator)


def _text_records(text: str) -> tuple[list[str], str]:
    if "\0" in text or END in text:
        raise InputError("not a CSV, TSV or xlsx table; save it as one", "bad_sheet")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_shape(text.count("\n"), 1)
    lines = text.rstrip("\x1a").split("\n")
    if declared := re.fullmatch(r'"?sep=([\t;|,])"?\W*', lines[0], re.IGNORECASE):
        separator, lines[0] = declared[1], ""
    else:
        separator = _find_separator(lines)
    check_shape(len(lines), text.count(separator) // len(lines))
    return list(_split_lines(lines, separator)), separator


def _find_separator(lines: list[str]) -> str:
    """The one that gives the most lines the same number of cells."""
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines[: 2 * HEADER_WITHIN]))
    sample = [line[:100_000] for line in unquoted.split("\n")]

    def agreeing(separator: str) -> int:
        # Past a few dozen cells the count itself is evidence enough.
        counts = Counter(min(line.count(separator), 50) for line in sample if separator in line)
        return max(counts.values(), default=0)

    best = max(_SEPARATORS, key=agreeing)
    return best if agreeing(best) else ","


def _split_lines(lines: list[str], separator: str) -> Iterator[str]:
    last = "\0"  # a quote that is never closed swallows this line
    remaining = chain(lines, [last])
    for number, line in enumerate(remaining, 1):
        if line == last:
            return
        if '"' not in line:
            yield line.replace(separator, END)
            continue
        # Only the quoted start of a wide row needs the slower parser.
        cut = line.find(separator, line.rfind('"')) if line.count('"') % 2 == 0 else -1
        head, tail = (line, "") if cut < 0 else (line[:cut], line[cut:])
        source = (f"{part}\n" for part in chain([head], remaining))
        try:
            record = END.join(next(csv.reader(source, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            record = last
        if last in record:
            raise InputError(f"row {number} opens a quote that is never closed", "bad_sheet")
        yield record + tail.replace(separator, END)


def _find_header(rows: dict[int, str], expect: Collection[str]) -> int:
    """The first row that spans the table, or else the one with the most expected names."""
    numbers = list(rows)[:HEADER_WITHIN]
    sample = [END.join(rows[n].split(END, 200)[:200]) for n in numbers]
    filled = [{i for i, cell in enumerate(r.split(END)) if cell.strip()} for r in sample]
    wide = [row for row in filled if len(row) > 1]
    # R and pandas leave the first column unnamed, so it does not count.
    used = {i for i, n in Counter(chain(*wide)).items() if i and 2 * n > len(wide)}
    spans = [len(used & row) >= 0.75 * len(used) for row in filled]
    named = count_named(sample, expect)
    return numbers[max(range(len(numbers)), key=lambda i: (named[i], spans[i]))]


def _drop_footnotes(body: dict[int, str], width: int) -> None:
    """Remove lone remarks that an empty row sets apart from the end of the table."""
    notes = []
    for number in reversed(body):
        first, _, rest = body[number].partition(END)
        if width == 1 or _FILLED.search(rest) or re.fullmatch(r"\s*\w\S*\s*", first):
            break
        notes.append(number)
    is_apart = notes and len(notes) < len(body) and notes[-1] - 1 not in body
    for number in notes:
        if is_apart or not re.search(r"\w", body[number]):
            del body[number]


def _drop_totals(body: dict[int, str]) -> None:
    """Remove closing rows of totals and means, which would pass for a participant's."""
    labels = []
    for number in reversed(body):
        label = body[number].strip().partition(END)[0].strip(" :")
        if label.islower() or not _SUMMARY.fullmatch(label):  # in a word list, "total" is a word
            break
        labels.append((number, label))
    while labels and len(labels[-1][1]) <= 2:  # SD could be initials, unless it follows a mean
        labels.pop()
    for number, _ in labels:
        del body[number]


def _fit(number: int, record: str, width: int) -> str:
    extra = record.count(END) + 1 - width
    if extra <= 0:
        return record + END * -extra
    kept, *beyond = record.rsplit(END, extra)
    if _FILLED.search("".join(beyond)):
        raise InputError(
            f"row {number} has {width + extra} cells, but the header has {width}; "
            "put quotes around any value that holds the separator",
            "bad_sheet",
        )
    return kept
