"""Decoding and extraction: one asset a feature set, and the index over their batches."""

import re

import dagster as dg
import pandas as pd
from pydantic import Field

from speechmart.assets.step import Parents, Tables, table_asset
from speechmart.features.plan import PROVENANCE, Job, make_plan
from speechmart.features.registry import chosen_sets, feature_set, row_tables, set_names
from speechmart.keys import canonical_id
from speechmart.problems import InputError, first_few
from speechmart.settings.study import Study
from speechmart.sql.registry import GLOSSARY, Description, Table, Tests, load_tables
from speechmart.warehouse import index
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.extraction import extract_missing
from speechmart.warehouse.layout import write_text
from speechmart.warehouse.planned import Planned

INDEX = "recording_features feature_catalog extraction_facts extraction_problems parquet_files"
SET_COLUMNS = ["recording_id", "content_key", *PROVENANCE]


class ExtractionConfig(dg.Config):
    afresh_participants: list[str] = Field([], description="Extract these participants again.")
    afresh_feature_sets: list[str] = Field([], description="Extract these feature sets again.")
    retry: bool = Field(False, description="Try again where a worker crashed or a library failed.")
    scheduler: str = Field("", description="A Dask scheduler's address, for this run.")


def set_table_name(name: str) -> str:
    return "extracted_" + re.sub(r"[^a-z0-9]", "_", name.lower())


def _set_names(study: Study) -> list[str]:
    external = [table.name for table in study.feature_tables]
    asked = study.features.sets and [name for name in study.features.sets if name not in external]
    return chosen_sets(asked)


def set_tables(study: Study) -> dict[str, Table]:
    """For each feature set, the table of which result belongs to which recording."""
    about = {name: feature_set(name).description for name in _set_names(study)}
    for table in study.feature_tables:
        if set_table_name(table.name) in map(set_table_name, [*set_names(), *about]):
            raise InputError(f"study.toml: the feature table name `{table.name}` is already taken.")
        about[table.name] = f"Features computed elsewhere, from the table {table.name}."
    columns = {c: GLOSSARY[c] for c in SET_COLUMNS}
    tests = Tests(key=["recording_id"])
    return {
        set_table_name(name): Table(
            set_table_name(name),
            Description(description=text, group="feature_sets", internal=True, tests=tests),
            columns,
        )
        for name, text in about.items()
    }


def _extracted_tables(study: Study) -> Parents:
    sets = dict.fromkeys(map(set_table_name, _set_names(study)), ("recording_readings",))
    return {"recording_readings": ["files", "listed_files", "listed_recordings"], **sets}


@table_asset(
    _extracted_tables,
    settings=lambda study: study.only(
        "audio", "extraction", "feature_tables", "features", "language", "tasks"
    ),
    always_run=True,
)
def extraction(
    context: dg.AssetExecutionContext,
    config: ExtractionConfig,
    warehouse: Warehouse,
    settings: Study,
) -> Tables:
    """Decodes each new recording once, and computes the feature sets that it lacks."""
    store, selected = warehouse.store, {key.path[-1] for key in context.selected_asset_keys}
    names = [name for name in _set_names(settings) if set_table_name(name) in selected]
    hashed = warehouse.connection.execute("select path, sha256, size_bytes from files").fetchall()
    files = {path: (sha256, size) for path, sha256, size in hashed}
    hashes = {path: sha256 for path, sha256, _ in hashed}
    is_redo = bool(config.afresh_participants or config.afresh_feature_sets or config.retry)
    planned = Planned(warehouse, [vars(settings), names], use_last=not is_redo)
    plan = planned.plan(lambda recordings: make_plan(settings, recordings, hashes, names))
    if is_redo and (redo := _to_redo(config, plan.jobs, store)):
        write_text(warehouse.layout.unpublished, "afresh")  # no input shows that work is left
        store.drop(redo)
    address = config.scheduler or settings.extraction.scheduler
    cluster = settings.extraction.model_copy(update={"scheduler": address})
    extracted = extract_missing(
        settings.folder, cluster, plan, files, store, context.log.info, len(planned.ids)
    )
    tables = {"recording_readings": index.readings(plan.jobs, store)}
    usable = set(tables["recording_readings"].query("is_usable").content_key.tolist())
    ids = [job.recording.recording_id for job in plan.jobs]
    tables["recording_readings"].attrs["extracted"] = len(extracted)
    for name in names:
        needs = feature_set(name).needs
        rows = [
            (recording_id, wanted.key, *wanted.provenance.values())
            for recording_id, job in zip(ids, plan.jobs, strict=True)
            if (wanted := job.sets.get(name))
            and wanted.key in store.notes
            and job.readings[needs] in usable
        ]
        tables[set_table_name(name)] = pd.DataFrame(rows, columns=SET_COLUMNS, dtype=object)
        new = [job.recording.recording_id for job in extracted if name in job.sets]
        tables[set_table_name(name)].attrs = {
            "extracted": len(new),
            "recordings": first_few(new, 20),
        }
    return planned.complete(tables)


def _to_redo(config: ExtractionConfig, jobs: list[Job], store: BatchStore) -> set[str]:
    """With both participants and sets named, only those sets of those participants."""
    people = {canonical_id(name) for name in config.afresh_participants}
    sets = {name.lower() for name in config.afresh_feature_sets}
    if unknown := sets - {name for job in jobs for name in job.sets}:
        raise InputError(f"This run extracts no feature set `{min(unknown)}`.")
    if unknown := people - {canonical_id(job.recording.participant_id) for job in jobs}:
        raise InputError(f"There are no recordings of participant `{min(unknown)}` to extract.")
    keys: set[str] = set()
    for job in jobs:
        own = job.content_keys
        if config.retry:
            keys.update(key for key in own if store.notes.get(key, {}).get("can_retry"))
        if canonical_id(job.recording.participant_id) in people or (sets and not people):
            keys.update([job.sets[name].key for name in sets if name in job.sets] if sets else own)
    return keys


def _parquet_views() -> list[str]:
    tables = load_tables(row_tables=row_tables())
    return [name for name, table in tables.items() if table.about.view and not table.sql]


def _index_tables(study: Study) -> Parents:
    return {
        "recordings": ["recording_readings", "listed_files", "listed_recordings"],
        **dict.fromkeys(INDEX.split(), ("files", "recording_readings", *set_tables(study))),
        **dict.fromkeys(_parquet_views(), ("parquet_files",)),
    }


@table_asset(
    _index_tables,
    settings=lambda study: [*_set_names(study), *(table.name for table in study.feature_tables)],
    always_run=True,
)
def feature_index(warehouse: Warehouse, settings: list[str]) -> Tables:
    """Ties the stored results to recordings, and lists the batches that hold them."""

    def query(sql: str) -> pd.DataFrame:  # with no Python object for each of many texts
        frame: pd.DataFrame = warehouse.connection.sql(sql).to_arrow_table().to_pandas()
        return frame

    sets = {name: query(f"from {set_table_name(name)}") for name in settings}
    readings = query("from recording_readings").merge(
        query("select path, sha256 from files"), "left"
    )
    tables = index.index_batches(sets, readings, warehouse.store)
    with_files = "recording_id in (select recording_id from listed_files) as has_files"
    listed = query(f"select *, {with_files} from listed_recordings")
    tables["recordings"] = index.recordings(listed, readings, warehouse.store)
    files = tables["parquet_files"]
    return tables | {view: files[files.view_name == view] for view in _parquet_views()}
