"""A sheet's columns of numbers: which are scores, which are features, and what limits they have."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from speechmart.inventory.headers import describes_person, guess_column, plain
from speechmart.proposal import words
from speechmart.proposal.tables import Table
from speechmart.readers.sheets.missing import USUAL_CODES
from speechmart.settings.sources import WHEN

MANY_FEATURES = 10
_MEASURE = r"measure|characteristic|scale|test|instrument|variable|assessment|parameter|outcome"
_VALUE = r"value|score|result|average|mean|rating"
_NO_VALUE = r"n\.?d\.?|not (done|assessed|available|applicable)|unk(nown)?|refused|x+"


class Numbers:
    """`columns` names the sheet's keys, and `has_files` says whether the study has recordings."""

    def __init__(self, table: Table, columns: Mapping[str, str], has_files: bool) -> None:
        self.table, self.columns = table, columns
        keys = {*columns.values(), *table.date_columns}
        names, matrix = table.sheet.numeric([n for n in table.sheet.columns if n not in keys], [])
        self.values = {
            name: values
            for name, column in zip(names, matrix.T, strict=True)
            if len(values := column[~np.isnan(column)])
        }
        self.named_scores = [
            name
            for name in self.values
            if re.search(words.SCORE, plain(name)) and not re.search(words.NOT_A_SCORE, plain(name))
        ]
        # Measurements of speech are fractions, where a questionnaire's answers are whole.
        self.feature_count = sum(
            not has_files or bool((values % 1).any())
            for name, values in self.values.items()
            if not (name in self.named_scores or describes_person(name) or self.long)
        )

    @cached_property
    def long(self) -> dict[str, str]:
        """The columns of measures and values, if the sheet has a row for each measure."""
        table = self.table
        measures = [
            name
            for name in table.cells
            if name not in (*self.values, *self.columns.values())
            and 1 < len(table.values(name)) <= len(table.sheet) / 2
            and (
                re.match(_MEASURE, plain(name))
                or any(re.search(words.SCORE, plain(text)) for text in table.values(name))
            )
        ]
        values = [name for name in self.values if re.search(_VALUE, plain(name))]
        values = values or list(self.values) * (len(self.values) == 1)
        is_long = measures and values and not table.has_one_row_each(self.columns["participant"])
        return {"measure": measures[0], "value": values[0]} if is_long else {}

    def scores(self) -> list[str]:
        """Named scores, and in a sheet that is plainly of scores any other small numbers too."""
        is_of_scores = re.search(
            rf"{words.SCORE}|assess|clinic|outcome|phenotype", plain(str(self.table))
        )
        others = [
            name
            for name, values in self.values.items()
            if (is_of_scores or self.columns.keys() & set(WHEN))
            and name not in self.named_scores
            and not (describes_person(name) or re.search(words.NOT_A_SCORE, plain(name)))
            and np.median(np.abs(values)) < 1000
        ]
        is_items = self.feature_count >= MANY_FEATURES or (
            self.named_scores and len(others) >= MANY_FEATURES
        )
        return [n for n in self.values if n in self.named_scores or (n in others and not is_items)]

    def date_of(self, score: str) -> str | None:
        """A form's own date is filled wherever its score is, and stands just before it."""
        sheet = self.table.sheet
        filled, place = sheet.text(score), sheet.header.index(score)

        def fit(name: str) -> tuple[float, int]:
            both = sum(bool(a and b) for a, b in zip(filled, self.table.cells[name], strict=True))
            at = sheet.header.index(name)
            return round(2 * both / sum(map(bool, filled))), at if at < place else -at

        return max(self.table.date_columns, key=fit, default=None)

    def measure(self, header: str) -> str:
        """A score's name in study.toml. A bare "Total" is named after its sheet."""
        usual = (name for name, spelt in words.RATES.items() if re.search(spelt, plain(header)))
        name = next(usual, identifier(header))
        if name in ("", "total", "score", "total_score", "value", "measure") or guess_column(name):
            name = identifier(f"{self.table.title} {name}")
        return name

    def limits(self, scores: list[str]) -> dict[str, Any]:
        """The ranges of well-known scales, and the codes that stand for no value."""
        ranges, codes, real = {}, set(), set()
        for name in scores:
            values = self.values[name]
            is_code = np.isin(values, [code for code in USUAL_CODES if abs(code) >= 77])
            top = next((n for s, n in words.SCALES.items() if words.is_like(s, plain(name))), None)
            if top and np.mean((values <= top) | is_code) >= 0.9:
                ranges[self.measure(name)] = [0, top]
            reach = 2 * np.abs(values[~is_code]).max(initial=top or 0) or np.inf
            codes |= set(values[is_code & (np.abs(values) > reach)].tolist())
            real |= set(values[np.abs(values) <= reach].tolist())
        if "age" in self.columns:
            real |= {77, 88, 97, 98, 99}
        texts = {text for name in scores for text in self.table.sheet.text(name) if text}
        missing = [int(code) if code.is_integer() else code for code in sorted(codes - real)]
        spelt = sorted(text for text in texts if words.is_like(_NO_VALUE, text))
        return {k: v for k, v in {"missing": missing + spelt, "ranges": ranges}.items() if v}


def identifier(text: str, ascii_only: bool = False) -> str:
    return re.sub(r"[\W_]+", "_", text.lower(), flags=re.ASCII if ascii_only else 0).strip("_")
