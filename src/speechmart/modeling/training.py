"""Choosing among the candidates in inner folds, then fitting the winner."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from speechmart.modeling.calibration import half_width, platt
from speechmart.modeling.candidates import GRIDS, NU, Grid, Trainer, target_columns
from speechmart.modeling.columns import Floats, Indices
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.folds import assign_folds
from speechmart.modeling.predictor import Predictor
from speechmart.settings.models import ModelSettings

INNER_FOLDS = 3
# A kernel's time and memory grow with the square of its rows, and more speakers help where more
# takes of the same speakers hardly do.
MAX_TUNING_ROWS, MAX_FITTING_ROWS = 1000, 6000


class Trial(NamedTuple):
    """A weighted sum of variants, each a grid of one strength, and its inner predictions."""

    variants: dict[Grid, float]
    scores: Floats


def _inner_scores(
    data: Dataset, rows: Indices, units: Indices, settings: ModelSettings
) -> dict[str, dict[Grid, Floats]]:
    """Every variant's predictions for the rows while they were held out, by inputs."""
    grids = [grid for grid in GRIDS if settings.candidate in ("auto", "blend", grid.candidate)]
    grids = [grid for grid in grids if data.tasks.any() or not grid.by_task]
    folds = assign_folds(units, data.target[rows], bool(data.classes), INNER_FOLDS, settings.seed)
    width = target_columns(data, rows).shape[1]
    found = {
        (inputs, grid): np.zeros((len(rows), len(grid.strengths) * width))
        for inputs in data.inputs
        for grid in grids
    }
    for fold in np.unique(folds):
        trainer = Trainer(data, rows[folds != fold], settings, MAX_TUNING_ROWS)
        tested = rows[folds == fold]
        held_out = trainer.scaler.apply(data.values[tested]), data.tasks[tested]
        for (inputs, grid), scores in found.items():
            scores[folds == fold] = trainer.fit(data.inputs[inputs], grid).apply(*held_out)
    return {
        inputs: {
            grid._replace(strengths=(strength,)): found[inputs, grid][:, n * width :][:, :width]
            for grid in grids
            for n, strength in enumerate(grid.strengths)
        }
        for inputs in data.inputs
    }


def _unit_losses(scores: Floats, targets: Floats, units: Indices, is_class: bool) -> Floats:
    """Each unit's mean squared error. Classes' scores are first given their best rising line."""
    if is_class:
        scores, targets = scores - scores.mean(axis=0), targets - targets.mean(axis=0)
        power = (scores**2).sum(axis=0)
        scores = scores * np.maximum((scores * targets).sum(axis=0), 0) / np.where(power, power, 1)
    _, unit = np.unique(units, return_inverse=True)
    return np.bincount(unit, ((scores - targets) ** 2).sum(axis=1)) / np.bincount(unit)


def _choose(
    scores: dict[Grid, Floats], targets: Floats, units: Indices, is_class: bool, wanted: str
) -> tuple[str, Trial]:
    """Each candidate's best variant competes with the blend of them all.

    Few speakers rank candidates by luck, so the blend stands unless one of them beats it by more
    than a standard error.
    """

    def losses(predicted: Floats) -> Floats:
        return _unit_losses(predicted, targets, units, is_class)

    best: dict[str, Grid] = {}
    for variant in sorted(scores, key=lambda variant: losses(scores[variant]).mean()):
        best.setdefault(variant.candidate, variant)
    name, leader = next(iter(best.items()))
    alone = Trial({leader: 1.0}, scores[leader])
    if len(best) == 1:
        return name, alone
    shares = {
        variant: 1 / len(best) / ((float(scores[variant].std()) or 1) if is_class else 1)
        for variant in sorted(best.values())
    }
    blend = Trial(shares, np.sum([scores[v] * share for v, share in shares.items()], axis=0))
    lead = losses(blend.scores) - losses(alone.scores)
    is_clear = lead.mean() > lead.std(ddof=1) / np.sqrt(len(lead))
    return (name, alone) if is_clear and wanted == "auto" else ("blend", blend)


def _in_words(variant: Grid, is_class: bool) -> str:
    (strength,) = variant.strengths
    if variant.candidate == "linear":
        kind = "a ridge classifier" if is_class else "ridge regression"
        return f"{kind} on all features{', for each task' * variant.by_task} (penalty {strength:g})"
    machine = "an SVM" if is_class else f"ν-SVR (ν = {NU})"
    weighting = ", weighted by importance" if variant.candidate == "weighted" else ""
    return (
        f"{machine} with an RBF kernel on the features that boosting selected{weighting} "
        f"(C = {strength:g}, γ = {variant.gamma:g} / features)"
    )


def train(
    data: Dataset, rows: Indices, settings: ModelSettings, by_speaker: bool = True
) -> tuple[Trainer, dict[str, Predictor]]:
    """A predictor for each choice of inputs, from the given rows alone."""
    units, is_class = data.speakers[rows] if by_speaker else rows, bool(data.classes)
    targets = target_columns(data, rows)
    inner = _inner_scores(data, rows, units, settings)
    trainer = Trainer(data, rows, settings, MAX_FITTING_ROWS)
    predictors = {}
    for inputs, groups in data.inputs.items():
        name, trial = _choose(inner[inputs], targets, units, is_class, settings.candidate)
        slope, offset, margin = np.ones(1), np.zeros(1), None
        if is_class:
            lines = [platt(*pair) for pair in zip(trial.scores.T, targets.T, strict=True)]
            slope, offset = np.array(lines).T
        elif by_speaker:
            margin = half_width((trial.scores - targets)[:, 0], units, settings.interval_pct)
        terms = []
        for variant, share in trial.variants.items():
            term = trainer.fit(groups, variant)
            intercept = term.intercept * share * slope + offset / len(trial.variants)
            terms.append(replace(term, weights=term.weights * share * slope, intercept=intercept))
        words = "; ".join(_in_words(variant, is_class) for variant in trial.variants)
        method = f"the mean of: {words}" if name == "blend" else words
        predictors[inputs] = Predictor(terms, name, method, margin)
    return trainer, predictors
