import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from speechmart.cli.arguments import FormatOption, column_option, option
from speechmart.cli.output import Format, printable, show_frame
from speechmart.problems import InputError

if TYPE_CHECKING:
    from speechmart.settings.endpoints import EndpointSettings

# What fits a terminal. CSV has every column.
BRIEF = {
    "progression": "scale n_participants slope_per_month low high q is_curved status",
    "slope_differences": "level reference scale difference low high q status",
    "group_differences": "level reference scale difference low high q effect_size auc status",
    "score_associations": "measure r_between q_between r_within q_within status",
    "endpoints": "rank verdict",
}
# What a table needs, for the message when it has no rows.
NEEDS = {
    "slope_differences": "--compare or --cohort, and follow-up in each group",
    "group_differences": "--compare or --cohort",
    "covariate_balance": "--compare or --cohort, and a covariate",
    "score_associations": "--score",
    "important_changes": "--anchor",
    "composites": "follow-up",
    "composite_weights": "a composite; --show composites says why there is none",
    "composite_scores": "--composite",
    "participant_slopes": "follow-up",
}
Texts = list[str] | None


def _analysis(metavar: str, help: str) -> Any:
    return option("Analysis", metavar, help)


def _trial(help: str, metavar: str = "N") -> Any:
    return option("Trial", metavar, help)


def progression(
    table: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx: one row a recording.")],
    participant: Annotated[str, column_option("Who was recorded.")],
    day: Annotated[str | None, column_option("Dates or study days. A day is averaged.")] = None,
    show: Annotated[
        str, typer.Option(help="Another table, such as endpoints.", metavar="TABLE")
    ] = "progression",
    output: Annotated[Path | None, typer.Option(help="Write a CSV file.", metavar="CSV")] = None,
    format: FormatOption = Format.table,
    cohort: Annotated[str | None, column_option("Analyse cohorts apart, and compare them.")] = None,
    task: Annotated[str | None, column_option("Analyse each task apart.")] = None,
    item: Annotated[str | None, column_option("Average takes within items first.")] = None,
    score: Annotated[Texts, column_option("A clinical score. Repeatable.")] = None,
    ignore: Annotated[Texts, column_option("Not a feature. Repeatable.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, option("Columns", "dmy|mdy", "How to read 03/04/2024.")
    ] = None,
    sheet: Annotated[str | None, option("Columns", "NAME", "A workbook's worksheet.")] = None,
    compare: Annotated[
        Texts, _analysis("COL=REFERENCE", "Such as arm=placebo. Repeatable.")
    ] = None,
    adjust: Annotated[
        Texts, _analysis("COL", "A covariate, or none (age and sex). Repeatable.")
    ] = None,
    scale: Annotated[
        Literal["auto", "raw", "log"], _analysis("auto|raw|log", "For the features (auto).")
    ] = "auto",
    anchor: Annotated[Texts, _analysis("COL=CHANGE", "A score's change that matters.")] = None,
    composite: Annotated[Path | None, _analysis("TOML", "Apply a saved composite.")] = None,
    save_composite: Annotated[Path | None, _analysis("TOML", "Save the learned one.")] = None,
    slowing: Annotated[
        float | None, _trial("The share of the decline that is prevented (0.5).")
    ] = None,
    visit_months: Annotated[str | None, _trial("When (like this study's visits).", "0,3,6")] = None,
    alpha: Annotated[float | None, _trial("Two-sided (0.05).")] = None,
    power: Annotated[float | None, _trial("To detect the slowing (0.8).")] = None,
    dropout: Annotated[float | None, _trial("The share expected to leave (0).")] = None,
) -> None:
    """Decline, group differences and ranked endpoints for a table, with no study."""
    given = {name: value for name, value in locals().items() if value is not None}
    from speechmart.endpoints.composite import learned_composite, to_toml
    from speechmart.endpoints.covariates import USUAL_COVARIATES
    from speechmart.endpoints.table import analyse
    from speechmart.repeatability.sheet import read_table

    for source in filter(None, (table, composite)):
        if output and output.exists() and source.exists() and output.samefile(source):
            raise InputError(f"--output would overwrite {source}; choose another name")
    if save_composite and save_composite.exists():
        raise InputError(f"{save_composite} exists, and a fixed composite is never overwritten")
    keys: dict[str, Any] = {
        role: given[role]
        for role in ("participant", "day", "cohort", "task", "item")
        if role in given
    }
    settings = _settings(given)
    labels = [
        *(settings.compare or {}),
        *(settings.adjust or []),
        *USUAL_COVARIATES,
        *(score or []),
    ]
    frame, notes = read_table(table, keys, None, ignore or [], date_order, sheet, labels)
    analysis = analyse(frame, **keys, scores=score or [], settings=settings)

    for problem in analysis.tables["endpoint_problems"].itertuples():
        if problem.severity == "error":
            raise InputError(str(problem.message))
        notes.append(str(problem.message))
    if show in ("progression", "endpoints", "composites"):
        notes += _design_notes(analysis.tables["endpoint_designs"], settings, show)
    result = analysis.tables.get(show) if show in BRIEF else None
    if result is None:
        from speechmart.warehouse.plain_table import table_of  # loads DuckDB and every SQL model

        result = table_of(analysis, show)
    if result.empty and show in NEEDS:
        raise InputError(f"{show} has no rows. It needs {NEEDS[show]}.")
    if save_composite:
        learned = learned_composite(analysis.tables["composite_weights"], save_composite.stem)
        save_composite.write_text(to_toml(learned), encoding="utf-8")
        notes.append(f"Saved a composite of {len(learned.terms)} features to {save_composite}.")
    for note in notes:
        print(printable(note), file=sys.stderr)
    unused = [key for key in ("cohort", "task", "feature_set") if key not in keys]
    brief = f"cohort task feature {BRIEF[show]}".split() if show in BRIEF else None
    show_frame(result.drop(columns=unused, errors="ignore"), output, format, brief)


def _design_notes(designs: Any, settings: "EndpointSettings", show: str) -> list[str]:
    notes = []
    if designs.follow_up_months.isna().all():
        notes.append(
            "There is no follow-up: a slope needs --day, and three participants who came back "
            "after 14 days or more."
        )
    elif settings.compare and designs.cohort.nunique() == 1:
        notes.append(
            f"Every level of {', '.join(settings.compare)} is pooled here. "
            "--show slope_differences compares them, and --cohort analyses them apart."
        )
    if show == "endpoints":
        gaps = designs[~designs.is_control].cannot_show.dropna().unique()
        notes += [f"This table cannot show {gap}." for gap in gaps]
    return notes


def _pairs(given: dict[str, Any], name: str, example: str) -> dict[str, str]:
    pairs = [text.rpartition("=") for text in given.get(name, [])]
    if not all(column.strip() and value.strip() for column, _, value in pairs):
        raise InputError(f"--{name} takes a column and a value, such as {example}")
    return {column.strip(): value.strip() for column, _, value in pairs}


def _settings(given: dict[str, Any]) -> "EndpointSettings":
    from pydantic import ValidationError

    from speechmart.endpoints.composite import from_toml
    from speechmart.settings.endpoints import EndpointSettings
    from speechmart.text import decode_text

    keys = {key: given[key] for key in given.keys() & EndpointSettings.model_fields.keys()}
    keys["compare"] = _pairs(given, "compare", "arm=placebo") or None
    keys["anchors"] = _pairs(given, "anchor", "alsfrs_speech=-1")
    if "adjust" in keys:
        keys["adjust"] = [name for name in keys["adjust"] if name.lower() != "none"]
    if "visit_months" in keys:
        keys["visit_months"] = keys["visit_months"].replace(",", " ").split()
    if path := given.get("composite"):
        try:
            keys["composites"] = from_toml(decode_text(path.read_bytes()))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    try:
        return EndpointSettings(**keys)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0]).replace("_", "-").replace("anchors", "anchor")
        raise InputError(f"--{name}: {first['msg'].removeprefix('Value error, ')}") from None
