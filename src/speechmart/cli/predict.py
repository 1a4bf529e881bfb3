import sys
from pathlib import Path
from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, FormatOption, StudyOption
from speechmart.cli.output import Format, print_rows, printable
from speechmart.problems import InputError

RECIPES = """
select distinct feature_set, task, reader_settings, settings, software
from recording_features inner join (select recording_id, task from recordings) using (recording_id)
"""
COLUMNS = "path recording_id inputs predicted predicted_label probability low high warning"


def _warn(text: str) -> None:
    print(printable(f"Warning: {text}"), file=sys.stderr)


def predict(
    model: Annotated[str, typer.Argument(help="The model's name in study.toml.")],
    files: Annotated[list[Path], typer.Argument(help="Audio, movement or transcript files.")],
    study: StudyOption = HERE,
    task: Annotated[str | None, typer.Option(help="The task, if the names do not say.")] = None,
    format: FormatOption = Format.table,
) -> None:
    """Score new recordings with a model of the latest release."""
    from speechmart.api import PublishedStudy
    from speechmart.modeling.new_files import predict_files
    from speechmart.modeling.store import load
    from speechmart.settings.load import load_study

    with PublishedStudy(study) as published:
        models = published.sql("from models order by model").set_index("model").to_dict("index")
        recipes, layout = published.sql(RECIPES), published.layout
    if model not in models:
        known = ", ".join(map(str, models)) or "none; add [[models]] to study.toml and run"
        raise InputError(f"The latest release has no model `{model}`. It has {known}.")
    about = models[model]
    if about["status"] != "trained":
        raise InputError(f"Model `{model}`: {about['verdict']}")
    try:
        stored, _ = load(layout.models / about["file"])
    except InputError as error:
        raise InputError(f"{error} Once it is deleted, a run trains it again.") from None

    settings = load_study(study)
    if about["settings"] not in [chosen.model_dump_json() for chosen in settings.models]:
        _warn(f"study.toml has changed `{model}` since the last run, whose model is used here.")
    found = predict_files(settings, stored, files, task, recipes)
    if not about["beats_baselines"]:
        _warn(f"`{model}`: {about['verdict']}")
    if not stored.classes and stored.predictors["all"].half_width is None:
        _warn(about["interval_note"])
    for path, warning in found.dropna(subset="warning")[["path", "warning"]].to_numpy():
        _warn(f"{path}: {warning}")
    shown = found[COLUMNS.split()].astype(object)
    if format == Format.table:  # the warnings stand above it
        shown = shown.drop(columns="warning").dropna(axis="columns", how="all")
    print_rows(list(shown.columns), shown.where(shown.notna(), None).to_numpy().tolist(), format)
    if found["predicted"].isna().any():
        raise typer.Exit(1)
