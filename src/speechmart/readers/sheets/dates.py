"""Dates in their usual spellings. A whole column settles whether the day or month comes first."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from typing import Literal

from speechmart.problems import InputError

DateOrder = Literal["dmy", "mdy", "ymd"]

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_TIME = re.compile(r"(,?\s+(at\s+)?|t)\d{1,2}:\d\d.*$|(?<=\d)t\d{4,6}z?$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_LONGEST_DATE = 100  # characters, with a weekday, time and zone
_EXCEL_EPOCH = date(1899, 12, 30)


def parse_dates(
    texts: Sequence[str | None], order: DateOrder | None, where: Callable[[int], str]
) -> list[date | None]:
    """None where a text is no date. `where` names the place of a text, for messages."""
    readings = {text: _readings(text) for text in dict.fromkeys(texts) if text}
    orders = [order] if order else _possible_orders(readings, lambda t: where(texts.index(t)))
    dates: dict[str | None, date | None] = {None: None, "": None}
    for text, options in readings.items():
        found = {day for way, day in options.items() if way is None or way in orders}
        if len(found) > 1:
            first, second = (f"{day.day} {day:%B %Y}" for day in sorted(found)[:2])
            raise InputError(
                f"{where(texts.index(text))}: {text!r} could be {first} or {second}; write dates "
                'as 2024-03-31, or set date_order = "dmy" or "mdy" for this source',
                "ambiguous_date",
            )
        dates[text] = found.pop() if found else None
    return [dates[text] for text in texts]


def is_date(text: str) -> bool:
    """Whether the text can be read as a date, in any order of day and month."""
    return bool(_readings(text))


def _possible_orders(
    readings: dict[str, dict[DateOrder | None, date]], where: Callable[[str], str]
) -> list[DateOrder]:
    proofs = {
        way: text
        for text, options in readings.items()
        if len(options) == 1
        for way in options
        if way
    }
    if len(proofs) > 1:
        cells = " and ".join(f"{where(text)} ({text!r})" for text in proofs.values())
        message = f"{cells} put day and month in different orders; write dates as 2024-03-31"
        raise InputError(message, "ambiguous_date")
    return list(proofs) or ["dmy", "mdy", "ymd"]


def _readings(text: str) -> dict[DateOrder | None, date]:
    """Each date that the text can mean, by order; None where the order is plain."""
    if len(text) > _LONGEST_DATE:
        return {}
    text = _WEEKDAY.sub("", _TIME.sub("", text.strip().lower().lstrip("'")))
    if re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text):  # a spreadsheet's day count, 1954 to 2091
        return {None: _EXCEL_EPOCH + timedelta(int(text[:5]))}
    if re.fullmatch(r"(19|20)\d{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.findall(
        r"[0-9]+|[^\W\d_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|[年月日]", " ", text)
    )
    if len(parts) != 3:
        return {}
    a, b, c = parts
    ways: dict[DateOrder | None, tuple[str, str, str]]
    if len(a) == 4 and a.isdigit():
        ways = {None: (a, b, c)}
    elif a.isalpha():
        ways = {None: (c, a, b)}
    elif b.isalpha():
        ways = {None: (c, b, a)}
    else:
        ways = {"dmy": (c, b, a), "mdy": (c, a, b)}
        if len(c) <= 2 and "-" in text:
            ways["ymd"] = (a, b, c)
    return {way: day for way, fields in ways.items() if (day := _date(*fields))}


def _date(year: str, month: str, day: str) -> date | None:
    named = [n for n, name in enumerate(_MONTHS, 1) if len(month) > 2 and name.startswith(month)]
    try:
        century = 0 if len(year) != 2 else 2000 if int(year) < 69 else 1900
        found = date(int(year) + century, named[0] if named else int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if 1900 <= found.year < 2200 else None
