"""Scores of held-out predictions, with intervals that resample participants."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from speechmart.modeling.columns import SESSION, Floats
from speechmart.session_means import SessionMeans

RESAMPLES = 1000
LEVELS = {"recording": ["recording_id"], "session": SESSION, "participant": ["participant_id"]}
MAX_WEIGHTS = 2_000_000  # resamples × units at a time
RANGES = {
    "r2": (-np.inf, 1),
    "rmse": (0, np.inf),
    "mae": (0, np.inf),
    "auc": (0, 1),
    "balanced_accuracy": (0, 1),
}

# By level and metric: the score, and then its value in each resample.
Draws = dict[tuple[str, str], Floats]


class Outputs(NamedTuple):
    """A row for each recording, of a predicted score or of each class's probability."""

    best: Floats  # from its whole session, where the model can use that
    alone: Floats  # from the recording by itself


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


def _pooled(
    recordings: pd.DataFrame, outputs: dict[str, Outputs], counts: Floats
) -> dict[str, Draws]:
    """The draws of each set of outputs, whose rows are numbered by the recordings' index."""
    draws: dict[str, Draws] = {name: {} for name in outputs}
    is_class = next(iter(outputs.values())).best.shape[1] > 1
    measure = _classification if is_class else _regression
    for level, keys in LEVELS.items():
        # A participant who changes class counts once in each.
        units = SessionMeans(recordings, by=[*keys, "target"] if is_class else keys)
        actual = units.rows["target"] if is_class else units.of(recordings[["target"]])[:, 0]
        who = units.rows["speaker"].to_numpy()
        pieces = np.array_split(counts, 1 + len(counts) * len(who) // MAX_WEIGHTS)
        for name, (best, alone) in outputs.items():
            means = units.of((alone if level == "recording" else best)[recordings.index])
            with np.errstate(divide="ignore", invalid="ignore"):
                found = [measure(np.asarray(actual), means, piece[:, who]) for piece in pieces]
            for metric in found[0]:
                draws[name][level, metric] = np.concatenate([piece[metric] for piece in found])
    return draws


def draw_scores(
    recordings: pd.DataFrame, outputs: dict[str, Outputs], counts: Floats
) -> dict[str, Draws]:
    """Scores pooled within each `part` of the recordings, and averaged over the parts."""
    each = [_pooled(part, outputs, counts) for _, part in recordings.groupby("part")]
    return {
        name: {key: np.mean([part[name][key] for part in each], axis=0) for key in each[0][name]}
        for name in outputs
    }


def _widening(metric: str, speakers: int) -> float:
    """How much wider than the resamples' own spread an interval must be.

    Resamples of few speakers spread too little, as Student's t allows for. They also take the
    predictions as fixed, though each speaker helped to fit the others'. Where a classifier has no
    skill, that doubles the variance of its score.
    """
    count = max(speakers, 2)
    small_sample = stdtrit(count - 1, 0.975) / ndtri(0.975) * np.sqrt(count / (count - 1))
    return float(small_sample * (np.sqrt(2) if metric in ("auc", "balanced_accuracy") else 1))


def _estimates(draws: Draws, speakers: int, column: str) -> list[dict[str, object]]:
    rows = []
    for (level, metric), values in draws.items():
        value, defined = values[0], values[1:][~np.isnan(values[1:])]
        ends = np.quantile(defined, [0.025, 0.975]) if len(defined) else np.full(2, np.nan)
        # A score at its best, such as the R² of the mean, can only fall in a resample.
        margins = np.maximum([value - ends[0], ends[1] - value], 0) * _widening(metric, speakers)
        least, most = RANGES[metric]
        limits = (least, most) if column == "value" else (least - most, most - least)
        low, high = np.clip(value + margins * [-1, 1], *limits)
        low, high = np.minimum(low, value), np.maximum(high, value)  # rounding can pass a limit
        rows.append({"level": level, "metric": metric, column: value, "low": low, "high": high})
    return rows


def score_tables(
    recordings: pd.DataFrame, models: dict[str, Outputs], baselines: dict[str, Outputs], seed: int
) -> dict[str, pd.DataFrame]:
    """`model_scores`, `baseline_scores`, and `score_differences`, which share their resamples.

    A baseline is scored, and compared with the models, only on the recordings that it predicted.
    """
    counts = resamples(int(recordings["speaker"].max()) + 1, seed)
    everyone = recordings["speaker"].nunique()
    known = {name: ~np.isnan(outputs.best[:, 0]) for name, outputs in baselines.items()}
    complete = {name: outputs for name, outputs in baselines.items() if known[name].all()}
    shared = draw_scores(recordings, models | complete, counts)
    model_scores, baseline_scores, differences = [], [], []
    for position, (against, outputs) in enumerate((baselines | models).items()):
        draws, speakers, is_baseline = shared, everyone, against in baselines
        if against not in shared:
            some = recordings[known[against]]
            draws = draw_scores(some, models | {against: outputs}, counts)
            speakers = some["speaker"].nunique()
        scores = _estimates(draws[against], speakers, "value")
        if is_baseline:
            n_participants = recordings["participant_id"][known[against]].nunique()
            about = {"baseline": against, "n_participants": n_participants}
            baseline_scores += [about | row for row in scores]
        else:
            model_scores += [{"inputs": against} | row for row in scores]
        for inputs in list(models)[max(position + 1 - len(baselines), 0) :]:
            gaps = {key: draws[inputs][key] - draws[against][key] for key in draws[inputs]}
            pair = {"inputs": inputs, "against": against, "is_baseline": is_baseline}
            differences += [pair | row for row in _estimates(gaps, speakers, "difference")]
    return {
        "model_scores": pd.DataFrame(model_scores),
        "baseline_scores": pd.DataFrame(baseline_scores),
        "score_differences": pd.DataFrame(differences),
    }
