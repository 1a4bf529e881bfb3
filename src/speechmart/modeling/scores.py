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
# Each speaker helps to fit the others' predictions. Where a classifier has no skill, that can
# double the variance of its score.
NOISE_SPREAD = np.sqrt(2)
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
    predictions as fixed, which flatters a classifier. A fit to noise only loses R².
    """
    count = max(speakers, 2)
    small_sample = stdtrit(count - 1, 0.975) / ndtri(0.975) * np.sqrt(count / (count - 1))
    return float(small_sample * (NOISE_SPREAD if metric in ("auc", "balanced_accuracy") else 1))


def plausible_aucs(auc: float, members: int, others: int) -> tuple[float, float]:
    """The least and most true AUCs that could give this one, with so many speakers a side.

    Resamples cannot tell this near 0 or 1, where they all agree. The variance at each true AUC is
    that of exponential scores, which at 0.5 is the Mann-Whitney statistic's.
    """
    true = np.union1d(np.linspace(0, 1, 2001), [auc])
    shared = ((members + others) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    spread = NOISE_SPREAD * np.sqrt(true * (1 - true) * (1 + shared) / (members * others))
    plausible = true[np.abs(true - auc) <= ndtri(0.975) * spread]
    return plausible.min(), plausible.max()


def _estimates(
    draws: Draws, recordings: pd.DataFrame, column: str, is_fitted: bool = False
) -> list[dict[str, object]]:
    """Each score or difference, with its 95% interval from these recordings' speakers."""
    rows, speakers = [], recordings["speaker"].nunique()
    for (level, metric), values in draws.items():
        value, defined = values[0], values[1:][~np.isnan(values[1:])]
        ends = np.quantile(defined, [0.025, 0.975]) if len(defined) else np.full(2, np.nan)
        # A score at its best, such as the R² of the mean, can only fall in a resample.
        margins = np.maximum([value - ends[0], ends[1] - value], 0) * _widening(metric, speakers)
        least, most = RANGES[metric]
        limits = (least, most) if column == "value" else (least - most, most - least)
        low, high = np.clip(value + margins * [-1, 1], *limits)
        if is_fitted and metric == "auc" and np.isfinite(value):
            sizes = recordings.drop_duplicates(["speaker", "target"])["target"].value_counts()
            least, most = plausible_aucs(value, sizes.min(), sizes.sum() - sizes.min())
            low, high = min(low, least), max(high, most)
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
    known = {name: ~np.isnan(outputs.best[:, 0]) for name, outputs in baselines.items()}
    complete = {name: outputs for name, outputs in baselines.items() if known[name].all()}
    shared = draw_scores(recordings, models | complete, counts)
    model_scores, baseline_scores, differences = [], [], []
    for position, (against, outputs) in enumerate((baselines | models).items()):
        draws, scored, is_baseline = shared, recordings, against in baselines
        if against not in shared:
            scored = recordings[known[against]]
            draws = draw_scores(scored, models | {against: outputs}, counts)
        scores = _estimates(draws[against], scored, "value", is_fitted=against != "mean")
        if is_baseline:
            n_participants = scored["participant_id"].nunique()
            about = {"baseline": against, "n_participants": n_participants}
            baseline_scores += [about | row for row in scores]
        else:
            model_scores += [{"inputs": against} | row for row in scores]
        for inputs in list(models)[max(position + 1 - len(baselines), 0) :]:
            gaps = {key: draws[inputs][key] - draws[against][key] for key in draws[inputs]}
            pair = {"inputs": inputs, "against": against, "is_baseline": is_baseline}
            differences += [pair | row for row in _estimates(gaps, scored, "difference")]
    return {
        "model_scores": pd.DataFrame(model_scores),
        "baseline_scores": pd.DataFrame(baseline_scores),
        "score_differences": pd.DataFrame(differences),
    }
