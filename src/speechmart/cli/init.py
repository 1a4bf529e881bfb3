"""`speechmart init`."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from speechmart.cli.output import printable
from speechmart.problems import InputError

if TYPE_CHECKING:
    from speechmart.inventory.scan import Inventory

_SHOWN = 5


def init(
    folder: Annotated[
        Path, typer.Argument(help="The folder that holds the study's files.")
    ] = Path(),
) -> None:
    """Look at a folder's files, and write a study.toml for them."""
    from speechmart.inventory.scan import take_inventory
    from speechmart.proposal.document import propose_study
    from speechmart.settings.load import STUDY_FILE, load_study

    file = folder / STUDY_FILE
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name the one that holds the recordings")
    if file.exists() or file.is_symlink():
        raise InputError(f"{file} exists, and is left as it is. Edit it, or move it away first")
    text = propose_study(folder.resolve())
    with file.open("x", encoding="utf-8") as written:
        written.write(text)
    lines = [f"Wrote {file}", ""]
    try:
        study = load_study(folder)
        lines += [f"  {source.path or source.manifest}" for source in study.file_sources]
        lines += [f"  {table.path}" for table in study.feature_tables]
        lines += _summary(take_inventory(study))
    except InputError as error:
        lines += [f"It needs an edit before it can run. {error}"]
    lines += ["", f"Check the guesses in it, then: speechmart run {shlex.quote(str(folder))}"]
    typer.echo("\n".join(map(printable, lines)))


def _summary(found: "Inventory") -> Iterator[str]:
    counts = {
        "recording": len(found.recordings),
        "participant": len(found.participants),
        "session": len(found.sessions),
        "score": len(found.scores),
    }
    yield "  gives " + ", ".join(f"{n:,} {what}{'s' * (n != 1)}" for what, n in counts.items() if n)
    yield ""
    cohorts = Counter(found.participants["cohort"])
    yield "Cohorts: " + ", ".join(f"{name} ({n})" for name, n in sorted(cohorts.items()))
    kinds = zip(found.tasks["task"][:20], found.tasks["kind"].fillna(""), strict=False)
    yield "Tasks: " + ", ".join(f"{task} ({kind})" if kind else task for task, kind in kinds)
    yield ""
    rows = [("participant", "session", "task", "item", "take", "file")] + [
        (r.participant_id, r.session_id, r.task, r.item, r.take, r.path)
        for r in found.recordings[:: len(found.recordings) // _SHOWN + 1]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()
    problems = [problem for problem in found.problems if problem.severity != "info"]
    if problems:
        yield ""
    for problem in problems[:_SHOWN]:
        place = f"{problem.path}: " if problem.path and problem.path not in problem.message else ""
        yield f"{problem.severity}: {place}{problem.message}"
    if len(problems) > _SHOWN:
        yield f"… and {len(problems) - _SHOWN:,} more, which `speechmart status` lists after a run"
