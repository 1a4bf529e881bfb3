"""What each field of a REDCap project is for: a trait of the person, a form's date, or a score."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from speechmart.inventory.headers import guess_column, is_life_event, plain
from speechmart.keys import KEYS
from speechmart.problems import InputError
from speechmart.readers.redcap.dictionary import Field
from speechmart.readers.redcap.export import Export
from speechmart.settings.sources import RedcapSource

_TRAITS = {
    "cohort": r"(study|participant|subject)?(cohort|group)|diagnosis|dx",
    "site": r"(study)?(site|cent(re|er))(id)?",
    "arm": r"(study|treatment)?arm",
}
_VISIT_DATE = re.compile(r"visit|session|assess|exam|record|test|evaluat")
_RESERVED = {*KEYS, "participant_id", "shared_code", "measure", "value"}


class FieldRoles:
    """Sorts the export's columns into `traits`, and each form's `scores` and `dates`."""

    def __init__(
        self, source: RedcapSource, fields: Sequence[Field], export: Export, records: list[str]
    ) -> None:
        _check_names(source, fields, export)
        ignored = set(map(str.lower, source.ignore))
        used = {c: f for c, f in export.fields.items() if not {c, f.name, f.form} & ignored}
        forms = defaultdict(list)
        for column, field in used.items():
            if field.kind != "date":
                forms[field.form].append(column)
        self.dates: dict[str, str] = {}  # each form's date field
        for field in sorted(used.values(), key=lambda field: not is_visit_date(field)):
            if _is_form_date(field):
                self.dates.setdefault(field.form, field.name)
        self.dates |= {form.lower(): name.lower() for form, name in source.dates.items()}
        # A form whose date is an identifier, or was not exported, still belongs to one day.
        self.dated_forms = {f.form for f in fields if _is_form_date(f)} | self.dates.keys()
        self.traits = _standard_traits(source, used)  # our name: the export's column
        has_other_forms = len({field.form for field in fields}) > 1
        for form, columns in forms.items():
            is_first = form == fields[0].form and has_other_forms
            has_visit = form in self.dates and is_visit_date(export.fields[self.dates[form]])
            if ("demograph" in form or (is_first and not has_visit)) and all(
                _is_given_once(export.columns[column], records) for column in columns
            ):
                taken = {*self.traits, *self.traits.values(), *_RESERVED}
                self.traits |= {column: column for column in columns if column not in taken}
        others = {*self.traits.values(), *_RESERVED, source.columns.get("participant", "").lower()}
        self.scores = {
            form: found
            for form, columns in forms.items()
            if (found := [column for column in columns if column not in others])
        }


def is_visit_date(field: Field) -> bool:
    return bool(_VISIT_DATE.search(f"{field.name} {field.label}".lower()))


def _is_form_date(field: Field) -> bool:
    return field.kind == "date" and not is_life_event(f"{field.name} {field.label}")


def _is_given_once(cells: list[str], records: list[str]) -> bool:
    counts = Counter(record for record, cell in zip(records, cells, strict=True) if cell)
    return max(counts.values(), default=0) <= 1


def _standard_traits(source: RedcapSource, used: dict[str, Field]) -> dict[str, str]:
    """Age, sex, cohort, site and arm, by a field's name or else by its label."""
    traits = {ours: name.lower() for ours, name in source.columns.items() if ours != "participant"}
    for by_label in (False, True):
        for field in used.values():
            text = field.label if by_label else field.name
            guess = guess_column(text)
            if field.kind == "choice":
                named = (
                    ours for ours, names in _TRAITS.items() if re.fullmatch(names, plain(text))
                )
                ours = "sex" if guess == "sex" else next(named, None)
            else:
                ours = "age" if guess == "age" and field.kind in ("number", "unvalidated") else None
            if ours and ours not in source.fixed and field.name not in traits.values():
                traits.setdefault(ours, field.name)
    return traits


def _check_names(source: RedcapSource, fields: Sequence[Field], export: Export) -> None:
    known = {name for field in fields for name in (field.name, field.form)} | export.fields.keys()
    readable = [name for ours, name in source.columns.items() if ours != "participant"]
    readable += [*source.dates.values(), *(i for items in source.totals.values() for i in items)]
    for name in [
        *source.columns.values(),
        *source.dates,
        *source.ignore,
        *source.ranges,
        *readable,
    ]:
        if name.lower() not in known:
            raise InputError(f"the dictionary has no field or form {name!r}", "missing_column")
    for name in readable:
        if name.lower() not in export.columns:
            message = f"{name} cannot be used: it is an identifier, free text, or not in the export"
            raise InputError(message, "missing_column")
