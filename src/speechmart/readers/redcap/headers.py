"""Which field each column of an export holds, and which event each row belongs to."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from speechmart.readers.redcap.dictionary import Field, without_markup

EVENT, SITE = "redcap_event_name", "redcap_data_access_group"
INSTRUMENT, INSTANCE = "redcap_repeat_instrument", "redcap_repeat_instance"
_OWN_COLUMNS = {
    EVENT: "Event Name",
    INSTRUMENT: "Repeat Instrument",
    INSTANCE: "Repeat Instance",
    SITE: "Data Access Group",
    "redcap_survey_identifier": "Survey Identifier",
}
_LONGEST_EVENT_NAME = 18  # REDCap cuts an event's label here to make its unique name.


class Event(NamedTuple):
    name: str  # in lower case with underscores, and without the arm
    arm: str | None
    arm_name: str | None


def read_event(text: str) -> Event:
    """An event from `visit_1_arm_2`, or from its label, `Visit 1 (Arm 2: Drug B)`."""
    if raw := re.fullmatch(r"(\w+)_arm_(\d+)([a-z]?)", text):
        return Event(raw[1] + raw[3], raw[2], None)
    labelled = re.fullmatch(r"(.*?)\s*\(Arm (\d+)(?::\s*(.*))?\)", text)
    label, arm, arm_name = labelled.groups() if labelled else (text, None, None)
    name = "_".join(re.sub(r"[^\w ]", "", label.lower()).split())
    return Event(name or label, arm, arm_name)


def shorten(names: Collection[str]) -> dict[str, str]:
    """Each event's name as REDCap cuts it, unless that would confuse it with another."""
    short = {name: name[:_LONGEST_EVENT_NAME].rstrip("_") for name in names}
    counts = Counter(short.values())
    return {name: cut if counts[cut] == 1 else name for name, cut in short.items()}


def name_columns(header: Sequence[str], fields: Sequence[Field]) -> tuple[list[str], bool]:
    """Each column's raw name, or "" if it is unknown; and whether the header holds labels."""
    expected = _expected_columns(fields)
    names = {_fold(name): name for name, _ in expected} | {name: name for name, _ in expected}
    raw = [names.get(name.lower()) or names.get(_fold(name), "") for name in header]
    labelled = _match_labels([_fold(name) for name in header], expected)
    is_exact = all(name == found for name, found in zip(header, raw, strict=True) if found)
    margin = sum(map(bool, labelled)) - sum(map(bool, raw))
    is_labelled = margin > 0 or (margin == 0 and not is_exact)
    return (labelled if is_labelled else raw), is_labelled


def is_bookkeeping(header: str) -> bool:
    """Whether a column is one of REDCap's own about a form, which no dictionary lists."""
    return bool(re.search(r"_complete$|_timestamp$|^complete\?|^survey timestamp", header.lower()))


def _expected_columns(fields: Sequence[Field]) -> list[tuple[str, str]]:
    """The name and folded label of every column that an export can have, in REDCap's order."""
    columns = [(fields[0].name, fields[0].label), *_OWN_COLUMNS.items()]
    for field, following in zip(fields, [*fields[1:], None], strict=True):
        if field.kind == "checkbox":
            for code, choice in field.choices.items():
                columns.append((field.checkbox_column(code), f"{field.label} (choice={choice})"))
        elif field is not fields[0]:
            columns.append((field.name, field.label))
        if following is None or following.form != field.form:
            columns.append((f"{field.form}_complete", "Complete?"))
    return [(name, _fold(label)) for name, label in columns]


def _fold(label: str) -> str:
    return re.sub(r"[\W_]+", "", without_markup(label).casefold())


def _match_labels(header: Sequence[str], expected: Sequence[tuple[str, str]]) -> list[str]:
    """Forms repeat labels, so a repeated one is placed by its order among its neighbours."""
    places, columns = defaultdict(list), defaultdict(list)
    for place, (_, label) in enumerate(expected):
        places[label].append(place)
    for column, label in enumerate(header):
        columns[label].append(column)
    found: dict[int, int] = {}
    for label, same in columns.items():
        if len(same) == len(places[label]):
            found |= zip(same, places[label], strict=True)
    # Where some of a label's fields were not exported, the earliest and latest fit must agree.
    earliest = _fit_in_order(header, places, found, forwards=True)
    latest = _fit_in_order(header, places, found, forwards=False)
    found |= {column: place for column, place in earliest.items() if latest.get(column) == place}
    return [expected[found[c]][0] if c in found else "" for c in range(len(header))]


def _fit_in_order(
    header: Sequence[str], places: dict[str, list[int]], known: dict[int, int], forwards: bool
) -> dict[int, int]:
    step, fitted = 1 if forwards else -1, {}
    last = -step * float("inf")
    for column in range(len(header))[::step]:
        options = [known[column]] if column in known else places[header[column]][::step]
        beyond = [place for place in options if column in known or step * place > step * last]
        if beyond:
            last = fitted[column] = beyond[0]
    return fitted
