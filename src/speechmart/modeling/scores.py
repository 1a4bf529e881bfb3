"""Scores of held-out predictions, with intervals that resample participants."""

import warnings
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from speechmart.modeling.columns import SESSION, Floats, Indices
from speechmart.session_means import SessionMeans

RESAMPLES = 1000
LEVELS = {"recording": ["recording_id"], "session": SESSION, "participant": ["participant_id"]}
MAX_WEIGHTS = 2_000_000  # resamples × units at a time

# By level and metric: the score, and then its value in each resample.
Draws = dict[tuple[str, str], Floats]


def resamples(participants: int, seed: int) -> Floats:
    """How often each participant counts: once each, then as in each resample."""
    chances = np.full(participants, 1 / participants)
    drawn = np.random.default_rng(seed).multinomial(participants, chances, RESAMPLES)
    return np.vstack([np.ones(participants), drawn])


def _regression(actual: Floats, outputs: Floats, weights: Floats) -> dict[str, Floats]:
    shares = weights / weights.sum(axis=1, keepdims=True)
    error, centred = outputs[:, 0] - actual, actual - actual.mean()
    squared, spread = shares @ error**2, shares @ centred**2
    variance = spread - (shares @ centred) ** 2
    varies = (variance > 1e-9 * spread) & (np.ptp(actual) > 0)
    r2 = np.where(varies, 1 - squared / variance, np.nan)
    return {"r2": r2, "rmse": np.sqrt(squared), "mae": shares @ np.abs(error)}


def _auc(is_member: Floats, score: Floats, weights: Floats) -> Floats:
    order = np.argsort(score)
    _, ties = np.unique(score[order], return_index=True)
    members, others = (
        np.add.reduceat((weights * side)[:, order], ties, axis=1)
        for side in (is_member, 1 - is_member)
    )
    wins = (members * (others.cumsum(axis=1) - others / 2)).sum(axis=1)
    area: Floats = wins / (members.sum(axis=1) * others.sum(axis=1))
    return area


def _classification(actual: Floats, outputs: Floats, weights: Floats) -> dict[str, Floats]:
    count = outputs.shape[1]
    members = (actual[:, None] == np.arange(count)).astype(float)
    is_right = outputs.argmax(axis=1) == actual
    recalls = (weights @ (members * is_right[:, None])) / (weights @ members)
    areas = [_auc(members[:, c], outputs[:, c], weights) for c in range(count == 2, count)]
    return {"auc": np.mean(areas, axis=0), "balanced_accuracy": recalls.mean(axis=1)}


def _pooled(recordings: pd.DataFrame, outputs: Floats, counts: Floats) -> Draws:
    is_class = outputs.shape[1] > 1
    measure = _classification if is_class else _regression
    draws = {}
    for level, keys in LEVELS.items():
        # A participant who changes class counts once in each.
        units = SessionMeans(recordings, by=[*keys, "target"] if is_class else keys)
        means, who = units.of(outputs), units.rows["speaker"].to_numpy()
        actual = units.of(recordings[["target"]])[:, 0]
        pieces = np.array_split(counts, 1 + len(counts) * len(who) // MAX_WEIGHTS)
        with np.errstate(divide="ignore", invalid="ignore"):
            found = [measure(actual, means, piece[:, who]) for piece in pieces]
        for metric in found[0]:
            draws[level, metric] = np.concatenate([piece[metric] for piece in found])
    return draws


def draw_scores(recordings: pd.DataFrame, outputs: Floats, parts: Indices, counts: Floats) -> Draws:
    """Scores pooled within each part, and averaged over the parts."""
    each = [_pooled(recordings[parts == p], outputs[parts == p], counts) for p in np.unique(parts)]
    return {key: np.mean([draws[key] for draws in each], axis=0) for key in each[0]}


def _estimates(draws: Draws, name: str) -> Iterator[dict[str, object]]:
    for (level, metric), values in draws.items():
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all undefined
            low, high = np.nanquantile(values[1:], [0.025, 0.975])
        yield {"level": level, "metric": metric, name: values[0], "low": low, "high": high}


def score_table(draws: dict[str, Draws], column: str) -> pd.DataFrame:
    return pd.DataFrame(
        {column: name} | row for name in draws for row in _estimates(draws[name], "value")
    )


def difference_table(models: dict[str, Draws], baselines: dict[str, Draws]) -> pd.DataFrame:
    """Paired, because both sides of each difference share their resamples."""
    draws = baselines | models
    return pd.DataFrame(
        {"inputs": inputs, "against": against, "is_baseline": against in baselines} | row
        for against, inputs in combinations(draws, 2)
        if inputs in models
        for row in _estimates(
            {key: draws[inputs][key] - draws[against][key] for key in draws[inputs]}, "difference"
        )
    )
