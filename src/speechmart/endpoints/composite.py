"""Composite endpoints: a weighted sum of a few features, as it is stored and applied."""

import json
import tomllib
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from pydantic import ValidationError

from speechmart.keys import DEFAULTS
from speechmart.problems import InputError
from speechmart.repeatability.stacks import Floats, Integers
from speechmart.repeatability.table import FEATURE_SET
from speechmart.settings.endpoints import Composite, EndpointSettings

MIN_MEASURED = 0.5  # of a composite's features, for a visit to get a score


def weighted_sum(values: Floats, weights: Floats, people: Integers) -> Floats:
    """Score visits × features, whose rows are in time order within each participant.

    A missing feature takes the participant's previous value of it, or else their next.
    """
    is_measured = (~np.isnan(values)).mean(axis=1) >= MIN_MEASURED
    if np.isnan(values).any():
        values = pd.DataFrame(values).groupby(people).ffill().groupby(people).bfill().to_numpy()
    return np.where(is_measured, values @ weights, np.nan)


def apply_composite(composite: Composite, values: Mapping[str, Floats], people: Integers) -> Floats:
    """A score for each visit, from the raw values of each term's feature."""
    columns = []
    for term in composite.terms:
        column = values[term.feature]
        if term.scale == "log":
            column = np.log(np.where(column > 0, column, np.nan))
        columns.append(column - term.centre)
    weights = np.array([term.weight for term in composite.terms])
    return weighted_sum(np.column_stack(columns), weights, people)


def learned_composite(
    weights: pd.DataFrame,
    name: str = "composite",
    cohort: str | None = None,
    task: str | None = None,
) -> Composite:
    """Fix a composite that was learned, so that it can be applied to other people.

    Parameters
    ----------
    weights
        The `composite_weights` table.
    name
        What the composite is called in the tables of the study that it is applied to.
    cohort, task
        Which composite to take, where there are several.

    Examples
    --------
    >>> weights = pd.DataFrame([{"cohort": "als", "task": "ddk", "feature_set": "clinical",
    ...     "feature": "ddk_rate_per_s", "scale": "raw", "centre": 5.0, "weight": -8.0}])
    >>> learned_composite(weights).terms
    [Term(feature='clinical.ddk_rate_per_s', weight=-8.0, centre=5.0, scale='raw')]
    """
    if weights.empty:
        raise InputError("no composite was learned; `status` in the table `composites` says why")
    offered = weights[["cohort", "task"]].drop_duplicates().to_numpy()
    for column, wanted in {"cohort": cohort, "task": task}.items():
        if wanted:
            weights = weights[weights[column].str.casefold() == wanted.casefold()]
    if len(weights[["cohort", "task"]].drop_duplicates()) != 1:
        choices = "; ".join(f"cohort {cohort}, task {task}" for cohort, task in offered)
        raise InputError(f"choose one composite from these: {choices}")
    keys = (weights.feature_set + "." + weights.feature).str.removeprefix(f"{FEATURE_SET}.")
    terms = weights[["weight", "centre", "scale"]].assign(feature=keys).to_dict("records")
    task = None if weights.task.iloc[0] == DEFAULTS["task"] else weights.task.iloc[0]
    return Composite.model_validate({"name": name, "task": task, "terms": terms})


def to_toml(composite: Composite) -> str:
    """The composite as a table of study.toml."""

    def pairs(items: Iterable[tuple[str, object]]) -> list[str]:
        return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in items]

    head = pairs(composite.model_dump(exclude={"terms"}, exclude_none=True).items())
    terms = [f"  {{ {', '.join(pairs(term))} }}," for term in composite.terms]
    return "\n".join(["[[endpoints.composites]]", *head, "terms = [", *terms, "]", ""])


def from_toml(text: str) -> list[Composite]:
    """The composites in some TOML, such as `to_toml` writes or a whole study.toml."""
    try:
        settings = EndpointSettings.model_validate(tomllib.loads(text).get("endpoints", {}))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"it is not TOML: {error}", "bad_setting") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{where}: {first['msg']}", "bad_setting") from None
    if not settings.composites:
        raise InputError("it has no [[endpoints.composites]]", "bad_setting")
    return settings.composites
