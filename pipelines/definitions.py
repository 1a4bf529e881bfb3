"""A study's Dagster definitions."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import dagster as dg

from speechmart.assets.graph import Graph
from speechmart.assets.release import release_assets
from speechmart.assets.tables import resource_key, table_assets
from speechmart.expectations import validator
from speechmart.pipelines.instance import quick_event_log
from speechmart.pipelines.triggers import cron_schedules, new_files_sensor
from speechmart.settings.load import load_study
from speechmart.warehouse.build import Warehouse, open_warehouse
from speechmart.warehouse.inputs import setup_of
from speechmart.warehouse.layout import Layout

JOB = "refresh"


def build_definitions(folder: str | PathLike[str], prefix: str | None = None) -> dg.Definitions:
    """The assets, job, sensor and schedule of the study in `folder`.

    `prefix` goes before every name, so that several studies can share a deployment.
    """
    layout = Layout(Path(folder))
    setup = setup_of(layout)  # before reading, so that a later edit shows
    graph = Graph(load_study(layout.study), setup, prefix)

    @dg.resource(description="The build database, held under the study's lock.")
    def warehouse() -> Iterator[Warehouse]:
        validator.start()
        with open_warehouse(layout.study) as opened, quick_event_log(layout):
            yield opened

    assets = [*table_assets(graph), *release_assets(graph)]
    job = dg.define_asset_job(
        "_".join(graph.key(JOB)),
        assets,
        description="Brings the warehouse up to date and publishes it.",
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets=assets,
        jobs=[job],
        sensors=[new_files_sensor(job, layout, graph.study.schedule)],
        schedules=cron_schedules(job, layout, graph.study.schedule),
        resources={resource_key(graph): warehouse},
        executor=None if prefix else dg.in_process_executor,
    )
