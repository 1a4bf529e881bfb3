"""Severity models. Each is stored under its fingerprint, and trained only if that is new."""

from contextlib import suppress
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd

from speechmart.assets.step import table_asset
from speechmart.modeling import store
from speechmart.modeling.dataset import Dataset, Sources, gather, scored_recordings
from speechmart.modeling.predictor import Model
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError, Problem
from speechmart.settings.models import ModelSettings
from speechmart.sql.registry import load_tables
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.connection import connect
from speechmart.warehouse.layout import replacing

TABLES = [
    "models",
    "training_rows",
    "selected_features",
    "model_scores",
    "baseline_scores",
    "score_differences",
    "predictions",
    "new_predictions",
    "model_problems",
]
ROWS_FROM = ("assessments", "participants", "recordings", "retest_sessions", "same_takes")
RECORDINGS = """
select recording_id, participant_id, session_id, task, item, retest_occasion
from recordings
left join (
    select participant_id, session_id, task, occasion_level as retest_occasion
    from retest_sessions where is_used
) using (participant_id, session_id, task)
where status = 'ok' and recording_id in (select recording_id from recording_features)
"""
# Pairs of participants who may be one person, and so must share a fold.
LINKS = """
select recordings.participant_id, others.participant_id as other_participant_id
from same_takes
inner join recordings using (recording_id)
inner join recordings as others on other_recording_id = others.recording_id
union
select min(participant_id) over (partition by shared_code), participant_id
from participants where shared_code is not null
"""
Tables = dict[str, pd.DataFrame]


def _trained(folder: Path, data: Dataset, settings: ModelSettings) -> tuple[Model, Tables]:
    about = store.provenance(data, settings)
    path = folder / about["file"]
    with suppress(InputError):  # not there yet, or damaged
        return store.load(path)
    from speechmart.modeling.experiment import run_experiment

    model, tables = run_experiment(data, settings)
    tables["models"] = tables["models"].assign(status="trained", **about)
    folder.mkdir(exist_ok=True)
    with replacing(path) as partial:
        store.save(partial, model, tables, about)
    return store.load(path)


def model_tables(folder: Path, sources: Sources, settings: ModelSettings) -> Tables:
    problems: list[Problem] = []
    try:
        recordings = scored_recordings(sources, settings)
        model, tables = _trained(folder, gather(recordings, sources, settings, problems), settings)
    except InputError as error:
        verdict = f"Not trained. {error}"
        problems.append(Problem("error", "model_not_trained", verdict))
        row = {"status": "not_trained", "verdict": verdict, "settings": settings.model_dump_json()}
        tables = {"models": pd.DataFrame([row], columns=list(load_tables()["models"].columns))}
    else:
        unscored = recordings[recordings["score"].isna()]
        tables["new_predictions"] = predict_recordings(model, unscored, sources.read)
        described = sources.catalog[["feature_set", "feature", "description"]]
        tables["selected_features"] = tables["selected_features"].merge(described)
    tables["models"]["target"] = settings.target
    tables["model_problems"] = pd.DataFrame(
        p._replace(message=f"Model `{settings.name}`: {p.message}", path="study.toml")
        for p in problems
    )
    return {name: table.assign(model=settings.name) for name, table in tables.items()}


def delete_unused(folder: Path, built: pd.DataFrame, published: Path) -> None:
    """The published release keeps its models, since this run may yet fail."""
    wanted = set(built.get("file", []))
    if folder.is_dir() and published.exists():
        with suppress(duckdb.CatalogException), connect(published.resolve(), True) as release:
            wanted |= {file for (file,) in release.execute("select file from models").fetchall()}
    for path in folder.glob("*.zip*"):
        if path.name not in wanted:
            path.unlink()


@table_asset(
    dict.fromkeys(TABLES, (*ROWS_FROM, "feature_catalog", "feature_values", "recording_features")),
    settings=lambda study: study.models,
    always_run=True,  # the stored models are its cache, and one may have been deleted
)
def severity_models(
    context: dg.AssetExecutionContext, warehouse: Warehouse, settings: list[ModelSettings]
) -> Tables:
    """Trains each of the study's models, scores it on unseen speakers and applies it."""
    folder, built = warehouse.layout.models, []
    if settings:
        queries = (RECORDINGS, "from participants", "from assessments", "from feature_catalog")
        recordings, participants, assessments, catalog = map(warehouse.query, queries)
        links = warehouse.query(LINKS)
        sources = Sources(recordings, participants, assessments, catalog, warehouse.matrix, links)
        for model in settings:
            built.append(model_tables(folder, sources, model))
            context.log.info(f"{model.name}: {built[-1]['models']['verdict'].item()}")
    tables = {}
    for name in TABLES:
        parts = [part[name] for part in built if len(part.get(name, []))]
        tables[name] = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    delete_unused(folder, tables["models"], warehouse.layout.published)
    return tables
