"""Decoding and extraction: one asset a feature set, and the index over their batches."""

import json
import re
from typing import Any

import dagster as dg
import pandas as pd

from speechmart.assets.base import Call, Step
from speechmart.features.plan import Job, make_plan, software
from speechmart.features.registry import chosen_sets, feature_set
from speechmart.inventory.recording import ListedRecording, SourceFile
from speechmart.keys import canonical_id
from speechmart.problems import InputError
from speechmart.settings.study import Study
from speechmart.sql.registry import GLOSSARY, Description, Table, Tests
from speechmart.warehouse import index
from speechmart.warehouse.extraction import extract_missing
from speechmart.warehouse.layout import write_text

CONFIG = {
    "afresh_participants": dg.Field([str], [], description="Extract these participants again."),
    "afresh_feature_sets": dg.Field([str], [], description="Extract these feature sets again."),
    "retry": dg.Field(
        bool, False, description="Try again where a worker crashed or a step failed."
    ),
    "scheduler": dg.Field(str, "", description="A Dask scheduler's address, for this run."),
}
INDEX = (
    "recording_features",
    "feature_catalog",
    "extraction_facts",
    "extraction_problems",
    "parquet_files",
)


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
        if set_table_name(table.name) in map(set_table_name, [*chosen_sets(None), *about]):
            raise InputError(f"study.toml: the feature table name `{table.name}` is already taken.")
        about[table.name] = f"Features computed elsewhere, from the table {table.name}."
    columns = {c: GLOSSARY[c] for c in ("recording_id", "content_key", "settings", "software")}
    tests = Tests(key=["recording_id"])
    return {
        set_table_name(name): Table(
            set_table_name(name),
            Description(description=text, group="feature_sets", internal=True, tests=tests),
            columns,
        )
        for name, text in about.items()
    }


def steps(study: Study) -> list[Step]:
    read = {
        "recording_readings": ["files", "listed_recordings"],
        "recordings": ["recording_readings", "listed_recordings"],
    }
    sets = {
        set_table_name(name): ["recordings", "recording_readings"] for name in _set_names(study)
    }
    indexed = dict.fromkeys(INDEX, ("recording_readings", *set_tables(study)))
    views = {"feature_values": ["parquet_files"], "movement_samples": ["parquet_files"]}
    return [
        Step("extraction", read | sets, _extract, config=CONFIG),
        Step("feature_index", {**indexed, **views}, _index),
    ]


def _listed(listing: str) -> ListedRecording:
    fields: dict[str, Any] = json.loads(listing)
    files = {modality: SourceFile(**file) for modality, file in fields["files"].items()}
    span = fields["span"] and tuple(fields["span"])
    fields.update(files=files, span=span)
    return ListedRecording(**fields)


def _extract(call: Call) -> None:
    warehouse, study, store = call.warehouse, call.study, call.warehouse.store
    if call.config["scheduler"]:
        remote = study.extraction.model_copy(update={"scheduler": call.config["scheduler"]})
        study = study.model_copy(update={"extraction": remote})
    listings = warehouse.connection.execute("select listing from listed_recordings").fetchall()
    recordings = [_listed(listing) for (listing,) in listings]
    hashed = warehouse.connection.execute("select path, sha256, size_bytes from files").fetchall()
    files = {path: (sha256, size) for path, sha256, size in hashed}
    names = [name for name in _set_names(study) if set_table_name(name) in call.selected]
    included = (recording for recording in recordings if not recording.excluded)
    plan = make_plan(study, included, {path: sha256 for path, (sha256, _) in files.items()}, names)
    if redo := _to_redo(call, plan.jobs):
        write_text(warehouse.layout.unpublished, "afresh")  # no input shows that work is left
        store.drop(redo)
    extracted = extract_missing(study, plan, files, store)
    call.metadata["recordings"] = {"extracted": extracted}
    readings = index.readings(plan.jobs, store)
    frames = {
        "recording_readings": readings,
        "recordings": index.recordings(recordings, readings, store, call.tables["recordings"]),
    }
    usable = set(readings.content_key[readings.is_usable])
    for name in names:
        needs = feature_set(name).needs
        rows = [
            (job.recording.recording_id, wanted.key, json.dumps(wanted.options))
            for job in plan.jobs
            if (wanted := job.sets.get(name))
            and wanted.key in store.notes
            and job.readings[needs] in usable
        ]
        frame = pd.DataFrame(rows, columns=["recording_id", "content_key", "settings"])
        frames[set_table_name(name)] = frame.assign(software=json.dumps(software(name)))
    call.write(frames)


def _to_redo(call: Call, jobs: list[Job]) -> set[str]:
    """With both participants and sets named, only those sets of those participants."""
    people = {canonical_id(name) for name in call.config["afresh_participants"]}
    sets = {name.lower() for name in call.config["afresh_feature_sets"]}
    if unknown := sets - {name for job in jobs for name in job.sets}:
        raise InputError(f"This run extracts no feature set `{min(unknown)}`.")
    if unknown := people - {canonical_id(job.recording.participant_id) for job in jobs}:
        raise InputError(f"There are no recordings of participant `{min(unknown)}` to extract.")
    notes = call.warehouse.store.notes
    keys: set[str] = set()
    for job in jobs:
        own = [*job.readings.values(), *(wanted.key for wanted in job.sets.values())]
        if call.config["retry"]:
            keys.update(key for key in own if notes.get(key, {}).get("can_retry"))
        if canonical_id(job.recording.participant_id) in people or (sets and not people):
            keys.update([job.sets[name].key for name in sets if name in job.sets] if sets else own)
    return keys


def _index(call: Call) -> None:
    warehouse, study = call.warehouse, call.study
    names = [*_set_names(study), *(table.name for table in study.feature_tables)]
    sets = {name: warehouse.query(f"from {set_table_name(name)}") for name in names}
    readings = warehouse.query("from recording_readings")
    hashes = dict(warehouse.connection.execute("select path, sha256 from files").fetchall())
    frames = index.index_batches(sets, readings, hashes, warehouse.store)
    call.write(frames)
    listed = frames["parquet_files"]
    for view in ("feature_values", "movement_samples"):
        warehouse.write_parquet_view(call.tables[view], list(listed.file[listed.view_name == view]))
