"""y ~ fixed effects + (month | participant) by REML, for every feature at once.

Every fixed effect moves a participant's intercept or slope, so a participant enters only through
their own line and its 2 × 2 precision. A symmetric 2 × 2 matrix is kept as its three entries. The
optimiser moves the Cholesky factor of the random effects' covariance over the residual variance,
as lme4 does, and the degrees of freedom come from the observed Hessian, as lmerTest's do.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from speechmart.endpoints.linear import Estimates, aliasing
from speechmart.endpoints.lines import Lines
from speechmart.repeatability.crossed import pick
from speechmart.repeatability.newton import Surface, minimise
from speechmart.repeatability.stacks import Flags, Floats, Integers, apply, dot, invert, product

TOLERANCE = 2e-3  # Newton's method then squares it
ROUNDS = (6, 6, 8, 100)  # the search starts afresh after each of these
NUDGE = 0.05  # a search that started on the boundary would stay there
SINGULAR = 1e-3
EXACT = 1e-8  # of a feature's variance: the least residual variance that is fitted
BATCH_CELLS = 24_000  # participants × features; keeps the working arrays near the processor
BATCH_FEATURES = 2048

_BASIS = np.array([[[1, 0], [0, 0]], [[0, 1], [1, 0]], [[0, 0], [0, 1]]], float)
_TRACE = np.array([[1.0], [2.0], [1.0]])  # the off-diagonal entry counts twice in a trace
_TRACE_OF_FOUR = np.einsum("aij,kjm,bmn,lni->klab", *[_BASIS] * 4).reshape(9, 9)
# The products of up to three of a precision's entries, and each one's place among them.
_POWERS = [p for n in (1, 2, 3) for p in combinations_with_replacement(range(3), n)]
_SECOND, _THIRD = (
    np.array([_POWERS.index(tuple(sorted(p))) for p in np.ndindex((3,) * n)]) for n in (2, 3)
)
# A rise in entry x of G lowers a precision P by P × _BASIS[x] × P. This is entry y of that loss,
# from the products of two entries of P.
_LOSS = np.einsum("iab,xbc,jcd->xadij", *[_BASIS] * 3)[:, [0, 0, 1], [0, 1, 1]].reshape(9, 9)


@dataclass(frozen=True)
class MixedFit:
    """The results, with one entry a feature on each array's last axis."""

    slopes: Estimates  # a row for each column of the slope's design, per month
    start: Floats  # the first intercept term, at month zero
    sd_start: Floats
    sd_slope: Floats
    correlation: Floats
    sd_residual: Floats
    residual_df: Floats  # at zero, the data cannot tell error from differences in slope
    is_singular: Flags
    converged: Flags


def fit_mixed(lines: Lines, starts: Floats, slopes: Floats) -> MixedFit:
    """Fit features that vary within participants.

    `starts` and `slopes` are the designs of the intercept and the slope: a row for each
    participant, with ones in the first column. `starts` must span `slopes`.
    """
    batches = map(lines.select, _runs(np.arange(lines.mean.shape[1]), BATCH_FEATURES))
    rows = np.hstack([_Model(batch, starts, slopes).solve() for batch in batches])
    terms, others = np.split(rows, [3 * slopes.shape[1]])
    return MixedFit(Estimates(*np.split(terms, 3)), *others[:-2], *(others[-2:] > 0))


def _runs(features: Integers, most: int) -> list[Integers]:
    return np.array_split(features, -(-len(features) // max(1, most)))


def _sum_by(weights: Floats, parts: Floats) -> Floats:
    """Turns parts × features × participants into parts × the rows of `weights` × features."""
    sums = parts.reshape(-1, parts.shape[-1]) @ weights.T
    return np.asarray(sums.reshape(*parts.shape[:-1], -1).swapaxes(-1, -2))


def _reversed(rows: Floats, features: Flags) -> Floats:
    return np.where(features, rows[::-1], rows)


def _covariance(factor: Floats, slope_first: Flags) -> Floats:
    l00, l10, l11 = factor
    return _reversed(np.array([l00**2, l00 * l10, l10**2 + l11**2]), slope_first)


class _Model:
    def __init__(self, lines: Lines, starts: Floats, slopes: Floats) -> None:
        count = lines.count
        total = count.sum(axis=0)
        # Time is centred and scaled, which keeps the intercept and the slope nearly independent.
        self.origin = dot(count, lines.mean_month) / total
        time = lines.mean_month - self.origin
        squares = lines.spread + count * time**2
        self.unit = np.sqrt(squares.sum(axis=0) / total)
        spread, slope = lines.spread / self.unit**2, lines.slope * self.unit
        # Z'Z, its determinant, and the participant's own intercept and slope.
        timing = [count, count * time / self.unit, squares / self.unit**2, count * spread]
        line = [lines.mean - lines.slope * time, slope]
        # These two are parts × features × participants, so that a feature's sums run along a row.
        self.timing, self.line = (np.array(parts).swapaxes(1, 2).copy() for parts in (timing, line))

        self.terms, self.n_starts = starts.shape[1] + slopes.shape[1], starts.shape[1]
        self.columns, self.sides = (
            np.hstack([starts, slopes]),
            np.arange(self.terms) >= self.n_starts,
        )
        self.design = np.array([self.columns * ~self.sides, self.columns * self.sides])
        # Every sum over participants is weighted by the product of two columns. Many are the same.
        products = np.einsum("np,nq->pqn", self.columns, self.columns).reshape(self.terms**2, -1)
        distinct = {row.tobytes(): row for row in products}
        self.products = np.array(list(distinct.values()))
        places = [list(distinct).index(row.tobytes()) for row in products]
        entries = np.add.outer(1 * self.sides, self.sides).ravel()
        self.pairs = np.eye(3 * len(distinct))[entries * len(distinct) + places]
        self.moves = np.einsum("ist,atj->asij", _BASIS, _BASIS)[:, 1 * self.sides]
        self.aliased = aliasing(self._information(_sum_by(self.products, self.timing[:3])))
        self.df = total - self.terms + np.trace(self.aliased).round()

        self.n_sloped = (spread > 0).sum(axis=0)
        self.sizes = np.full((3, slope.shape[1]), np.sqrt(total / (count > 0).sum(axis=0)))
        level = np.sqrt(count) * (lines.mean - dot(count, lines.mean) / total)
        tilt = np.sqrt(spread) * (slope - dot(spread, slope) / spread.sum(axis=0))
        level_ss, tilt_ss = dot(level, level), dot(tilt, tilt)
        r = (dot(level, tilt) / np.sqrt(level_ss * tilt_ss).clip(1e-300)).clip(-0.95, 0.95)
        self.residual_df = np.full(slope.shape[1], lines.retests.sum(axis=0))
        floor = EXACT * (level_ss + dot(spread, slope**2)) / total
        # With two visits each, only the sum of error and slope variance is known. One made-up
        # residual settles the split, and the test of the slope is then the paired t test.
        is_pair = self.residual_df == 0
        made_up = is_pair * np.minimum(level_ss, tilt_ss) * (1 - np.abs(r)) / self.n_sloped / 2
        self.residual_ss = np.maximum(lines.residual_ss + made_up, floor * self.residual_df.clip(1))
        self.df = self.df + is_pair

        error = self.residual_ss / self.residual_df.clip(1)
        g00 = (level_ss / error - (count > 0).sum(axis=0)).clip(1) / total
        g11 = (tilt_ss / error - self.n_sloped).clip(1) / spread.sum(axis=0)
        self.guess = np.array([g00, r * np.sqrt(g00 * g11), g11])
        self.slope_first = np.zeros(len(error), bool)  # whether the factor is that of G reversed

    def _information(self, sums: Floats) -> Floats:
        """X'V⁻¹X, from the sums of the entries of each participant's Z'V⁻¹Z by `products`."""
        summed = self.pairs @ sums.reshape(self.pairs.shape[1], -1)
        return np.asarray(summed.reshape(self.terms, self.terms, -1))

    def _sums(self, g: Floats, features: Integers) -> list[Floats]:
        """All that `surface` needs of the participants. `g` is G's entries and its determinant."""
        timing = self.timing[:, features] if self.timing.shape[1] > 1 else self.timing
        line = self.line.take(features, axis=1)
        volume = ((g.T * [1, 2, 1, 1])[:, None] @ timing.swapaxes(0, 1))[:, 0]
        volume += 1
        powers = np.empty((len(_POWERS), *volume.shape))
        precision = np.multiply(timing[3], (g[2::-1] * [[1], [-1], [1]])[..., None], out=powers[:3])
        precision += timing[:3]
        precision *= 1 / volume
        for power, (*others, last) in zip(powers[3:], _POWERS[3:], strict=True):
            np.multiply(powers[_POWERS.index(tuple(others))], precision[last], out=power)
        moments = _sum_by(self.products, powers)

        def weighted(line: Floats) -> Floats:
            return np.asarray(precision[:2] * line[0] + precision[1:] * line[1])

        information = self._information(moments[:3]) + pick(self.aliased, features)
        covariance, log_det = invert(information)
        effects = apply(covariance, (weighted(line) @ self.design).sum(axis=0).T)
        line -= effects.T @ self.design.swapaxes(1, 2)
        pull = weighted(line)
        pulls = np.empty_like(precision)
        np.multiply(pull[0], pull, out=pulls[:2])
        np.square(pull[1], out=pulls[2])
        return [
            *(moments, covariance, effects, np.einsum("ifn,ifn->f", line, pull)),
            log_det + np.log(volume).sum(axis=1),
            pulls.sum(axis=2),
            np.einsum("afn,bfn->abf", pulls, precision),
            _sum_by(self.columns.T, precision[:, None] * pull),
        ]

    def surface(self, factor: Floats, features: Integers) -> Surface:
        """The deviance and its exact derivatives. `details` holds what `solve` needs."""
        l00, l10, l11 = factor
        swapped, df = self.slope_first[features], self.df[features]
        g = np.vstack([_covariance(factor, swapped), (l00 * l11) ** 2])
        runs = _runs(np.arange(len(features)), BATCH_CELLS // len(self.columns))
        parts = zip(*(self._sums(g[:, run], features[run]) for run in runs), strict=True)
        moments, covariance, effects, misfit_ss, log_det, pulls, weighted_pulls, moved = (
            np.concatenate(part, axis=-1) for part in parts
        )
        rss = self.residual_ss[features] + misfit_ss
        deviance = log_det + df * np.log(rss)

        # Derivatives with respect to g00, g01 and g11. Each of them lowers the precision by `loss`.
        loss = (_LOSS @ moments[_SECOND].reshape(9, -1)).reshape(3, -1)
        shifts = [product(covariance, self._information(part)) for part in loss]
        rss_slopes = -_TRACE * pulls / rss
        gradient = _TRACE * moments[:3, 0] + df * rss_slopes
        gradient -= np.array([np.trace(shift) for shift in shifts])
        leverage = (self.pairs.T @ covariance.reshape(self.terms**2, -1)).reshape(moments[:3].shape)
        leverage *= 2 / _TRACE[:, :, None]
        weighted_loss = (_LOSS @ moments[_THIRD].reshape(9, -1)).reshape(3, 3, *leverage.shape)
        sums = np.einsum("kuf,kabuf->abf", leverage, weighted_loss)
        sums = (sums + weighted_pulls * (2 * df / rss)).reshape(9, -1) - moments[_SECOND, 0]
        hessian = (_TRACE_OF_FOUR @ sums).reshape(3, 3, -1)
        scores = np.einsum("apij,ijpf->apf", self.moves, moved)
        hessian -= np.einsum("kpqf,lqpf->klf", shifts, shifts)
        hessian -= (2 * df / rss) * product(product(scores, covariance), scores.swapaxes(0, 1))
        hessian -= df * rss_slopes * rss_slopes[:, None]

        zero = np.zeros_like(l00)
        chain = np.array([[2 * l00, l10, zero], [zero, l00, 2 * l10], [zero, zero, 2 * l11]])
        chain = np.where(swapped, chain[:, ::-1], chain)
        by_g00, by_g01, by_g11 = _reversed(gradient, swapped)
        hessian = product(product(chain, hessian), chain.swapaxes(0, 1))
        hessian += [
            [2 * by_g00, by_g01, zero],
            [by_g01, 2 * by_g11, zero],
            [zero, zero, 2 * by_g11],
        ]
        variances = np.einsum("ppf->pf", covariance)
        variance_slopes = np.einsum("kpqf,qpf->kpf", shifts, covariance) / variances
        changes = product(chain, variance_slopes + rss_slopes[:, None])
        details = np.vstack([effects, variances, *changes])
        return Surface(
            deviance, apply(chain, gradient), hessian, rss / df, apply(chain, rss_slopes), details
        )

    def _optimum(self) -> tuple[Floats, Flags]:
        """The factor at the optimum, and whether the search settled there."""
        factor, guess = np.empty_like(self.guess), self.guess
        moving = np.arange(len(self.df))
        for rounds in ROUNDS:
            # A small pivot makes a long, curved valley, so the larger variance goes first.
            self.slope_first[moving] = guess[2] > guess[0]
            g00, g01, g11 = _reversed(guess, self.slope_first[moving])
            sizes = self.sizes[:, moving]
            l00 = np.sqrt(g00).clip(NUDGE / sizes[0])
            l11 = np.sqrt((g11 - (g01 / l00) ** 2).clip((NUDGE / sizes[0]) ** 2))
            best = minimise(
                lambda trial, features, among=moving: self.surface(trial, among[features]),  # type: ignore[misc]
                np.array([l00, g01 / l00, l11]),
                sizes,
                np.zeros(sizes.shape, bool),
                TOLERANCE,
                signed=True,
                rounds=rounds,
            )
            factor[:, moving] = best.ratios
            moving = moving[~best.converged]
            if not moving.size:
                break
            guess = _covariance(factor[:, moving], self.slope_first[moving])
        return factor, ~np.isin(np.arange(len(self.df)), moving)

    def solve(self) -> Floats:
        """The rows of a `MixedFit`."""
        with np.errstate(all="ignore"):
            factor, converged = self._optimum()
            peak = self.surface(factor, np.arange(len(self.df)))
            effects, variances, *changes = np.split(peak.details, 5)
            # Satterthwaite's degrees of freedom are 2 / var(log of the squared standard error).
            wobble = np.einsum("kpf,klf,lpf->pf", changes, invert(peak.hessian)[0], changes)
        df = np.nan_to_num(1 / (1 / self.df + wobble.clip(0)), nan=1)
        l00, l10, l11 = factor
        is_singular = np.minimum(np.abs(l00), np.abs(l11)) < SINGULAR
        # On the boundary the formula takes the slopes' variance as known, which makes the smallest
        # p-values far too small. The participants' own slopes can give no more than this.
        most = (self.n_sloped - self.terms + self.n_starts).clip(1)
        df = np.where(is_singular, np.minimum(df, most), df)

        sd = np.sqrt(peak.residual)
        lag = self.origin / self.unit
        middle, tilt = _reversed(np.array([[l00, 0 * l00], [l10, l11]]), self.slope_first)
        start = middle - lag * tilt
        sd_start, sd_tilt = np.hypot(*start), np.hypot(*tilt)
        correlation = (dot(start, tilt) / (sd_start * sd_tilt).clip(1e-300)).clip(-1, 1)
        is_aliased = np.einsum("ppf->pf", self.aliased) > 1e-6
        terms = np.array([effects / self.unit, sd * np.sqrt(variances) / self.unit, df])
        terms = np.where(is_aliased | ~converged, np.nan, terms)[:, self.n_starts :]
        level = effects[0] - lag * effects[self.n_starts]
        spreads = [sd * sd_start, sd * sd_tilt / self.unit, correlation, sd]
        return np.vstack([*terms, level, *spreads, self.residual_df, is_singular, converged])
