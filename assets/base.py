"""What a step of the pipeline is, apart from Dagster."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg
import pandas as pd

from speechmart.settings.study import Study
from speechmart.sql.registry import Table
from speechmart.warehouse.build import Warehouse


@dataclass(frozen=True)
class Call:
    """One execution of a step."""

    warehouse: Warehouse
    study: Study
    tables: Mapping[str, Table]
    selected: Sequence[str]
    config: Mapping[str, Any]
    metadata: dict[str, dict[str, Any]] = field(default_factory=dict)  # for the UI, by table

    def write(self, frames: Mapping[str, pd.DataFrame]) -> None:
        for name, frame in frames.items():
            self.warehouse.write(self.tables[name], frame)


@dataclass(frozen=True)
class Step:
    """Python code that writes tables. It is skipped while its parents and settings are the same."""

    name: str
    parents: Mapping[str, Sequence[str]]  # of each table
    run: Callable[[Call], None]
    # None where the step looks outside the build database, and so can never be skipped.
    settings: Callable[[Study], Any] | None = None
    config: dict[str, dg.Field] | None = None


def table_asset(
    tables: Sequence[str],
    deps: Sequence[str],
    settings: Callable[[Study], Any] | None = lambda study: None,
) -> Callable[[Callable[[Warehouse, Study], Mapping[str, pd.DataFrame]]], Step]:
    """Makes a step of a function that returns a frame for each of `tables`."""

    def as_step(compute: Callable[[Warehouse, Study], Mapping[str, pd.DataFrame]]) -> Step:
        def run(call: Call) -> None:
            frames = compute(call.warehouse, call.study)
            call.write({name: frames[name] for name in tables})

        run.__wrapped__ = compute  # type: ignore[attr-defined]
        return Step(compute.__name__, dict.fromkeys(tables, deps), run, settings)

    return as_step
