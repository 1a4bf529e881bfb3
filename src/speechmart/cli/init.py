"""`speechmart init`."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from speechmart.cli.output import printable
from speechmart.problems import InputError, first_few

if TYPE_CHECKING:
    import pandas as pd

    from speechmart.inventory.scan import Inventory

_SHOWN = 5
_UNMATCHED = {
    "no_recordings": "their participant has no recordings",
    "too_far": "no session is within match_days of them",
    "no_such_session": "no recording is of the session that they name",
    "undated_sessions": "they have dates, and the sessions have none",
    "closer_score": "another score is nearer to the session",
}


def init(
    folder: Annotated[
        Path, typer.Argument(help="The folder that holds the study's files.")
    ] = Path(),
) -> None:
    """Look at a folder's files, and write a study.toml for them."""
    from speechmart.inventory.scan import take_inventory
    from speechmart.proposal.document import study_text
    from speechmart.proposal.study import Proposal
    from speechmart.settings.load import STUDY_FILE, load_study

    file = folder / STUDY_FILE
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; name the one that holds the recordings")
    if file.exists() or file.is_symlink():
        raise InputError(f"{file} exists, and is left as it is. Edit it, or move it away first")
    proposal = Proposal(folder.resolve())
    lines = []
    for name, text in (proposal.new_sheets | {STUDY_FILE: study_text(proposal)}).items():
        # Without the byte-order mark, Excel would garble the accents in a manifest.
        with (folder / name).open("xb") as written:
            written.write(text.encode("utf-8" if name == STUDY_FILE else "utf-8-sig"))
        lines.append(f"Wrote {folder / name}")
    sources = [
        f"  {f'[[{section}]]':20}{keys.get('path') or keys.get('manifest') or keys['data']}"
        for section, keys, is_used in proposal.blocks
        if is_used
    ]
    lines += ["", *dict.fromkeys(sources), ""]
    try:
        lines += _summary(take_inventory(load_study(folder)))
    except InputError as error:
        lines += [f"It needs an edit before it can run. {error}"]
    if proposal.doubts:
        lines += ["", *(f"Unsure: {doubt}" for doubt in proposal.doubts)]
    lines += ["", f"Check the guesses, then: speechmart run {shlex.quote(str(folder))}"]
    typer.echo("\n".join(map(printable, lines)))


def match_scores(found: "Inventory") -> "pd.DataFrame":
    """Each score beside its session, by the SQL that a run uses."""
    import duckdb

    from speechmart.sql.registry import load_tables

    tables = load_tables()
    with duckdb.connect() as connection:
        for name, frame in {"listed_scores": found.scores, "sessions": found.sessions}.items():
            types = tables[name].types
            casts = ", ".join(f'"{c}"::{types[c]} as "{c}"' for c in frame if c in types)
            connection.from_df(frame).select(casts).create(name)
        matches: pd.DataFrame = connection.sql(tables["stg_score_matches"].sql or "").df()
    return matches


def _summary(found: "Inventory") -> Iterator[str]:
    counts = {
        "recording": len(found.recordings),
        "participant": len(found.participants),
        "session": len(found.sessions),
    }
    yield "Found " + ", ".join(f"{n:,} {what}{'s' * (n != 1)}" for what, n in counts.items())
    if len(found.scores):
        yield from _scores(match_scores(found))
    cohorts = Counter(found.participants["cohort"])
    yield "Cohorts: " + ", ".join(f"{name} ({n})" for name, n in sorted(cohorts.items()))
    kinds = zip(found.tasks["task"][:20], found.tasks["kind"].fillna(""), strict=False)
    yield (
        "Tasks: "
        + ", ".join(f"{task} ({kind})" if kind else task for task, kind in kinds)
        + (f", and {len(found.tasks) - 20:,} more" * (len(found.tasks) > 20))
    )
    if found.tasks["kind"].isna().any():
        yield "  Give a task its kind under [tasks], which decides what is measured in it."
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


def _scores(matches: "pd.DataFrame") -> Iterator[str]:
    used = matches[matches["reason"].isna()]
    measures = f" ({first_few(sorted(set(used['measure'])))})" if len(used) else ""
    yield f"Scores: {used['score_id'].nunique():,} reach a session{measures}"
    unused = matches[~matches["score_id"].isin(used["score_id"])].drop_duplicates("score_id")
    for reason, count in Counter(unused["reason"]).most_common():
        yield f"  {count:,} do not: {_UNMATCHED.get(reason, reason)}"
