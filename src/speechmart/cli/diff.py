from collections import Counter, defaultdict
from itertools import islice
from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, FormatOption, StudyOption
from speechmart.cli.output import Format, print_rows, say

SHOWN = 10  # of each kind of change
LISTED_WHOLE = ("Settings", "Versions", "Tables")


def diff(
    name: Annotated[str, typer.Argument(help="The frozen release to compare with.")],
    study: StudyOption = HERE,
    format: FormatOption = Format.table,
) -> None:
    """Show which recordings, settings, versions and findings differ from a frozen release."""
    from speechmart.api import PublishedStudy
    from speechmart.warehouse.diff import Change, differences
    from speechmart.warehouse.frozen import frozen_database
    from speechmart.warehouse.inputs import changes_since_release

    with PublishedStudy(study) as published:
        layout = published.layout
    changes = differences(frozen_database(layout, name), layout.published.resolve())
    if format == Format.csv:
        print_rows(Change._fields, changes, format)
        return
    sections = defaultdict(list)
    for change in changes:
        sections[change.section].append(change)
    if changes:
        say(f"From {name} to the latest release. --format csv lists every change.")
    else:
        say(f"Nothing has changed between {name} and the latest release.")
    for section, rows in sections.items():
        kinds = Counter(row.change for row in rows)
        if section in LISTED_WHOLE:
            say(f"\n{section}")
        else:
            say(f"\n{section}: {', '.join(f'{kind} ({n:,})' for kind, n in kinds.items())}")
            rows = [r for k in kinds for r in islice((r for r in rows if r.change == k), SHOWN)]
        cells = [["" if cell is None else cell for cell in row[1:]] for row in rows]
        if section == "Tables":
            print_rows(["table", "rows"], (row[:2] for row in cells))
        else:
            print_rows(Change._fields[1:], iter(cells))
    if pending := changes_since_release(layout):
        say(f"\nNot compared, since no run has taken it in: {'; '.join(pending.in_words())}.")
