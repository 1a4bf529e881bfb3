import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from speechmart.cli.arguments import column_option, option
from speechmart.cli.output import Format, printable, show_frame
from speechmart.problems import InputError

# What fits a terminal. CSV has every column.
BRIEF = (
    "cohort task level feature n_sessions icc icc_low icc_high grade_range icc_without_influential "
    "sem wscv retest_kind status"
)


def _retests(help: str) -> Any:
    return option("Retests", "N", help)


def _trial(help: str) -> Any:
    return option("Trial (--show trial_plans)", "N", help)


def repeatability(
    table: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx: one row a recording.")],
    participant: Annotated[str, column_option("Who was recorded.")],
    occasion: Annotated[
        str | None,
        column_option(
            "The visit or date. Rows that share both are takes. Without it, rows are repeats."
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Write a CSV file.", metavar="CSV")] = None,
    format: Annotated[Format, typer.Option(help="How to print the rows.")] = Format.table,
    show: Annotated[
        str, typer.Option(help="Another table, such as design_advice or changes.", metavar="NAME")
    ] = "repeatability",
    cohort: Annotated[str | None, column_option("Analyse each cohort apart.")] = None,
    task: Annotated[str | None, column_option("Analyse each task apart.")] = None,
    item: Annotated[str | None, column_option("Average takes within items first.")] = None,
    device: Annotated[str | None, column_option("Flag changes of device.")] = None,
    within: Annotated[str | None, column_option("Analyse each level apart, such as sex.")] = None,
    day: Annotated[str | None, column_option("Dates or study days. A day is one occasion.")] = None,
    ignore: Annotated[list[str] | None, column_option("Not a feature. Repeatable.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, option("Columns", "dmy|mdy", "How to read 03/04/2024.")
    ] = None,
    sheet: Annotated[str | None, option("Columns", "NAME", "A workbook's worksheet.")] = None,
    window_days: Annotated[
        float | None, _retests("Later sessions are follow-up (14 with --day; inf for no limit).")
    ] = None,
    min_sessions: Annotated[int | None, _retests("Leave out participants with fewer.")] = None,
    max_sessions: Annotated[int | None, _retests("Use only each one's first sessions.")] = None,
    target_icc: Annotated[float | None, _retests("For design_advice; 0.75 by default.")] = None,
    trust_retests: Annotated[
        bool,
        typer.Option(
            "--trust-retests",
            help="Use a within-day or undated error for change flags and trial sizes.",
            rich_help_panel="Retests",
        ),
    ] = False,
    task_group: Annotated[
        list[str] | None, option("Retests", "A,B", "Also average these tasks. Repeatable.")
    ] = None,
    difference: Annotated[float | None, _trial("Between arms, in the feature's unit.")] = None,
    slowing: Annotated[float | None, _trial("Or as a share of the mean change (0.5).")] = None,
    sd_change: Annotated[float | None, _trial("Of true change; else from follow-up.")] = None,
    duration_days: Annotated[float | None, _trial("Which follow-up to use.")] = None,
    sessions: Annotated[int | None, _trial("Averaged at each end (1).")] = None,
    alpha: Annotated[float | None, _trial("Two-sided (0.05).")] = None,
    power: Annotated[float | None, _trial("To detect the difference (0.8).")] = None,
    dropout: Annotated[float | None, _trial("The share expected to leave (0).")] = None,
) -> None:
    """ICC, SEM and WSCV of every numeric column of a table, with no study."""
    from speechmart.repeatability.sheet import read_table
    from speechmart.repeatability.table import analyse

    given = {name: value for name, value in locals().items() if value is not None}
    if output and output.exists() and output.samefile(table):
        raise InputError("--output would overwrite the table; choose another name")
    if show == "repeatability_within" and not within:
        raise InputError("--show repeatability_within needs --within")
    settings = _settings(given)
    roles = ("participant", "occasion", "cohort", "task", "item", "device", "day")
    keys = {role: given[role] for role in roles if role in given}
    frame, notes = read_table(table, keys, within, ignore or [], date_order, sheet)
    analysis = analyse(frame, **keys, settings=settings)
    for note in [*notes, *analysis.tables["repeatability_problems"].message]:
        print(printable(_for_a_table(note)), file=sys.stderr)

    if show == "repeatability" and not within:
        result = analysis.tables[show]
    else:
        from speechmart.warehouse.plain_table import table_of  # loads DuckDB and every SQL model

        result = table_of(analysis, "repeatability_within" if show == "repeatability" else show)
    unused = [key for key in ("cohort", "task", "feature_set") if key not in keys]
    result = result.drop(columns=unused, errors="ignore")
    show_frame(result, output, format, BRIEF.split() if show == "repeatability" else None)


def _for_a_table(note: str) -> str:
    """Reword a study's message: settings become options, and default names are left out."""
    note = re.sub(
        r"\b(trust_retests|window_days)\b", lambda key: f"--{key[0]}".replace("_", "-"), note
    )
    note = note.replace("Cohort all, task speech: the", "The").replace(", task speech:", ":")
    return note.replace("years apart.", "years apart. Give --day if the table has dates or days.")


def _settings(given: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    from speechmart.settings.repeatability import RepeatabilitySettings, RetestDesign, Trial

    design = {
        key: given[key] for key in (given.keys() - {"occasion"}) & RetestDesign.model_fields.keys()
    }
    trial = {
        key: given[key] for key in (given.keys() - {"cohort", "task"}) & Trial.model_fields.keys()
    }
    groups = [[task.strip() for task in group.split(",")] for group in given.get("task_group", [])]
    try:
        return RepeatabilitySettings(
            **design,
            task_groups={"+".join(tasks): tasks for tasks in groups},
            trials=[Trial(name="trial", **trial)] if given["show"] == "trial_plans" else [],
        )
    except ValidationError as error:
        first = error.errors()[0]
        option = "".join(f"--{key}: ".replace("_", "-") for key in first["loc"])
        raise InputError(option + first["msg"].removeprefix("Value error, ")) from None
