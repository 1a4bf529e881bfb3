"""A REDCap data dictionary: each field's form, type, choices and range."""

import html
import math
import re
from dataclasses import dataclass
from typing import Literal

from speechmart.problems import InputError
from speechmart.readers.sheets import Sheet

# Each column's header in a downloaded dictionary, and in one from the API.
_HEADERS = {
    "name": ("Variable / Field Name", "field_name"),
    "form": ("Form Name", "form_name"),
    "type": ("Field Type", "field_type"),
    "label": ("Field Label", "field_label"),
    "choices": ("Choices, Calculations, OR Slider Labels", "select_choices_or_calculations"),
    "validation": (
        "Text Validation Type OR Show Slider Number",
        "text_validation_type_or_show_slider_number",
    ),
    "min": ("Text Validation Min", "text_validation_min"),
    "max": ("Text Validation Max", "text_validation_max"),
    "identifier": ("Identifier?", "identifier"),
}
EXPECTED_HEADERS = [header for headers in _HEADERS.values() for header in headers]
_FIXED_CHOICES = {"yesno": {"1": "Yes", "0": "No"}, "truefalse": {"1": "True", "0": "False"}}
# Numbers that identify a person, even where nobody has marked them.
_IDENTIFYING = re.compile(
    r"(^|_)(mrn|ssn|nhs|zip|zipcode|postcode|postal|(tele)?phone|dob|yob|birth(day|date|year))(_|\d|$)"
    r"|(date|year|month|day)_(of_)?birth|birth_(date|year|month|day)"
)

# Text with no validation may hold anything, and "other" is what never holds a score.
Kind = Literal["number", "date", "choice", "checkbox", "unvalidated", "other"]


@dataclass(frozen=True)
class Field:
    name: str
    form: str
    label: str
    kind: Kind
    choices: dict[str, str]  # each code's label
    low: float
    high: float
    is_identifier: bool

    def checkbox_column(self, code: str) -> str:
        return f"{self.name}___{re.sub(r'[^a-z0-9_]', '_', code.lower())}"


def read_dictionary(sheet: Sheet) -> list[Field]:
    """The project's fields, in order. The first is the record's ID."""
    columns = {}
    for ours, headers in _HEADERS.items():
        if not (column := next(filter(None, map(sheet.find, headers)), None)):
            message = f"not a REDCap data dictionary, since it has no column {headers[0]!r}"
            raise InputError(message, "bad_sheet")
        columns[ours] = [text or "" for text in sheet.text(column, verbatim=True)]
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    if not (
        fields := [_field(row) for row in rows if row["name"] and row["type"] != "descriptive"]
    ):
        raise InputError("the data dictionary lists no field", "bad_sheet")
    return fields


def without_markup(label: str) -> str:
    """A label as it is shown. REDCap allows HTML in labels, and strips it from exports."""
    return " ".join(html.unescape(re.sub(r"</?[a-zA-Z][^<>]*>", " ", label)).split())


def _field(row: dict[str, str]) -> Field:
    name, field_type = row["name"].lower(), row["type"].lower()
    kind = _kind(field_type, row["validation"].lower())
    choices = _FIXED_CHOICES.get(field_type, {})
    if kind in ("choice", "checkbox") and not choices:
        pairs = (choice.partition(",") for choice in re.split(r"\||\n", row["choices"]))
        choices = {
            c.strip(): without_markup(text) or c.strip() for c, _, text in pairs if c.strip()
        }
    low, high = (0.0, 100.0) if field_type == "slider" else (-math.inf, math.inf)
    if kind == "number":
        low, high = _limit(row["min"], low), _limit(row["max"], high)
    is_marked = row["identifier"].lower() not in ("", "n", "no", "0", "false", "na")
    is_identifier = is_marked or (not choices and bool(_IDENTIFYING.search(name)))
    label = without_markup(row["label"])
    return Field(name, row["form"].lower(), label, kind, choices, low, high, is_identifier)


def _kind(field_type: str, validation: str) -> Kind:
    if field_type in ("radio", "dropdown", *_FIXED_CHOICES):
        return "choice"
    if field_type == "checkbox":
        return "checkbox"
    if field_type in ("calc", "slider"):
        return "number"
    if field_type != "text":
        return "other"
    if validation.startswith(("int", "number", "float")):
        return "number"
    if validation.startswith("date"):
        return "date"
    return "unvalidated" if validation in ("", "na") else "other"


def _limit(text: str, default: float) -> float:
    """A limit may also be another field, such as [weight], which is not applied."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return default
