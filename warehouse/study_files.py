"""The text of a study's settings, SQL and decisions, which every release keeps."""

import csv
import io
import re
from collections.abc import Collection
from contextlib import suppress

from speechmart.keys import canonical_id, id_in_path, is_distinctive
from speechmart.problems import InputError
from speechmart.text import decode_text
from speechmart.warehouse.inputs import SETUP, scan
from speechmart.warehouse.layout import Layout

DECISIONS = "review.csv"
SUFFIXES = (".toml", ".sql", ".yml", ".yaml")
_VALUES = re.compile(r"""(["'])(.*?)\1|participant\w*\s*=\s*(\d+)""")


def read_study_files(layout: Layout) -> dict[str, str]:
    """Each file's text, by its path in the study."""
    texts = {}
    for path in sorted(scan(layout, [*SETUP, DECISIONS])):
        if path == DECISIONS or path.lower().endswith(SUFFIXES):
            with suppress(OSError, InputError):  # the step that uses the file says what is wrong
                texts[path] = decode_text((layout.study / path).read_bytes())
    return texts


def names_any(text: str, ids: Collection[str]) -> bool:
    """Whether a text has one of these canonical IDs as a word, and it can mean nothing else."""
    sure = [name for name in ids if is_distinctive(name)]
    return bool(sure and id_in_path(re.sub(r"[^\w. -]+", "/", text), sure.__contains__))


def without_people(path: str, text: str, ids: Collection[str]) -> str:
    """A file's text without the decisions, exclusions and lines that are about these people."""
    if not ids:
        return text
    if path == DECISIONS:
        return _without_rows(text, ids)

    def is_about(line: str, is_exclusion: bool) -> bool:
        values = [found[2] or found[3] or "" for found in _VALUES.finditer(line)]
        # A short ID, such as 1, is also a session or a take, so the line must be about people.
        of_people = re.search(r"participant|aliases|^\s*[\"']" + "|path" * is_exclusion, line)
        is_quoted = of_people and id_in_path("/".join(values), ids.__contains__)
        return bool(is_quoted) or names_any(line, ids)

    kept = []
    for block in re.split(r"(?m)^(?=[ \t]*\[)", text):
        lines = block.splitlines(keepends=True)
        is_exclusion = bool(re.match(r"\s*\[\[\s*exclusions", block))
        others = [line for line in lines if not is_about(line, is_exclusion)]
        if others == lines or not is_exclusion:
            kept += others
    return "".join(kept)


def _without_rows(text: str, ids: Collection[str]) -> str:
    separator = max(",;\t", key=text.partition("\n")[0].count)
    header, *rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)) or [[]]
    at = next((n for n, name in enumerate(header) if "participant" in name.lower()), 0)
    kept = [
        row
        for row in rows
        if canonical_id("".join(row[at : at + 1])) not in ids and not names_any("/".join(row), ids)
    ]
    if kept == rows:
        return text
    written = io.StringIO()
    csv.writer(written, delimiter=separator, lineterminator="\n").writerows([header, *kept])
    return written.getvalue()
