"""Choosing among the candidates in inner folds, then fitting the choice."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from speechmart.modeling.calibration import half_width, platt
from speechmart.modeling.candidates import GRIDS, NU, UNTUNED, Grid, Trainer, target_columns
from speechmart.modeling.columns import COVARIATES, Floats, Indices
from speechmart.modeling.dataset import Dataset
from speechmart.modeling.folds import assign_folds
from speechmart.modeling.predictor import Predictor
from speechmart.modeling.scaling import Scaler
from speechmart.settings.models import ModelSettings

TUNING_FOLDS = 3
CALIBRATION_FOLDS = 10  # ridge is cheap to refit, and more folds give steadier probabilities
# A rival's share grows from none to all as its lead over the untuned ridge, in standard errors,
# crosses one of these ranges. Shrinking a score further risks little, so it needs less proof.
LEAD_TO_CHANGE, LEAD_TO_SHRINK = (1.5, 2.5), (0.0, 2.0)
TRIFLING_LEAD = 0.03  # the share of the ridge's loss that does not count towards a lead


class Fit(NamedTuple):
    """All that was learnt from one set of training rows."""

    scaler: Scaler
    n_usable: int  # features
    predictors: dict[str, Predictor]  # by inputs
    gains: dict[str, Floats]  # each column's boosting gain, by inputs; empty unless asked for


def _inner_scores(
    trainer: Trainer, units: Indices, grids: Sequence[Grid], choices: Sequence[str], n_folds: int
) -> dict[str, dict[Grid, Floats]]:
    """By inputs, each variant's predictions for the trainer's rows while they were held out."""
    data, settings, rows = trainer.data, trainer.settings, trainer.rows
    folds = assign_folds(units, data.target[rows], bool(data.classes), n_folds, settings.seed)
    width = trainer.targets.shape[1]
    found = {
        (inputs, grid): np.zeros((len(rows), len(grid.strengths) * width))
        for inputs in choices
        for grid in grids
    }
    for fold in np.unique(folds):
        tested = folds == fold
        inner = trainer.for_tuning(~tested)
        held_out = trainer.scaled[tested], data.tasks[rows[tested]]
        for (inputs, grid), scores in found.items():
            scores[tested] = inner.fit(data.inputs[inputs], grid).apply(*held_out)
    return {
        inputs: {
            grid._replace(strengths=(strength,)): found[inputs, grid][:, n * width :][:, :width]
            for grid in grids
            for n, strength in enumerate(grid.strengths)
        }
        for inputs in choices
    }


def _unit_losses(scores: Floats, targets: Floats, unit: Indices, is_class: bool) -> Floats:
    """Each unit's mean squared error. Classes' scores are first given their best rising line."""
    if is_class:
        scores, targets = scores - scores.mean(axis=0), targets - targets.mean(axis=0)
        power = (scores**2).sum(axis=0)
        scores = scores * np.maximum((scores * targets).sum(axis=0), 0) / np.where(power, power, 1)
    return np.bincount(unit, ((scores - targets) ** 2).sum(axis=1)) / np.bincount(unit)


def _choose(losses: dict[Grid, Floats], trainer: Trainer) -> dict[Grid, float]:
    """The variants to average, with their shares.

    Few speakers rank variants by luck, so the untuned ridge stands unless it is clearly beaten.
    """
    best: dict[str, Grid] = {}
    for variant in sorted(losses, key=lambda variant: losses[variant].mean()):
        best.setdefault(variant.candidate, variant)
    if trainer.settings.candidate not in ("auto", "linear"):
        return dict.fromkeys(sorted(best.values()), 1 / len(best))
    rival = next(iter(best.values()))
    lead = losses[UNTUNED] - losses[rival]
    lead -= TRIFLING_LEAD * losses[UNTUNED].mean()
    error = float(lead.std(ddof=1)) / np.sqrt(len(lead))
    is_firmer = rival.strengths[0] * len(trainer.rows) > UNTUNED.strengths[0]
    shrinks = rival.candidate == "linear" and is_firmer and not trainer.data.classes
    needed = LEAD_TO_SHRINK if shrinks else LEAD_TO_CHANGE
    share = round(float(np.interp(lead.mean() / error, needed, (0, 1))), 1) if error else 0
    return {variant: part for variant, part in ((UNTUNED, 1 - share), (rival, share)) if part}


def _in_words(variant: Grid, is_class: bool) -> str:
    (strength,) = variant.strengths
    if variant.candidate == "linear":
        kind = "a ridge classifier" if is_class else "ridge regression"
        penalty = f"penalty {strength:g}" + (", untuned" if variant == UNTUNED else " a row")
        return f"{kind} on all features{', for each task' * variant.by_task} ({penalty})"
    machine = "an SVM" if is_class else f"ν-SVR (ν = {NU})"
    weighting = ", weighted by importance" if variant.candidate == "weighted" else ""
    return (
        f"{machine} with an RBF kernel on the features that boosting selected{weighting} "
        f"(C = {strength:g}, γ = {variant.gamma:g} / features)"
    )


def _describe(shares: dict[Grid, float], is_class: bool) -> tuple[str, str]:
    """The candidate's name, and its method in words."""
    names = {variant.candidate for variant in shares}
    name = names.pop() if len(names) == 1 else "blend"
    if len(shares) == 1:
        return name, _in_words(next(iter(shares)), is_class)
    parts = (f"{share:.0%} {_in_words(variant, is_class)}" for variant, share in shares.items())
    return name, f"a weighted mean of {' and '.join(parts)}"


def train(
    data: Dataset,
    rows: Indices,
    settings: ModelSettings,
    by_speaker: bool = True,
    with_gains: bool = False,
) -> Fit:
    """Fit a predictor for each choice of inputs, from the given rows alone."""
    trainer, is_class = Trainer.for_rows(data, rows, settings), bool(data.classes)
    units = data.speakers[trainer.rows] if by_speaker else trainer.rows
    units = np.unique(units, return_inverse=True)[1]
    targets = target_columns(data, trainer.rows)
    grids = [grid for grid in GRIDS[settings.candidate] if data.tasks.any() or not grid.by_task]
    has_voice = list(data.spans) != [COVARIATES]
    if not has_voice:  # covariates are not shrunk, so there is nothing to tune
        grids = [UNTUNED]
    predictors = {}
    for inputs, inner in _inner_scores(trainer, units, grids, [*data.inputs], TUNING_FOLDS).items():
        losses = {v: _unit_losses(scores, targets, units, is_class) for v, scores in inner.items()}
        shares = _choose(losses, trainer)
        name, method = _describe(shares, is_class)
        if is_class and name == "linear" and has_voice:
            inner = _inner_scores(trainer, units, [*shares], [inputs], CALIBRATION_FOLDS)[inputs]
        if is_class:  # the variants' scores have no common scale
            shares = {v: share / (float(inner[v].std()) or 1) for v, share in shares.items()}
        scores = np.sum([inner[variant] * share for variant, share in shares.items()], axis=0)
        slope, offset, margin = np.ones(1), np.zeros(1), None
        if is_class:
            scores -= scores.mean(axis=0)  # they are centred in training, so any shift is chance
            lines = [platt(*pair) for pair in zip(scores.T, targets.T, strict=True)]
            slope, offset = np.array(lines).T
        elif by_speaker:
            margin = half_width((scores - targets)[:, 0], units, settings.interval_pct)
        terms = []
        for variant, share in shares.items():
            term = trainer.fit(data.inputs[inputs], variant)
            intercept = term.intercept * share * slope + offset / len(shares)
            terms.append(replace(term, weights=term.weights * share * slope, intercept=intercept))
        predictors[inputs] = Predictor(terms, name, method, margin)
    gains = {name: trainer.gains(groups) for name, groups in data.inputs.items() if with_gains}
    voice = [span for group, span in data.spans.items() if group != COVARIATES]
    n_usable = sum(int(trainer.usable[span].sum()) for span in voice)
    return Fit(trainer.scaler, n_usable, predictors, gains)
