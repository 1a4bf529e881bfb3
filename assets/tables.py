"""Turns the graph into Dagster assets: one for each table, with its checks."""

from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from speechmart.assets.graph import Graph
from speechmart.assets.metadata import column_schema, table_metadata
from speechmart.assets.sources import source_specs
from speechmart.assets.step import Tables
from speechmart.expectations.checks import Check
from speechmart.problems import InputError
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.layout import write_text

Event = dg.MaterializeResult[None] | dg.AssetCheckResult


def table_assets(graph: Graph) -> list[dg.AssetsDefinition]:
    """An op for each Python step and each of the study's own tables.

    speechmart's SQL models share one, since an op costs more time than most of them do.
    """
    ops: dict[str, list[str]] = {}
    for name in graph.order:
        step = graph.steps.get(name)
        op = f"study_{name}" if graph.registry[name].study_file else "sql_models"
        ops.setdefault(step.compute.__name__ if step else op, []).append(name)
    return [_op_assets(graph, op, names) for op, names in ops.items()]


def _spec(graph: Graph, name: str) -> dg.AssetSpec:
    table = graph.registry[name]
    types = {column: about.type or "" for column, about in table.columns.items()}
    metadata: dict[str, Any] = {"dagster/column_schema": column_schema(table, types)}
    if table.sql:
        metadata["sql"] = dg.MetadataValue.md(f"````sql\n{table.sql}\n````")
    sources = [spec.key for spec, readers in source_specs(graph) if name in readers]
    return dg.AssetSpec(
        graph.key(name),
        deps=[*sources, *map(graph.key, graph.parents[name])],
        description=table.about.description,
        group_name=table.about.group,
        kinds={"duckdb", "python" if name in graph.steps else "sql"},
        code_version=graph.recipe(name).method[:12],
        metadata=metadata,
        skippable=True,
    )


def _op_assets(graph: Graph, op: str, names: list[str]) -> dg.AssetsDefinition:
    step = graph.steps.get(names[0])

    def materialize(context: dg.AssetExecutionContext, config: dg.Config) -> Iterator[Event]:
        try:
            yield from _bring_up_to_date(graph, names, context, config)
        except InputError as error:
            context.log.error(str(error))  # or the run page shows it only inside a traceback
            raise

    materialize.__annotations__["config"] = (step and step.arguments.get("config")) or dg.Config
    return dg.multi_asset(
        name=graph.prefixed(op),
        description=step.compute.__doc__ if step else None,
        specs=[_spec(graph, name) for name in names],
        check_specs=[
            dg.AssetCheckSpec(
                check.name,
                asset=graph.key(name),
                description=check.description,
                blocking=check.is_blocking,
                additional_deps=[graph.key(t) for t in check.reads if t not in names],
            )
            for name in names
            for check in graph.checks[name]
        ],
        required_resource_keys={graph.resource_key},
        can_subset=True,
    )(materialize)


def _bring_up_to_date(
    graph: Graph, names: list[str], context: dg.AssetExecutionContext, config: dg.Config
) -> Iterator[Event]:
    warehouse: Warehouse = getattr(context.resources, graph.resource_key)
    step, checked = graph.steps.get(names[0]), context.selected_asset_check_keys
    selected = [name for name in names if graph.key(name) in context.selected_asset_keys]
    needed = {parent for name in selected for parent in graph.parents[name]} - set(selected)
    if missing := needed - warehouse.built.keys():
        raise InputError(f"`{min(missing)}` is needed, and is not built. Run everything.")
    # Someone who picks assets by hand means them to run. The sensor then publishes the result.
    by_hand = 0 < len(context.run.asset_selection or ()) < len(graph.order)
    if by_hand and selected:
        write_text(warehouse.layout.unpublished, context.run.run_id)
    if by_hand or (step and step.always_run):
        warehouse.mark_stale(selected)
    frames: Tables = {}
    if step and any(graph.is_stale(name, warehouse) for name in selected):
        warehouse.mark_stale(selected)  # until the step has finished
        frames = step.call(graph.study, context=context, config=config, warehouse=warehouse)

    def build(name: str) -> tuple[Event | None, dict[Check, str]]:
        table, key, result = graph.registry[name], graph.key(name), None
        metadata: dict[Any, Any] = {"unchanged": True}
        if name in frames or (not step and name in selected and graph.is_stale(name, warehouse)):
            metadata = frames[name].attrs if step else {}
            warehouse.write(table, graph.recipe(name, warehouse), frames.get(name))
        if name in selected:
            result = dg.MaterializeResult[None](
                asset_key=key,
                metadata=metadata | table_metadata(table, warehouse),
                data_version=dg.DataVersion(warehouse.built[name].result),
            )
        checks = [c for c in graph.checks[name] if dg.AssetCheckKey(key, c.name) in checked]
        return result, {check: graph.failure(name, check, warehouse, by_hand) for check in checks}

    # DuckDB builds the next tables while Dagster records the last.
    with warehouse.in_background(build, names) as built:
        for name, (result, failures) in zip(names, built, strict=True):
            yield from [result] if result else []
            yield from _check_results(graph.key(name), failures, context)


def _check_results(
    key: dg.AssetKey, failures: Mapping[Check, str], context: dg.AssetExecutionContext
) -> Iterator[Event]:
    blocked = []
    for check, failure in failures.items():
        yield dg.AssetCheckResult(
            passed=not failure,
            asset_key=key,
            check_name=check.name,
            description=failure or None,
            severity=dg.AssetCheckSeverity("ERROR" if check.is_blocking else "WARN"),
        )
        message = f"Check `{check.name}` of `{key.path[-1]}` failed: {check.description} {failure}"
        if failure and check.is_blocking:
            blocked.append(message)
        elif failure:
            context.log.warning(message)
    if blocked:
        raise InputError("\n".join(blocked), "check_failed")
