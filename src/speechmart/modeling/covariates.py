"""What is known about a speaker without listening, such as age and sex, as a model's columns."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from speechmart.modeling.columns import COVARIATES, Column, Floats
from speechmart.modeling.targets import as_numbers


def field(name: str) -> str:
    """The column of a table of recordings that holds this covariate as the study gives it."""
    return f"covariate:{name.strip().casefold()}"


def _levels(given: "pd.Series[str]") -> "pd.Series[str]":
    text = given.map(lambda value: f"{value:g}" if isinstance(value, float) else value, "ignore")
    return text.astype("string").str.strip().str.casefold().replace("", None)


def covariate_columns(recordings: pd.DataFrame, names: Sequence[str]) -> list[Column]:
    """A column for each numeric covariate, and one such as `sex=f` for each level of the others."""
    features = []
    for name in dict.fromkeys(name.strip().casefold() for name in names):
        given = recordings[field(name)]
        if as_numbers(given).count() > given.count() / 2:
            features.append(name)
        else:
            features += [f"{name}={level}" for level in sorted(_levels(given).dropna().unique())]
    return [Column(COVARIATES, COVARIATES, feature) for feature in features]


def covariate_names(columns: Sequence[Column]) -> list[str]:
    """The covariates behind any of these columns."""
    names = (column.feature.partition("=")[0] for column in columns if column.group == COVARIATES)
    return list(dict.fromkeys(names))


def covariate_values(recordings: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """A row for each recording. It is all NaN if any covariate is missing or of a new level."""
    values = np.full((len(recordings), len(columns)), np.nan)
    for name in covariate_names(columns):
        given = recordings.reindex(columns=[field(name)])[field(name)]
        parts = {place: column.feature.partition("=") for place, column in enumerate(columns)}
        levels = {place: level for place, (own, _, level) in parts.items() if own == name}
        text = _levels(given).fillna("")
        for place, level in levels.items():
            indicator = (text == level).astype(float).where(text.isin(levels.values()))
            values[:, place] = indicator if level else as_numbers(given)
    values[np.isnan(values).any(axis=1)] = np.nan
    return values
