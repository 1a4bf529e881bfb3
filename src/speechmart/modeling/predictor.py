"""A trained model as plain arrays, and how it is applied. It needs NumPy and no learner."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from speechmart.modeling.columns import (
    COVARIATES,
    Column,
    Floats,
    Indices,
    Mask,
    Matrix,
    are_joined,
    compared_groups,
    group_spans,
    groups_present,
)
from speechmart.modeling.scaling import Scaler


def rbf(left: Floats, right: Floats) -> Floats:
    kernel: Floats = 2 * (left @ right.T)
    kernel -= (left**2).sum(axis=1)[:, None]
    kernel -= (right**2).sum(axis=1)
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True)
class Term:
    """A weighted sum of the scaled features, or of RBF similarities to support vectors."""

    weights: Floats  # a column for each output; stacked by task where each has its own
    intercept: Floats
    columns: Indices | None = None  # None: linear, in all the columns
    stretch: Floats | None = None  # the root of each column's gamma
    support: Matrix | None = None

    def apply(self, scaled: Matrix, tasks: Indices) -> Floats:
        if self.weights.ndim == 3:
            outputs = self.intercept[tasks]
            for task in np.unique(tasks):
                outputs[tasks == task] += scaled[tasks == task] @ self.weights[task]
            return outputs
        if self.support is None or self.stretch is None:
            return scaled @ self.weights + self.intercept
        similarity = rbf(scaled[:, self.columns] * self.stretch, self.support * self.stretch)
        return similarity @ self.weights + self.intercept


@dataclass(frozen=True)
class Predictor:
    """The fit to one choice of inputs. Its terms add up to a score, or to classes' log odds."""

    terms: list[Term]
    candidate: str
    method: str
    half_width: float | None = None  # of the prediction interval

    def apply(self, scaled: Matrix, tasks: Indices, is_class: bool) -> Floats:
        """One column of scores, or a column of probabilities for each class."""
        total: Floats = np.sum([term.apply(scaled, tasks) for term in self.terms], axis=0)
        if not is_class:
            return total
        chances = np.exp(-np.logaddexp(0, -np.clip(total, -30, 30)))
        if total.shape[1] == 1:
            return np.hstack([1 - chances, chances])
        shares: Floats = chances / chances.sum(axis=1, keepdims=True)
        return shares


def prediction_columns(
    outputs: Floats, classes: list[str], half_width: Floats | float | None
) -> pd.DataFrame:
    """Turn the outputs of `Predictor.apply` into the published columns."""
    if classes:
        predicted = outputs.argmax(axis=1)
        probability = outputs[:, 1] if len(classes) == 2 else outputs.max(axis=1)
        described = {"probability": probability, "predicted_label": np.array(classes)[predicted]}
    else:
        predicted = outputs[:, 0]
        described = {"probability": np.nan, "predicted_label": None}
    margin = np.nan if half_width is None else half_width
    ends = {"low": predicted - margin, "high": predicted + margin}
    return pd.DataFrame({"predicted": predicted.astype(float)} | ends | described)


def with_source(
    predictions: pd.DataFrame, is_joined: Mask, alone: pd.DataFrame | None
) -> pd.DataFrame:
    """Add what each prediction was made from, and what its recording gives by itself."""
    source = pd.Series(np.where(is_joined, "session", "recording"), predictions.index)
    return predictions.assign(
        predicted_from=source.where(predictions["predicted"].notna()),
        predicted_alone=np.nan if alone is None else alone["predicted"],
        probability_alone=np.nan if alone is None else alone["probability"],
    )


class Novelty(NamedTuple):
    """How unlike the training data some rows are."""

    distance: Floats  # the root mean square of a row's standard scores
    missing: Floats  # the share of features with no value


def novelty(values: Matrix, scaled: Matrix) -> Novelty:
    known = values.shape[1] - np.isnan(values).sum(axis=1)
    squares = np.square(scaled).sum(axis=1, dtype=float)
    return Novelty(np.sqrt(squares / np.maximum(known, 1)), 1 - known / values.shape[1])


@dataclass(frozen=True)
class Model:
    """A predictor for each choice of inputs, over rows that are recordings or joined sessions."""

    columns: list[Column]
    classes: list[str]
    tasks: list[str]
    scaler: Scaler
    inputs: dict[str, list[str]]  # their groups, smallest first
    predictors: dict[str, Predictor]  # by inputs
    limits: dict[str, tuple[float, float]]  # by group: the most `Novelty` that is usual
    # The default model has a second for sessions with at least these recordings of each task.
    session_model: "Model | None" = None
    min_recordings: dict[str, int] = field(default_factory=dict)

    @property
    def joins_tasks(self) -> bool:
        return are_joined(self.columns)

    def _richest_inputs(self, values: Matrix) -> "pd.Series[str]":
        present = groups_present(values, self.columns)
        needed = [*compared_groups(list(present)), COVARIATES]
        chosen = pd.Series(None, index=range(len(values)), dtype=object)
        for name, groups in self.inputs.items():
            has_some = np.any([present[g] for g in groups if g != COVARIATES], axis=0)
            has_needed = np.all([present[g] for g in groups if g in needed], axis=0)
            chosen[has_some & has_needed] = name
        return chosen

    def _warnings(self, values: Matrix, scaled: Matrix, inputs: str) -> NDArray[np.object_]:
        notes: list[list[str]] = [[] for _ in values]
        spans = group_spans(self.columns)
        for group in self.inputs[inputs]:
            distance, missing = novelty(values[:, spans[group]], scaled[:, spans[group]])
            farthest, most_missing = self.limits[group]
            for row in np.flatnonzero(distance > farthest):
                notes[row].append(
                    f"its {group} features lie {distance[row]:.1f} standard deviations from the "
                    f"mean, where up to {farthest:.1f} is usual"
                )
            for row in np.flatnonzero(missing > most_missing):
                notes[row].append(f"{missing[row]:.0%} of its {group} features have no value")
        described = [f"Unlike the training data: {'; '.join(n)}." if n else None for n in notes]
        return np.array(described, object)

    def predict(self, values: Matrix, tasks: Sequence[str]) -> pd.DataFrame:
        """A row for each row of `values` and its task, from the richest inputs that it has."""
        numbers = np.array([self.tasks.index(task) for task in tasks], np.intp)
        chosen = self._richest_inputs(values)
        none = "No prediction: it has none of the model's inputs."
        parts = [pd.DataFrame({"warning": none}, index=chosen.index[chosen.isna()])]
        for inputs, predictor in self.predictors.items():
            rows = np.flatnonzero(chosen == inputs)
            scaled = self.scaler.apply(values[rows])
            outputs = predictor.apply(scaled, numbers[rows], bool(self.classes))
            part = prediction_columns(outputs, self.classes, predictor.half_width)
            warnings = self._warnings(values[rows], scaled, inputs)
            parts.append(part.assign(inputs=inputs, warning=warnings).set_axis(rows))
        return pd.concat(parts).sort_index()
