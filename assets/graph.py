"""A study's tables, with their parents, their checks and the steps that make them."""

import pkgutil
from graphlib import CycleError, TopologicalSorter
from importlib import import_module

import speechmart.assets
from speechmart.assets import extraction, inventory
from speechmart.assets.base import Step
from speechmart.expectations.checks import load_checks
from speechmart.problems import InputError
from speechmart.settings.study import Study
from speechmart.sql.registry import load_tables
from speechmart.warehouse.build import Warehouse


def _declared_steps() -> list[Step]:
    found = pkgutil.iter_modules(speechmart.assets.__path__, "speechmart.assets.")
    members = (member for module in found for member in vars(import_module(module.name)).values())
    return [member for member in members if isinstance(member, Step)]


class Graph:
    def __init__(self, study: Study, setup: str, prefix: str | None = None) -> None:
        self.study, self.setup, self.prefix = study, setup, prefix
        self.registry = extraction.set_tables(study) | load_tables(study.folder)
        self.steps = [inventory.step(study, setup), *extraction.steps(study), *_declared_steps()]
        self.checks = load_checks(self.registry, study.folder)
        made_from = {name: parents for s in self.steps for name, parents in s.parents.items()}
        made_from |= {name: table.reads for name, table in self.registry.items() if table.sql}
        self.tables = {name: self.registry[name] for name in made_from}
        self.parents = {
            name: sorted({*parents, *(t for c in self.checks[name] for t in c.reads)} - {name})
            for name, parents in made_from.items()
        }
        for name, parents in self.parents.items():
            if unknown := [parent for parent in parents if parent not in self.tables]:
                raise InputError(self._no_such_table(name, unknown[0]))
        try:
            self.order = list(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            circle = " → ".join(self.tables[name].study_file or name for name in error.args[1])
            raise InputError(f"These tables or their checks read in a circle: {circle}") from None

    def _no_such_table(self, name: str, missing: str) -> str:
        table = self.tables[name]
        lines = (table.sql or "").lower().splitlines()
        found = [n for n, line in enumerate(lines, 1) if missing in line.partition("--")[0]]
        where = f"{table.study_file or name}, line {found[0]}" if found else f"A check of {name}"
        return f"{where}: there is no table `{missing}`"

    def key(self, name: str) -> list[str]:
        return [self.prefix, name] if self.prefix else [name]

    def versions(self, name: str, warehouse: Warehouse) -> dict[str, str]:
        """Of a table's parents, as they are now."""
        built = warehouse.built
        return {parent: built[parent].version for parent in self.parents[name] if parent in built}

    def unfit(self, warehouse: Warehouse) -> list[str]:
        """The tables that are stale, or that failed a blocking check."""
        return [
            name
            for name in self.order
            if (built := warehouse.built.get(name)) is None
            or built.setup != self.setup
            or built.parents != self.versions(name, warehouse)
            or any(check.is_blocking and built.checks[check.name] for check in self.checks[name])
        ]
