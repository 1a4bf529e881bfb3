"""Keeping users' text as text in the sheets that speechmart writes."""

import re

_FORMULA = re.compile(r"(?![-+]?[\d.]+$)(\s*[-=+@]|[\t\r])")


def as_cell(value: object) -> object:
    """Quotes text that a spreadsheet would run as a formula. NaN becomes an empty cell."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return None if isinstance(value, float) and value != value else value
