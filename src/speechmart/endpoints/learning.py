"""Learning the composite that is most sensitive to change, and scoring it on other people.

Nothing here knows a participant's arm. The whole choice of features and weights is repeated
without each fold of participants, whose scores then show what a new trial could expect.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from speechmart.endpoints.block import Block
from speechmart.endpoints.composite import weighted_sum
from speechmart.endpoints.lines import Lines
from speechmart.endpoints.progression import Timeline
from speechmart.repeatability.intervals import q_values
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Flags, Floats, Integers
from speechmart.settings.endpoints import Term

MIN_PARTICIPANTS = 8
# The folds of each split. The first scores the composite, whose size small folds barely inflate.
# The others score the best single feature, which with small folds would stay the same lucky one.
SPLITS = (40, 8, 8, 8, 8)
MIN_PRESENT = 0.75  # of the visits, for a feature to be a candidate
CANDIDATES = 100
MAX_Q = 0.4
MAX_TERMS = 20
MIN_GAIN = 0.005  # a further feature must shrink the trial by this share
MIN_SHRINKAGE = 0.2


class Candidate(NamedTuple):
    block: Block  # of this feature alone
    start: float  # the participants' mean at month zero, in the block's units
    slopes: Floats  # each participant's; NaN without one
    mean_slope: float

    @property
    def feature_set(self) -> str:
        return self.block.sets[0]

    @property
    def feature(self) -> str:
        return self.block.features[0]

    @property
    def unit(self) -> float:
        return float(self.block.unit[0])

    def at(self, visits: Integers) -> Floats:
        return self.block.at(visits)[:, 0] - self.start


class Learned(NamedTuple):
    terms: list[tuple[Candidate, Term]]
    best: Candidate  # the best single feature
    held_out: Floats  # visits × SPLITS: the scores of participants who took no part in the choice


class Learner:
    """Sees one cohort's features a block at a time, and keeps only those that it may need."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.splits = [_assign_folds(timeline, count, seed) for seed, count in enumerate(SPLITS)]
        # A short follow-up gives a noisy slope, which counts for less.
        spread = timeline.visits.spread
        weights = timeline.is_followed * spread / (spread + np.median(spread[timeline.is_followed]))
        # A row of weights without each fold, and a last row with everyone.
        self.training = np.vstack([weights * ~np.vstack(self.splits), weights])
        # For each of those rows, the leading features' numbers and t statistics, the largest first.
        self.leaders, self.t = (
            np.empty((len(self.training), 0), kind) for kind in (np.intp, float)
        )
        self.candidates: dict[int, Candidate] = {}  # by number
        self.n_tried = 0

    def add(self, block: Block, lines: Lines) -> None:
        is_usable = lines.count.sum(axis=0) >= MIN_PRESENT * len(self.timeline.rows)
        usable = np.flatnonzero(is_usable & ((lines.slope**2).max(axis=0) > block.noise))
        if not usable.size:
            return
        lines = lines.select(usable)
        counted = lines.is_followed
        slopes = lines.slope * counted
        total = self.training @ counted
        mean = divide(self.training @ slopes, total)
        variance = divide(self.training @ slopes**2, total) - mean**2
        n = divide(total**2, self.training**2 @ counted)
        t = mean * np.sqrt(divide((n - 1).clip(0), np.maximum(variance, 1e-9 * mean**2)))

        first, self.n_tried = self.n_tried, self.n_tried + len(usable)
        numbers = np.hstack(
            [self.leaders, np.broadcast_to(np.arange(first, self.n_tried), t.shape)]
        )
        t = np.hstack([self.t, np.nan_to_num(t)])
        order = np.argsort(-np.abs(t))[:, :CANDIDATES]
        self.leaders, self.t = (np.take_along_axis(part, order, 1) for part in (numbers, t))
        kept = np.unique(self.leaders)
        self.candidates = {number: self.candidates[number] for number in kept[kept < first]}
        places = kept[kept >= first] - first
        if not places.size:
            return
        block, lines = block.select(usable[places]), lines.select(places)
        starts = lines.mean - lines.slope * lines.mean_month
        centres = starts.sum(axis=0) / (lines.count > 0).sum(axis=0)
        slopes = np.where(lines.is_followed, lines.slope, np.nan).T
        for place, one, centre, own in zip(places, block.split(), centres, slopes, strict=True):
            self.candidates[first + place] = Candidate(one, centre, own.copy(), mean[-1, place])

    def finish(self) -> Learned | None:
        """None if some fold has no candidate at all."""
        if not self.t.any(axis=1).all():
            return None
        people = self.timeline.people
        held_out = np.empty((len(people), len(SPLITS)))
        folds = ((split, members) for split, each in enumerate(self.splits) for members in each)
        for fold, (split, members) in enumerate(folds):
            chosen, weights = self._choose(fold, 1 if split else CANDIDATES)
            rows = members[people]
            values = np.column_stack(
                [candidate.at(self.timeline.rows[rows]) for candidate in chosen]
            )
            held_out[rows, split] = weighted_sum(values, weights, people[rows])
        (chosen, weights), ([best], _) = self._choose(-1, CANDIDATES), self._choose(-1, 1)
        terms = [
            Term(
                feature=f"{each.feature_set}.{each.feature}",
                weight=float(f"{weight / each.unit:.6g}"),
                centre=each.block.centre[0] + each.start * each.unit,
                scale="log" if each.block.is_log[0] else "raw",
            )
            for each, weight in zip(chosen, weights, strict=True)
        ]
        return Learned(list(zip(chosen, terms, strict=True)), best, held_out)

    def _choose(self, fold: int, most: int) -> tuple[list[Candidate], Floats]:
        """Features from among the `most` leaders, with weights whose sum rises by 1 a month."""
        t, shares = self.t[fold], self.training[fold] / self.training[fold].sum()
        n = 1 / (shares @ shares)
        q = q_values(2 * special.stdtr(n - 1, -np.abs(t))) * self.n_tried / len(t)
        count = np.clip((q < MAX_Q).sum(), 1, most)
        leaders, t, q = self.leaders[fold, :count], t[:count], q[:count]
        candidates = [self.candidates[number] for number in leaders]
        slopes = np.column_stack([candidate.slopes for candidate in candidates])
        mean = shares @ np.nan_to_num(slopes) / (shares @ ~np.isnan(slopes))
        deviations = np.nan_to_num(slopes - mean) * np.sqrt(shares)[:, None]
        sd = np.linalg.norm(deviations, axis=0).clip(1e-6 * np.abs(mean))
        # The likelier a feature's slope is to be luck, the more of it is discounted.
        signal = t * (1 - q / MAX_Q).clip(0.01)
        chosen, weights = _forward_selection(signal, _shrunken_correlations(deviations / sd, n))
        weights = weights / sd[chosen]
        return [candidates[place] for place in chosen], weights / (weights @ mean[chosen])


def _assign_folds(timeline: Timeline, count: int, seed: int) -> Flags:
    """Folds × participants: who is held out. Those who were followed are spread evenly."""
    count = min(count, int(timeline.is_followed.sum()))
    chance = np.random.default_rng(seed).random(len(timeline.participants))
    folds = np.lexsort((chance, ~timeline.is_followed)).argsort() % count
    return np.asarray(folds == np.arange(count)[:, None])


def _shrunken_correlations(standardised: Floats, n: float) -> Floats:
    """Correlations are pulled towards zero by the share of them that is sampling noise."""
    r = standardised.T @ standardised
    others = r[~np.eye(len(r), dtype=bool)]
    noise = ((1 - others**2) ** 2).sum() / n / max((others**2).sum(), 1e-12)
    shrunken = r * (1 - np.clip(noise, MIN_SHRINKAGE, 1))
    np.fill_diagonal(shrunken, 1)
    return np.asarray(shrunken)


def _forward_selection(signal: Floats, correlations: Floats) -> tuple[list[int], Floats]:
    """Add features one at a time to maximise (w'signal)² / w'Rw, each in its own direction."""
    chosen: list[int] = []
    left, unexplained, reached = signal.copy(), correlations.copy(), 0.0
    while len(chosen) < MAX_TERMS:
        gains = (left * signal > 0) * left**2 / np.diag(unexplained).clip(1e-9)
        gains[chosen] = 0
        best = int(gains.argmax())
        if gains[best] <= MIN_GAIN * reached:
            break
        chosen.append(best)
        reached += gains[best]
        overlap = unexplained[best] / unexplained[best, best]
        left = left - overlap * left[best]
        unexplained = unexplained - np.outer(overlap, unexplained[best])
    return chosen, np.asarray(np.linalg.solve(correlations[np.ix_(chosen, chosen)], signal[chosen]))
