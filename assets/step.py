"""The decorator that makes assets of a function that returns tables."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from speechmart.settings.study import Study

Tables = Mapping[str, pd.DataFrame]
Parents = Mapping[str, Sequence[str]]  # of each table


@dataclass(frozen=True)
class Step:
    compute: Callable[..., Tables]
    parents: Callable[[Study], Parents]
    settings: Callable[[Study], Any]
    always_run: bool

    @property
    def arguments(self) -> dict[str, Any]:
        return {
            name: kind for name, kind in self.compute.__annotations__.items() if name != "return"
        }

    def call(self, study: Study, **offered: Any) -> Tables:
        offered["settings"] = self.settings(study)
        return self.compute(**{name: offered[name] for name in self.arguments})


def table_asset(
    parents: Parents | Callable[[Study], Parents],
    settings: Callable[[Study], Any] = lambda study: None,
    always_run: bool = False,
) -> Callable[[Callable[..., Tables]], Step]:
    """Declares a Dagster asset for each table that a function returns.

    The function names the arguments that it wants: Dagster's `context` and typed `config`, the
    `warehouse` resource, and `settings`. A frame's `attrs` show as its asset's metadata.

    Parameters
    ----------
    parents
        For each table, those that it is made from; or a function of the study that gives them.
    settings
        Picks what the function needs from study.toml. It is handed nothing else, and is skipped
        while these, its parents and its code are the same.
    always_run
        For a function that looks outside the build database, and so can never be skipped.
    """
    of_study = parents if callable(parents) else lambda study: parents
    return lambda compute: Step(compute, of_study, settings, always_run)
