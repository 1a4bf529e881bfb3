"""A study's tables: their parents, their checks, their recipes and the steps that make them."""

import pkgutil
from collections.abc import Iterable
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from importlib import import_module
from typing import Any

import dagster as dg
from pydantic import TypeAdapter

import speechmart.assets
from speechmart.assets.extraction import set_tables
from speechmart.assets.step import Step
from speechmart.expectations.checks import Check, load_checks
from speechmart.features.registry import row_tables
from speechmart.recipe import Recipe, code_versions
from speechmart.settings.load import load_study
from speechmart.sql.registry import load_tables
from speechmart.warehouse.build import Built, Warehouse
from speechmart.warehouse.inputs import scan_setup
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.study_files import read_study_files

_as_json = TypeAdapter[Any](Any).dump_python


def _declared_steps() -> list[Step]:
    found = pkgutil.iter_modules(speechmart.assets.__path__, "speechmart.assets.")
    members = (member for module in found for member in vars(import_module(module.name)).values())
    return [member for member in members if isinstance(member, Step)]


class Graph:
    def __init__(self, layout: Layout, prefix: str | None = None) -> None:
        self.setup = scan_setup(layout)  # before reading, so that a later edit shows
        self.texts = read_study_files(layout)
        self.study, self.prefix = load_study(layout.study), prefix
        self.resource_key = self.prefixed("warehouse")
        self.registry = set_tables(self.study) | load_tables(layout.study, row_tables())
        self.checks = load_checks(self.registry, layout.study)
        self.parents = {n: tuple(t.reads) for n, t in self.registry.items() if t.sql or t.mistake}
        self.steps: dict[str, Step] = {}  # by table; a SQL model has none
        for step in _declared_steps():
            for name, parents in step.parents(self.study).items():
                self.parents[name], self.steps[name] = tuple(parents), step
        for name in self.parents:
            table = self.registry[name]
            for missing in sorted(self._needs(name) - self.parents.keys())[:1]:
                line = f", line {table.reads[missing]}" if missing in table.reads else ""
                self._reject(name, f"{table.study_file}{line}: there is no table `{missing}`")
        self.order = self._in_order()

    def _needs(self, name: str) -> set[str]:
        """A table that only a check reads is built first too, but is not a parent."""
        checked = (table for check in self.checks[name] for table in check.reads)
        return {*self.parents[name], *checked} - {name} | {name}.intersection(self.parents[name])

    def _reject(self, name: str, mistake: str) -> None:
        """A mistake in a study's own file fails that table when it is run, and no other."""
        if not self.registry[name].study_file:
            raise LookupError(f"{name}: {mistake}")
        self.registry[name] = replace(self.registry[name], mistake=mistake)
        self.parents[name], self.checks[name] = (), []

    def _in_order(self) -> list[str]:
        try:
            needs = {name: sorted(self._needs(name)) for name in self.parents}
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = " → ".join(self.registry[name].study_file or name for name in error.args[1])
            self._reject(
                error.args[1][0], f"These tables or their checks read in a circle: {circle}"
            )
            return self._in_order()

    def key(self, *path: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, *path] if self.prefix else path)

    def prefixed(self, name: str) -> str:
        """The name of a job, an op or a resource."""
        return "_".join(self.key(name).path)

    def recipe(self, name: str, warehouse: Warehouse | None = None) -> Recipe:
        """What a table would be made from now. With no warehouse, its inputs are left out."""
        step = self.steps.get(name)
        code = code_versions(step.compute.__module__ if step else Warehouse.__module__)
        # A cohort that sets a key to its default differs from one that inherits it.
        settings = step and _as_json(step.settings(self.study), mode="json", exclude_unset=True)
        inputs = _versions(self.parents[name], warehouse) if warehouse else {}
        return Recipe(code, [repr(self.registry[name]), settings], inputs)

    def is_stale(self, name: str, warehouse: Warehouse) -> bool:
        return not warehouse.holds(name, self.recipe(name, warehouse))

    def failure(self, name: str, check: Check, warehouse: Warehouse, again: bool = False) -> str:
        """What a check finds wrong, if anything. It runs only if its own recipe has changed."""
        inputs = _versions([name, *check.reads], warehouse)
        recipe = Recipe(code_versions(Check.__module__), check.source, inputs)
        label = f"{name}.{check.name}"
        if again or not warehouse.holds(label, recipe):
            warehouse.built[label] = Built(recipe.key, check.run(warehouse) or "")
        return warehouse.built[label].result

    def stale_or_failed(self, warehouse: Warehouse) -> list[str]:
        """The tables that are stale, or that fail a blocking check."""
        return [name for name in self.order if self.is_stale(name, warehouse)] or [
            name
            for name in self.order
            if any(c.is_blocking and self.failure(name, c, warehouse) for c in self.checks[name])
        ]


def _versions(tables: Iterable[str], warehouse: Warehouse) -> dict[str, str]:
    return {name: warehouse.built[name].result for name in tables if name in warehouse.built}
