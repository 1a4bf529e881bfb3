import numpy as np

import simulated_trials as trials
from speechmart.endpoints.block import Block
from speechmart.endpoints.lines import Visits


def lines_of(visits, values):
    count = values.shape[1]
    block = Block.of([""] * count, [""] * count, values)
    rows, months = np.arange(len(visits)), visits.day.to_numpy() / trials.MONTH
    return block, Visits(rows, visits.who.to_numpy(), months).lines(block)


def test_each_line_is_that_of_least_squares_whatever_the_gaps():
    rng = np.random.default_rng(0)
    visits = trials.irregular(rng, 12)
    values = trials.simulate(rng, visits, trials.RATE, 3).astype(np.float32)
    values[(rng.random(len(visits)) < 0.2) & (visits.who < 4), 1] = np.nan
    block, lines = lines_of(visits, values)
    for person, feature in np.argwhere(lines.count > 2):
        own = (visits.who == person) & ~np.isnan(values[:, feature])
        months, y = visits.day[own] / trials.MONTH, values[own, feature].astype(float)
        (slope, _), (squares,), *_ = np.polyfit(months, y, 1, full=True)
        unit = block.unit[feature]
        found = lines.slope[person, feature] * unit, lines.squares[person, feature] * unit**2
        np.testing.assert_allclose(found, (slope, squares), rtol=1e-9)


def test_a_value_that_never_moves_has_no_slope_at_all():
    """Rounding errors of one sign would make it the steadiest part of a composite."""
    rng = np.random.default_rng(0)
    visits = trials.irregular(rng, 12)
    _, lines = lines_of(visits, rng.normal(size=(12, 20))[visits.who])
    assert not lines.slope.any()
    assert not lines.squares.any()
