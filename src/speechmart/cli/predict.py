import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from speechmart.cli.arguments import HERE, FormatOption, StudyOption
from speechmart.cli.output import Format, print_rows, printable
from speechmart.problems import InputError

if TYPE_CHECKING:
    from speechmart.settings.models import ModelSettings

RECIPES = """
select distinct feature_set, task, reader_settings, settings, software
from recording_features inner join (select recording_id, task from recordings) using (recording_id)
"""
COLUMNS = "path recording_id inputs predicted predicted_label probability low high warning"
SESSION_COLUMNS = "predicted_from predicted_alone probability_alone"


def _warn(text: str) -> None:
    print(printable(f"Warning: {text}"), file=sys.stderr)


def _has_changed(trained_with: str, models: "list[ModelSettings]") -> bool:
    """An earlier version had other defaults, so for its models only written settings count."""
    stored = json.loads(trained_with)
    is_earlier = "covariates" not in stored
    now = (chosen.model_dump(mode="json", exclude_unset=is_earlier) for chosen in models)
    return all(stored | chosen != stored for chosen in now)


def predict(
    model: Annotated[str, typer.Argument(help="The model's name in study.toml.")],
    files: Annotated[list[Path], typer.Argument(help="Audio, movement or transcript files.")],
    study: StudyOption = HERE,
    task: Annotated[str | None, typer.Option(help="The task, if the names do not say.")] = None,
    text: Annotated[
        str | None, typer.Option(help="The prompt, if study.toml does not give it.")
    ] = None,
    one_session: Annotated[
        bool,
        typer.Option("--one-session", help="All the files are of one visit, whatever their names."),
    ] = False,
    covariate: Annotated[
        list[str] | None, typer.Option(help="A covariate of the speaker, such as age=63.")
    ] = None,
    format: FormatOption = Format.table,
) -> None:
    """Score new recordings with a model of the latest release.

    The files of one session are scored together, which is more accurate than one at a time.
    """
    from speechmart.api import PublishedStudy
    from speechmart.modeling.covariates import covariate_names
    from speechmart.modeling.new_files import predict_files
    from speechmart.modeling.store import load
    from speechmart.settings.load import load_study

    with PublishedStudy(study) as published:
        models = published.sql("from models order by model").set_index("model").to_dict("index")
        recipes, layout = published.sql(RECIPES), published.layout
        participants = published.sql("from participants")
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
    if _has_changed(about["settings"], settings.models):
        _warn(f"study.toml has changed `{model}` since the last run, whose model is used here.")
    given = {name: value for name, _, value in (each.partition("=") for each in covariate or [])}
    if not all(given.values()):
        raise InputError("Write --covariate as NAME=VALUE, such as age=63.")
    found = predict_files(
        settings,
        stored,
        files,
        recipes,
        participants,
        task=task,
        text=text,
        one_session=one_session,
        covariates=given,
    )
    if (found["inputs"] == "voice").any():
        needed = " ".join(f"--covariate {name}=…" for name in covariate_names(stored.columns))
        _warn(
            f"A covariate is missing or has a new value, so the voice alone is used: add {needed}"
        )
    if not about["beats_baselines"]:
        _warn(f"`{model}`: {about['verdict']}")
    if not stored.classes and stored.predictors["all"].half_width is None:
        _warn(about["interval_note"])
    for path, warning in found.dropna(subset="warning")[["path", "warning"]].to_numpy():
        _warn(f"{path}: {warning}")
    shown = found[f"{COLUMNS} {SESSION_COLUMNS}".split()].astype(object)
    if format == Format.table:
        hidden = ["warning"]  # these stand above the table
        if stored.classes:
            hidden.append("predicted_alone")
        if not (found["predicted_from"] == "session").any():
            hidden += SESSION_COLUMNS.split()
        shown = shown.drop(columns=hidden).dropna(axis="columns", how="all")
    print_rows(list(shown.columns), shown.where(shown.notna(), None).to_numpy().tolist(), format)
    if found["predicted"].isna().any():
        raise typer.Exit(1)
