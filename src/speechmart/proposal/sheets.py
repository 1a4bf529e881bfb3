"""What each sheet in a folder seems to hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from speechmart.inventory.headers import guess_column, plain
from speechmart.keys import KEYS, canonical_id
from speechmart.problems import InputError
from speechmart.proposal import words
from speechmart.readers.sheets import Sheet, read_sheet
from speechmart.settings.sources import STANDARD, WHEN

MANY_FEATURES = 10
_LARGEST_BYTES = 300_000_000

Block = tuple[str, dict[str, Any]]  # a section of study.toml, and its keys


@dataclass
class Seen:
    path: str
    sheet: Sheet
    columns: dict[str, str]  # our name: the sheet's

    @property
    def ids(self) -> set[str]:
        return {canonical_id(text) for text in self.sheet.text(self.columns["participant"]) if text}

    def blocks(self) -> Iterator[Block]:
        """Only keys, scores and the standard columns are mapped: the rest may be private."""
        others = [name for name in self.sheet.columns if name not in self.columns.values()]
        numeric = self.sheet.numeric(others, [])[0]
        scores = [name for name in numeric if re.search(words.SCORE, plain(name))]
        when = self._only(*WHEN)
        if "path" in self.columns and len(numeric) - len(scores) < MANY_FEATURES:
            mapped = self._only(*KEYS, *STANDARD, "path")
            yield "recordings", {"manifest": self.path, "columns": mapped}
        elif len(numeric) - len(scores) >= MANY_FEATURES:
            name = _identifier(Path(self.path).stem) or "table"
            keys: dict[str, Any] = {
                "name": name,
                "path": self.path,
                "columns": self._only(*KEYS, *STANDARD),
            }
            yield "feature_tables", keys | ({"assessments": scores} if scores else {})
            return
        elif "reason" in self.columns and "exclu" in self.path.lower():
            yield "exclusions", {"path": self.path, "columns": self._only(*KEYS, "reason")}
            return
        else:
            if self._only("cohort", *STANDARD) or not (when or scores):
                yield "participants", self._keys("participant", "cohort", *STANDARD)
            if "session" in when and len(when) > 1:
                yield "sessions", self._keys("participant", *WHEN, "device")
        if scores:
            keys = self._keys("participant", *WHEN)
            keys["columns"] |= {_measure(name): name for name in reversed(scores)}
            yield "assessments", keys

    def _only(self, *names: str) -> dict[str, str]:
        return {name: self.columns[name] for name in names if name in self.columns}

    def _keys(self, *names: str) -> dict[str, Any]:
        return {"path": self.path, "columns": self._only(*names)}


def look_at(folder: Path, path: str) -> Seen | None:
    """None for a file that is no sheet of participants."""
    with suppress(InputError, OSError):
        if (folder / path).stat().st_size > _LARGEST_BYTES:
            return None
        sheet = read_sheet(path, (folder / path).read_bytes())
        columns: dict[str, str] = {}
        for theirs in map(sheet.require, sheet.columns):
            if ours := guess_column(theirs):
                columns.setdefault(ours, theirs)
        if "participant" in columns and len(sheet):
            return Seen(path, sheet, columns)
    return None


def _identifier(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")


def _measure(header: str) -> str:
    usual = (name for name, spelt in words.RATES.items() if re.search(spelt, plain(header)))
    return next(usual, _identifier(header))
