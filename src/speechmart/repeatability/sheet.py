"""A plain table from a file, with its keys read as a study would read them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from speechmart.keys import canonical_id, fold_case, spellings
from speechmart.problems import InputError
from speechmart.readers.sheets import Sheet, check_size, read_sheet
from speechmart.readers.sheets.dates import DateOrder
from speechmart.readers.sheets.missing import blank_non_values


def read_table(
    path: Path,
    keys: Mapping[str, str],
    within: str | None = None,
    ignore: Sequence[str] = (),
    date_order: DateOrder | None = None,
    worksheet: str | None = None,
    labels: Sequence[str] = (),
) -> tuple[pd.DataFrame, list[str]]:
    """The numeric columns and the keys, which are named as asked; and notes on what is left out.

    `keys` gives a column for each role, such as participant. Those of `labels` that the table has
    are kept even if they hold text.
    """
    roles = {**keys, "within": within} if within else keys
    try:
        check_size(path.stat().st_size)
        sheet = read_sheet(path.name, path.read_bytes(), expect=roles.values(), worksheet=worksheet)
        taken = {sheet.require(name) for name in [*roles.values(), *ignore]}
        others = [name for name in sheet.columns if name not in taken]
        names, values = sheet.numeric(others)
        notes = [problem.message for problem in blank_non_values(sheet, names, values)]
        columns = {name: _key(sheet, role, name, date_order) for role, name in roles.items()}
        for name in {sheet.find(label) for label in labels} & (set(others) - set(names)):
            columns[str(name)] = _key(sheet, "within", str(name), None)
    except InputError as error:
        message = str(error).replace(
            'set date_order = "dmy" or "mdy" for this source', "give --date-order dmy or mdy"
        )
        raise InputError(f"{path}: {message}", error.code) from None
    frame = pd.concat(
        [pd.DataFrame(columns), pd.DataFrame(values, columns=names, copy=False)], axis=1
    )
    if skipped := sorted(set(others) - set(names) - set(columns)):
        notes.append(f"Not numeric, so left out: {', '.join(skipped[:20])}")
    return frame, notes


def _key(sheet: Sheet, role: str, column: str, order: DateOrder | None) -> list[Any]:
    texts = sheet.text(column, verbatim=role == "participant")  # NA can be someone's initials
    if role not in ("device", "within", "day") and None in texts:
        raise InputError(f"cell {sheet.cell(texts.index(None), column)} ({column}) is empty")
    if role in ("occasion", "day"):
        faults: list[str] = []
        numbers = sheet.numbers(column, faults)
        is_compact_date = all(19_000_000 < number < 22_000_000 for number in numbers)
        if not faults and not is_compact_date:
            return [int(n) if n.is_integer() else n for n in numbers.tolist()]
        faults = []
        dates = sheet.dates(column, faults if role == "occasion" else None, order)
        if not faults:
            # Two times of one day are two occasions.
            times = [
                next((w for w in (t or "").replace("T", " ").split() if ":" in w), "")
                for t in texts
            ]
            return [
                day and f"{day} {time}".removesuffix(" 00:00:00").strip()
                for day, time in zip(dates, times, strict=True)
            ]
    spelled = spellings(text for text in texts if text)
    for row, text in enumerate(texts) if role == "participant" else ():
        if text and fold_case(text) != fold_case(other := spelled[canonical_id(text)]):
            raise InputError(
                f"cell {sheet.cell(row, column)} ({column}): {text} and {other} may be one person "
                "or two; spell them alike, or give one of them another code",
                "ambiguous_spelling",
            )
    return [text and spelled[canonical_id(text)] for text in texts]
