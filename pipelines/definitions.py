"""A study's Dagster definitions."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import dagster as dg

from speechmart.assets.graph import Graph
from speechmart.assets.release import release_assets
from speechmart.assets.sources import source_specs
from speechmart.assets.tables import table_assets
from speechmart.expectations import validator
from speechmart.pipelines.instance import prune_history, quick_event_log
from speechmart.pipelines.triggers import cron_schedules, new_files_sensor
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.forget import finish_erasure
from speechmart.warehouse.layout import Layout

JOB = "refresh"


class WarehouseResource(dg.ConfigurableResource[Warehouse]):
    """The build database, held under the study's lock. A run waits for any other writer."""

    study_folder: str

    def create_resource(self, context: dg.InitResourceContext) -> Iterator[Warehouse]:  # type: ignore[override]
        layout = Layout(Path(self.study_folder))
        finish_erasure(layout, wait=True)
        validator.start()
        assert context.instance
        with layout.lock(wait=True):
            prune_history(context.instance, layout)
            with quick_event_log(context.instance, layout), Warehouse(layout) as warehouse:
                yield warehouse


def build_definitions(folder: str | PathLike[str], prefix: str | None = None) -> dg.Definitions:
    """The Dagster assets, job, sensor and schedule of a study.

    Parameters
    ----------
    folder
        The folder that holds study.toml.
    prefix
        Goes before every name, so that several studies can share a deployment.

    Examples
    --------
    >>> build_definitions("speechmart-demo", prefix="als").resolve_job_def("als_refresh").name
    'als_refresh'
    """
    return definitions_of(Graph(Layout(Path(folder)), prefix))


def definitions_of(graph: Graph) -> dg.Definitions:
    layout = Layout(graph.study.folder)
    assets = [*table_assets(graph), *release_assets(graph)]
    job = dg.define_asset_job(
        graph.prefixed(JOB),
        assets,
        description="Brings the warehouse up to date and publishes it.",
        executor_def=dg.in_process_executor,
        # The run page has every event. The terminal of `speechmart ui` needs only the warnings.
        config={"loggers": {"console": {"config": {"log_level": "WARNING"}}}},
    )
    return dg.Definitions(
        assets=[*(spec for spec, _ in source_specs(graph)), *assets],
        jobs=[job],
        sensors=[new_files_sensor(job, layout, graph.study.schedule)],
        schedules=cron_schedules(job, layout, graph.study.schedule),
        resources={graph.resource_key: WarehouseResource(study_folder=str(layout.study))},
        executor=None if graph.prefix else dg.in_process_executor,
    )
