import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixed_model import REFERENCE, as_frame, crossed, simulate
from speechmart.repeatability import estimate
from speechmart.repeatability.intervals import grades

SIMULATION = Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"


@pytest.mark.parametrize("design", [(72, 7, 0.15), (22, 6, 0), (24, 2, 0)])
def test_intervals_cover_the_truth_and_are_no_wider_than_needed(design):
    run = runpy.run_path(str(SIMULATION))["simulate"]
    for share in (0, 0.25):
        for icc in (0.3, 0.6, 0.9):
            coverage, width, sem, wscv = run(*design, False, share, icc, replicates=1000)
            assert all(92 <= percent <= 99 for percent in (coverage, sem, wscv))
            assert design[2] or width <= 1.25


def test_balanced_data_give_at_least_the_classical_intervals():
    row = estimate(pd.read_csv(REFERENCE / "shrout_fleiss.csv"), "participant", "occasion").iloc[0]
    # From the table's mean squares: 11.24 between targets on 5 df, and 1.02 residual on 15.
    limits = (1349 / 120) / (367 / 360) / stats.f.ppf([0.975, 0.025], 5, 15)
    assert [row.icc_consistency_low, row.icc_consistency_high] == pytest.approx(
        (limits - 1) / (limits + 3)
    )
    low, high = row["sem"] * np.sqrt(15 / stats.chi2.ppf([0.975, 0.025], 15))
    assert 0.7 * low < row.sem_low <= low
    assert high <= row.sem_high < 1.2 * high
    assert (round(row.icc_low, 2), round(row.icc_high, 2)) == (0.02, 0.76)


def test_luck_is_not_evidence():
    rng = np.random.default_rng(0)
    people, times = crossed(24, 2)
    values = np.hstack(
        [simulate(rng, people, times, n, (sd, 0, 1)) for n, sd in [(6666, 1), (30, 10)]]
    )
    found = estimate(as_frame(people, times, values), "who", "when")
    lucky, good = found[:6666], found[6666:]
    assert 100 < (lucky.icc > 0.75).sum() < 180
    assert not (lucky.q_good < 0.05).any()
    assert (good.q_good < 0.05).all()
    assert set(good.evidence_rank) == set(range(1, 31))
    np.testing.assert_allclose(found.q_good, stats.false_discovery_control(found.p_good))


def test_p_values_hold_at_the_limit_with_missing_sessions():
    rng = np.random.default_rng(1)
    people, times = crossed(30, 5)
    values = simulate(rng, people, times, 2000, np.sqrt([0.75, 0.05, 0.2]))
    values[rng.random(values.shape) < 0.2] = np.nan
    found = estimate(as_frame(people, times, values), "who", "when")
    assert 0.03 < (found.p_good < 0.05).mean() < 0.07
    assert 0.93 < ((found.icc_low < 0.75) & (found.icc_high > 0.75)).mean() < 0.97


def test_a_grade_needs_the_whole_interval():
    low, high = np.array([[0.1, 0.49], [0.5, 0.7], [0.7, 0.8], [0.76, 0.89], [0.9, 1]]).T
    grade, span = grades(low, low, high)
    assert list(grade) == ["poor", "moderate", "uncertain", "good", "excellent"]
    assert span[2] == "moderate to good"


def test_the_trend_of_two_occasions_is_the_paired_t_interval():
    people, times = crossed(12, 2)
    values = simulate(np.random.default_rng(2), people, times, 1)
    row = estimate(as_frame(people, times, values), "who", "when").iloc[0]
    expected = stats.ttest_rel(values[1::2, 0], values[::2, 0]).confidence_interval()
    assert (row.trend_low, row.trend_high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("label", ["visit {}", "{}"])
def test_a_planted_practice_effect_is_covered(label):
    rng = np.random.default_rng(3)
    people, times = crossed(25, 11)
    rates = rng.normal(0.5, 0.2, (25, 600))[people]
    values = simulate(rng, people, times, 600, (3, 0, 1)) + rates * times[:, None]
    frame = as_frame(people, [label.format(time) for time in times], values)
    found = estimate(frame.sample(frac=0.7, random_state=0), "who", "when")
    assert found.trend.mean() == pytest.approx(0.5, abs=0.01)
    assert 0.92 < ((found.trend_low < 0.5) & (found.trend_high > 0.5)).mean() < 0.98
