"""The last two assets: the release, and the report drawn from it."""

import platform
import re
from datetime import UTC, datetime
from functools import partial
from importlib import metadata

import dagster as dg
import pandas as pd

from speechmart.assets.graph import Graph
from speechmart.problems import WORST_FIRST, InputError, first_few
from speechmart.recipe import Recipe, library_versions, source_version
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.forget import forgotten_ids
from speechmart.warehouse.inputs import record_published
from speechmart.warehouse.layout import FORMAT_VERSION, write_text
from speechmart.warehouse.publish import publish
from speechmart.warehouse.release import open_release
from speechmart.warehouse.study_files import without_people

LOGGED_CASES = 10
# These can end with no change to any file, so the next run must not be skipped.
PASSING_FAULTS = ["cannot_open", "changed_while_read", "resource_missing"]


def _about_the_release(graph: Graph, warehouse: Warehouse) -> dict[str, pd.DataFrame]:
    about = {
        "study": graph.study.name,
        "published_at": datetime.now(UTC).replace(tzinfo=None),
        "format_version": FORMAT_VERSION,
        "speechmart_version": metadata.version("speechmart"),
        "root": str(warehouse.layout.root),
    }
    checks = [
        {
            "table_name": name,
            "check_name": check.name,
            "description": check.description,
            "is_blocking": check.is_blocking,
            "failure": graph.failure(name, check, warehouse) or None,
        }
        for name in graph.order
        for check in graph.checks[name]
    ]
    forgotten = forgotten_ids(warehouse.layout)
    kept = [(path, without_people(path, text, forgotten)) for path, text in graph.texts.items()]
    return {
        "release": pd.DataFrame([about]),
        "check_results": pd.DataFrame(checks),
        "study_files": pd.DataFrame(kept, columns=["path", "content"]),
        "software": pd.DataFrame(_software().items(), columns=["name", "version"]),
    }


def _software() -> dict[str, str | None]:
    needed = [line for line in metadata.requires("speechmart") or () if "extra ==" not in line]
    libraries = library_versions(tuple(re.split(r"[^\w.-]", line)[0] for line in needed))
    return {"python": platform.python_version(), "speechmart source": source_version(), **libraries}


def _log_problems(context: dg.AssetExecutionContext, warehouse: Warehouse) -> None:
    """One line for each kind of problem, with its first few cases."""
    kinds = f"""
        select severity, code, count(*), min(concat_ws(': ', path, message), {LOGGED_CASES})
        from problems where severity != 'info' group by severity, code order by {WORST_FIRST}
    """
    for severity, code, count, cases in warehouse.connection.execute(kinds).fetchall():
        what = "Left out" if severity == "error" else "To look at"
        context.log.warning("\n".join([f"{what}: {count:,} × {code}", *cases]))


def release_assets(graph: Graph) -> list[dg.AssetsDefinition]:
    parents = {parent for listed in graph.parents.values() for parent in listed}

    asset = partial(dg.asset, group_name="release", required_resource_keys={graph.resource_key})

    @asset(
        key=graph.key("release"),
        # The rest are upstream of these, and drawing them all would hide the graph.
        deps=[graph.key(name) for name in graph.order if name not in parents],
        kinds={"duckdb"},
    )
    def release(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """The read-only database that analysts open, swapped in once every check has passed."""
        warehouse: Warehouse = getattr(context.resources, graph.resource_key)
        layout = warehouse.layout
        if behind := graph.stale_or_failed(warehouse):
            write_text(layout.unpublished, context.run.run_id)
            raise InputError(f"Stale or failing: {first_few(behind)}. A full run publishes them.")
        tables = [graph.registry[name] for name in graph.order]
        for name, frame in _about_the_release(graph, warehouse).items():
            tables.append(graph.registry[name])
            warehouse.write(graph.registry[name], Recipe({}, None, {}), frame)
        _log_problems(context, warehouse)
        layout.report_due.touch()
        publish(warehouse, tables)
        stored = [layout.batches / file for file in warehouse.store.files()]
        stored += [layout.models / file for file in warehouse.query("from models").file.dropna()]
        record_published(layout, graph.setup, stored)
        if len(warehouse.query("from problem_cases where code in ? limit 1", [PASSING_FAULTS])):
            write_text(layout.unpublished, "faults")
        return dg.MaterializeResult(metadata={"path": layout.published})

    @asset(key=graph.key("report"), deps=[release], kinds={"python"})
    def report(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        """report.html: the study's findings in one file that works offline."""
        from speechmart.report.page import render_report

        warehouse: Warehouse = getattr(context.resources, graph.resource_key)
        layout = warehouse.layout
        with open_release(layout) as published:
            write_text(layout.report, render_report(published, graph.study))
        layout.report_due.unlink(missing_ok=True)
        return dg.MaterializeResult(metadata={"path": layout.report})

    return [release, report]
