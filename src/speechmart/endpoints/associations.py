"""How features follow a clinical score: between people, and within a person."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from speechmart.endpoints.block import Block, Columns, first_reason
from speechmart.endpoints.linear import Estimates
from speechmart.endpoints.lines import presence
from speechmart.repeatability.layout import divide, standardise
from speechmart.repeatability.stacks import Flags, Floats, Integers, dot
from speechmart.session_means import sum_by

MIN_PEOPLE = 5
NO_SPREAD = 1e-12  # of a sum of squares, for values from -1 to 1
ALMOST_ONE = 1 - 1e-12


class Products(NamedTuple):
    """Each participant's part of the sums of squares and products of score and feature."""

    xx: Floats
    xy: Floats
    yy: Floats


class Associations:
    """The scores of one cohort and task. `scores` has a row for each of its visits."""

    def __init__(self, visits: pd.DataFrame, scores: pd.DataFrame) -> None:
        scores = scores.loc[:, scores.nunique() > 1]
        is_scored = scores.notna().any(axis=1).to_numpy()
        self.rows = visits.index.to_numpy()[is_scored]
        self.people = pd.factorize(visits.participant_id[is_scored])[0]
        self.by_measure = {
            str(measure): _Association(self.people, own.to_numpy(float)[is_scored])
            for measure, own in scores.items()
        }

    def columns(self, block: Block) -> Iterator[tuple[str, Columns]]:
        """Each score's columns of `score_associations`, and the within-person slope on it."""
        y = block.at(self.rows)
        present = presence(y).astype(float)
        if not present.all():
            y[np.isnan(y)] = 0
        squares = y**2
        for measure, association in self.by_measure.items():
            yield measure, association.columns(block, present, y, squares)


class _Association:
    """One score. `scores` has a value for each of `people`, or NaN."""

    def __init__(self, people: Integers, scores: Floats) -> None:
        self.people, self.is_known = people, (~np.isnan(scores)).astype(float)
        scaled, unit = standardise(scores[:, None])
        self.scores, self.unit = scaled[:, 0], unit[0]

    def columns(self, block: Block, present: Floats, y: Floats, squares: Floats) -> Columns:
        people, x, is_known = self.people, self.scores, self.is_known
        count = sum_by(people, present, is_known)
        mean_x = sum_by(people, present, x) / count.clip(1)
        mean_y = sum_by(people, y, is_known) / count.clip(1)
        is_seen = count > 0
        n = is_seen.sum(axis=0)
        dx, dy = ((mean - mean.sum(axis=0) / n.clip(1)) * is_seen for mean in (mean_x, mean_y))
        between = _correlation(
            Products(dx**2, dx * dy, dy**2), is_seen, divide(n, n - 1), n - 2, n - 1
        )

        xx = sum_by(people, present, x**2) - count * mean_x**2
        moves = xx > NO_SPREAD
        n_changed = moves.sum(axis=0)
        within, slope = np.full((2, 4, len(block.features)), np.nan)
        if n_changed.max() >= MIN_PEOPLE:
            xy = sum_by(people, y, x) - count * mean_x * mean_y
            yy = sum_by(people, squares, is_known) - count * mean_y**2
            parts = Products(xx * moves, xy * moves, yy)
            # Those whose scores moved most carry the estimate, so they set its degrees of freedom.
            effective = divide(parts.xx.sum(axis=0) ** 2, dot(parts.xx, parts.xx)).clip(3) - 1
            within = _correlation(parts, moves, 1, count.sum(axis=0) - n - 1, effective)
            slope = _slope(parts, moves, effective) * block.unit / self.unit
        counts = {"n_participants": n, "n_changed": n_changed}
        columns = {name: np.broadcast_to(part, block.unit.shape) for name, part in counts.items()}
        for side, rows in {"between": between, "within": within}.items():
            names = (f"r_{side}", f"r_{side}_low", f"r_{side}_high", f"p_{side}")
            columns.update(zip(names, rows, strict=True))
        columns.update(zip(("per_point", "per_point_low", "per_point_high"), slope, strict=False))
        reasons = {
            "too_little_data": n < MIN_PEOPLE,
            "constant": np.isnan(between[0]) & np.isnan(within[0]),
            "between_only": np.isnan(within[0]),
            "within_only": np.isnan(between[0]),
        }
        return columns | {"status": first_reason(reasons)}


def _correlation(
    parts: Products, counted: Flags, weight: Floats | float, df: Floats, people_df: Floats
) -> Floats:
    """r, its limits and its p-value. Leaving someone out takes `weight` × their part from a sum.

    The error is the larger of Fisher's and the jackknife's over participants. The latter holds
    when one person is an outlier, or when each person's sessions drift together.
    """
    totals = Products(*(part.sum(axis=0) for part in parts))
    r = _ratio(totals).clip(-ALMOST_ONE, ALMOST_ONE)
    without = Products(*(total - weight * part for total, part in zip(totals, parts, strict=True)))
    spread = _jackknife(np.nan_to_num(_ratio(without), copy=False), counted)
    se = np.maximum(spread / (1 - r**2), 1 / np.sqrt((df - 1).clip(1)))
    z = Estimates(np.arctanh(r), se, np.broadcast_to(people_df, se.shape))
    return np.where(np.isnan(spread), np.nan, [r, *np.tanh(z.interval), z.p])


def _ratio(sums: Products) -> Floats:
    xx, yy = (np.where(part > NO_SPREAD, part, np.nan) for part in (sums.xx, sums.yy))
    return np.asarray(sums.xy / np.sqrt(xx * yy))


def _slope(parts: Products, counted: Flags, df: Floats) -> Floats:
    xx, xy = parts.xx.sum(axis=0), parts.xy.sum(axis=0)
    se = _jackknife(divide(xy - parts.xy, xx - parts.xx), counted)
    slope = Estimates(divide(xy, xx), se, np.broadcast_to(df, se.shape))
    return np.array([slope.value, *slope.interval])


def _jackknife(without: Floats, counted: Flags) -> Floats:
    """The standard error, from estimates without each participant."""
    n = counted.sum(axis=0)
    n = np.where(n >= MIN_PEOPLE, n, np.nan)
    deviations = (without - (without * counted).sum(axis=0) / n) * counted
    return np.asarray(np.sqrt(dot(deviations, deviations) * (n - 1) / n))
