"""Numbers that are not measurements: codes for a missing value, and values out of range."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import Problem
from speechmart.readers.sheets.sheet import Sheet, name_words

Floats = NDArray[np.float64]
Range = tuple[float, float]
ANY_VALUE = (-math.inf, math.inf)

_NINES = (99, 999, 9999, 99999, 999999, 99.9, 99.99, 999.9, 999.99, 9999.9)
_OTHER_REASONS = (77, 88, 97, 98, 777, 888, 997, 998, 7777, 8888, 9997, 9998)  # such as "refused"
USUAL_CODES = (9, -9, -1, *(sign * code for code in _NINES + _OTHER_REASONS for sign in (1, -1)))
_OUT_OF_100 = re.compile(
    r"%|\b(per ?cent(age|ile)?|pct|vas|cape ?v|[fs]vc|rating|severity|intelligibility"
    r"|breathiness|roughness|strain|naturalness|effort)\b"
)
_LONGEST_SHORT_SCALE = 10
_TAIL_STEPS = 7  # An exponential tail gets this many of its steps past its end once in 1,000.


def blank_non_values(
    sheet: Sheet,
    columns: Sequence[str],
    values: Floats,
    ranges: Mapping[str, Range] | None = None,
    *,
    names: Sequence[str] | None = None,
    find_codes: bool = True,
    are_features: bool = True,
) -> list[Problem]:
    """Set missing-value codes and values out of range to NaN, in place, and list them.

    `values` has a column for each of `columns`. A value between the two ends of its column's range
    is never taken for a code. Features may be counts with long tails, so 9 is no code among them.
    `names` holds what the study calls the columns.
    """
    problems, ranges = [], ranges or {}
    if not len(values):
        return []
    # A code that lies far outside its column is one of the column's extremes.
    extremes = np.fmin.reduce(values), np.fmax.reduce(values)
    is_suspect = np.isin(extremes[0], USUAL_CODES) | np.isin(extremes[1], USUAL_CODES)
    for index, column in enumerate(columns):
        if not is_suspect[index] and column not in ranges:
            continue
        cells, (low, high) = values[:, index], ranges.get(column, ANY_VALUE)
        if (outside := (cells < low) | (cells > high)).any():
            message = f"{_describe(sheet, column, cells, outside)}, outside its range of {low:g} to"
            problems.append(
                Problem("error", "out_of_range", f"{message} {high:g}; read as missing")
            )
            cells[outside] = np.nan
        codes = find_missing_codes(cells, are_features) if find_codes else []
        codes = [code for code in codes if math.isinf(high if code > 0 else low)]
        name = f"{names[index] if names else ''} {column}"
        if real := [code for code in codes if _may_be_real(code, cells, name)]:
            message = (
                f"{_describe(sheet, column, cells, np.isin(cells, real))}, a usual code for a "
                "missing value, but one that this column could really hold; read as a value"
            )
            problems.append(Problem("warning", "possible_code", message))
        if (coded := np.isin(cells, [code for code in codes if code not in real])).any():
            found = _describe(sheet, column, cells, coded)
            cells[coded] = np.nan
            message = (
                f"{found}, a usual code for a missing value, far from the column's other values "
                f"({np.nanmin(cells):g} to {np.nanmax(cells):g}); read as missing"
            )
            problems.append(Problem("warning", "missing_code", message))
    return problems


def find_missing_codes(cells: Floats, are_features: bool = False) -> list[float]:
    """The usual codes that lie far outside the rest of a column."""
    is_code = np.isin(cells, USUAL_CODES)
    others = cells[~is_code & ~np.isnan(cells)]
    return [
        code
        for code in np.unique(cells[is_code]).tolist()
        if len(others) >= _values_needed(code)
        and not (are_features and code == 9)
        and _is_far(code, others)
    ]


def _may_be_real(code: float, cells: Floats, name: str) -> bool:
    """Whether a code under 100 could be a measurement, although it lies far from the others.

    It could be one on a scale that runs to 100, or among whole numbers, unless it recurs.
    """
    others = cells[~np.isin(cells, USUAL_CODES) & ~np.isnan(cells)]
    if not _LONGEST_SHORT_SCALE < others.max() < code < 100:
        return False
    if _OUT_OF_100.search(name_words(name)):
        return True
    if (others % 1).any() or np.count_nonzero(cells == code) > 1:
        return False
    if code in _OTHER_REASONS and 99 not in cells:  # A study that uses these uses 99 too.
        return True
    # Counts, months and the like thin out slowly, where a scale ends at its top.
    start = np.quantile(others, 0.75)
    step = (others[others >= start] - start).mean()
    return bool(code - others.max() < _TAIL_STEPS * step)


def _values_needed(code: float) -> int:
    """The more ordinary a number is, the more values it takes to show that it is out of place."""
    return 20 if abs(code) < 10 else 5 if 0 < code < 100 else 2


def _is_far(code: float, others: Floats) -> bool:
    low, high = float(others.min()), float(others.max())
    gap = max(low - code, code - high)
    if code < 0 <= low:  # It is the only negative value.
        return code < -9 or gap >= max(5, (high - low) / 2)
    # Among whole numbers a code may be a real value by chance, so it must stand further out.
    share = 0.5 if abs(code) < 10 or (others % 1 == 0).all() else 0.25
    return code != -1 and gap > high - low and gap >= share * abs(code)


def _describe(sheet: Sheet, column: str, cells: Floats, chosen: NDArray[np.bool_]) -> str:
    rows = np.flatnonzero(chosen).tolist()
    places = ", ".join(sheet.cell(row, column) for row in rows[:5])
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    held = ", ".join(f"{value:g}" for value in np.unique(cells[chosen])[:5])
    return f"cell{'s' * (len(rows) > 1)} {places}{more} ({column}): {held}"
