"""The tops of many sampled curves at once, by windowed sinc interpolation (Boersma 1993).

Between two samples the interpolant is smooth, so a short polynomial matches it to rounding error.
One matrix product then replaces the long sum that each step of the search would need.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

TERMS = 16
FEW_PEAKS = 150
GOLDEN = (3 - 5**0.5) / 2


class Peaks:
    """Even curves, given at lags 0, 1, ..., within one sample of a peak at each (row, lag)."""

    def __init__(self, curves: Floats, rows: Indices, lags: Indices, depth: int) -> None:
        self._lags, self._last = lags, curves.shape[1] - 1
        padded = np.zeros((len(curves), self._last + 1 + 2 * depth))
        padded[:, depth:-depth] = curves
        mirrored = min(depth, self._last)
        padded[:, depth - mirrored : depth] = curves[:, mirrored:0:-1]
        windows = sliding_window_view(padded, 2 * depth + 1, axis=1)

        # The interpolation gets shallower towards the last lag; peaks alike share their weights.
        room = np.minimum(self._last - lags, depth)
        order = np.argsort(room, kind="stable")
        samples = windows[rows[order], lags[order]]
        pieces = np.empty((len(lags), 2 * TERMS))
        rooms, starts = np.unique(room[order], return_index=True)
        for each, start, end in zip(rooms.tolist(), starts, [*starts[1:], None], strict=False):
            np.matmul(samples[start:end], _weights(each, depth), out=pieces[start:end])
        self._pieces = np.ascontiguousarray(pieces.reshape(-1, TERMS).T)
        self._columns = np.empty_like(order)
        self._columns[order] = np.arange(0, 2 * len(lags), 2)

    def heights(self, offsets: Floats, which: Indices | slice = slice(None)) -> Floats:
        """Each curve's value at its peak's lag plus an offset between -1 and 1."""
        is_right = offsets >= 0
        terms = self._pieces.take(self._columns[which] + is_right, axis=1)
        position = 2 * (offsets - is_right) + 1
        if position.size < FEW_PEAKS:  # fewer calls, though more arithmetic
            powers = np.empty_like(terms)
            powers[0], powers[1:] = 1, position
            return np.asarray(np.einsum("ij,ij->j", terms, np.multiply.accumulate(powers)))
        total: Floats = terms[-1]
        for term in terms[-2::-1]:
            total *= position
            total += term
        return total

    def tops(self) -> tuple[Floats, Floats]:
        """The lag and height of each top, by Brent's method.

        Start, steps and tolerance are those of Praat's search, so both stop at the same point.
        """
        origin = self._last + 1  # Praat counts from the most negative lag
        tops, heights = np.empty((2, len(self._lags)))
        active = np.arange(len(self._lags))
        centre = (self._lags + origin).astype(np.float64)
        low, high = centre - 1, centre + 1
        best = second = third = low + 2 * GOLDEN
        at_best = at_second = at_third = self.heights(best - centre)
        for _ in range(60):
            tops[active], heights[active] = best, at_best
            tolerance = 2**-26.5 * best + 1e-10 / 3
            middle = (low + high) / 2
            is_open = np.abs(best - middle) + (high - low) / 2 > 2 * tolerance
            if not is_open.any():
                break
            step = GOLDEN * (np.where(best < middle, high, low) - best)
            near, far = best - second, best - third
            lean_near, lean_far = near * (at_third - at_best), far * (at_second - at_best)
            with np.errstate(divide="ignore", invalid="ignore"):
                parabolic = (near * lean_near - far * lean_far) / (2 * (lean_far - lean_near))
            is_safe = (
                (np.abs(near) >= tolerance)
                & (np.abs(parabolic) < np.abs(step))
                & (parabolic > low - best + 2 * tolerance)
                & (parabolic < high - best - 2 * tolerance)
            )
            step = np.where(is_safe, parabolic, step)
            trial = best + np.maximum(np.abs(step), tolerance) * np.where(step > 0, 1, -1)
            if not is_open.all():
                keep = np.flatnonzero(is_open)
                active, centre, low, high = active[keep], centre[keep], low[keep], high[keep]
                trial, best, second, third = trial[keep], best[keep], second[keep], third[keep]
                at_best, at_second, at_third = at_best[keep], at_second[keep], at_third[keep]
            at_trial = self.heights(trial - centre, active)

            is_best = at_trial >= at_best
            is_second = is_best | (at_trial >= at_second) | (second == best)
            is_third = (at_trial >= at_third) | (third == best) | (third == second)
            loser, at_loser = np.where(is_best, best, trial), np.minimum(at_best, at_trial)
            best, at_best = np.where(is_best, trial, best), np.maximum(at_best, at_trial)
            low, high = np.where(loser < best, loser, low), np.where(loser < best, high, loser)
            third = np.where(is_second, second, np.where(is_third, trial, third))
            at_third = np.where(is_second, at_second, np.where(is_third, at_trial, at_third))
            second = np.where(is_second, loser, second)
            at_second = np.where(is_second, at_loser, at_second)
        return tops - origin, heights


@cache
def _weights(room: int, depth: int) -> Floats:
    """From the samples around a peak to the polynomials on its left and on its right."""
    weights = np.zeros((2 * depth + 1, 2, TERMS))
    for side, reach in enumerate((min(room + 1, depth), room)):
        weights[depth + side - reach : depth + side + reach, side] = _polynomials(reach)
    return weights.reshape(-1, 2 * TERMS)


@cache
def _polynomials(reach: int) -> Floats:
    """Each of 2 × reach samples' weight in the middle interval, as a polynomial on -1..1."""
    nodes = np.polynomial.chebyshev.chebpts1(TERMS)
    distance = np.abs((nodes[:, None] + 1) / 2 - np.arange(1 - reach, reach + 1))
    if reach == 1:
        kernel = 1 - distance
    elif reach == 2:  # the Catmull-Rom cubic
        inner = np.polyval([1.5, -2.5, 0, 1], distance)
        kernel = np.where(distance < 1, inner, np.polyval([-0.5, 2.5, -4, 2], distance))
    else:
        kernel = np.sinc(distance) * (1 + np.cos(np.pi * distance / (reach + distance % 1))) / 2
    return np.linalg.solve(np.vander(nodes, increasing=True), kernel).T.astype(np.float64)
