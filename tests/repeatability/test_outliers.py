"""No one person or cell can make a feature look good, and those that results hang on are named."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixed_model import as_frame, crossed, simulate
from speechmart.repeatability import analyse, estimate, icc_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"))


@pytest.mark.parametrize(("shape", "least"), [("Normal", 92), ("t₃", 88), ("Log-normal", 80)])
def test_heavy_tails_do_not_make_a_moderate_feature_good(shape, least):
    coverage, called_good, _ = SIMULATION["with_tails"](shape, 0.5)
    assert coverage >= least
    assert called_good <= 0.2


def test_excellent_normal_features_are_still_found():
    _, called_good, width = SIMULATION["with_tails"]("Normal", 0.93)
    assert called_good >= 90
    assert width <= 1.25


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("shifted", [1, 2, 3])
def test_a_few_shifted_people_do_not_turn_noise_into_evidence(shifted, missing):
    rng = np.random.default_rng(0)
    people, times = crossed(30, 4)
    values = rng.normal(size=(120, 50)) + 30 * (people < shifted)[:, None]
    values[(rng.random(values.shape) < missing) & (times > 0)[:, None]] = np.nan
    found = estimate(as_frame(people, times, values), "who", "when")
    assert (found.icc > 0.9).all()
    assert (found[["icc_low", "icc_consistency_low"]] < 0.5).all(axis=None)
    assert (found.q_good > 0.05).all()


def test_a_feature_that_only_one_person_has_is_not_good():
    people, times = crossed(20, 4)
    values = np.where(people == 3, 10 + times / 10, 0)
    row = estimate(as_frame(people, times, values), "who", "when").iloc[0]
    assert row.icc > 0.99
    assert (row.icc_low, row.influential_participant_id) == (0, "3")
    assert np.isnan(row.icc_without_influential)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_with_heavy_tails_the_interval_is_a_jackknife_of_the_anova_f(seed):
    people, _ = crossed(15, 3)
    rng = np.random.default_rng(seed)
    values = 2 * rng.standard_t(1, 15)[people] + rng.standard_t(2, 45)
    grid = values.reshape(15, 3)

    def log_f(without):
        return np.log(stats.f_oneway(*np.delete(grid, without, 0)).statistic)

    reaches = [stats.t.ppf(0.975, 14) * np.sqrt(14 * np.var([log_f(p) for p in range(15)]))]
    for extremity in (np.abs(grid.mean(axis=1) - grid.mean()), grid.var(axis=1)):
        reaches.append(abs(log_f(np.argsort(extremity)[-3:]) - log_f([])))
    limits = np.exp(log_f([]) + max(reaches) * np.array([-1, 1]))
    expected = np.maximum(0, (limits - 1) / (limits + 2)).tolist()  # an ICC is never negative
    row = estimate(as_frame(people, np.arange(45), values), "who", "when").iloc[0]
    assert [row.icc_low, row.icc_high] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("design", ["balanced", "gappy", "calendar"])
def test_the_icc_without_the_most_influential_is_a_refit(design):
    rng = np.random.default_rng(2)
    people, times = crossed(16, 4)
    if design == "calendar":
        times = times + rng.integers(25, size=16)[people]
    values = simulate(rng, people, times, 40, (2, 0.3, 1)) + rng.standard_t(2, (16, 40))[people]
    if design != "balanced":
        values[:, :20][rng.random((64, 20)) < 0.1] = np.nan
        values[::7] = np.nan
    found = estimate(as_frame(people, times, values), "who", "when")
    refits = np.array(
        [icc_of(*(a[people != p] for a in (values, people, times))) for p in range(16)]
    )
    chosen = refits[found.influential_participant_id.astype(int), np.arange(40)]
    np.testing.assert_allclose(found.icc_without_influential, chosen, atol=1e-5)
    shortfall = np.abs(refits - found.icc.to_numpy()).max(axis=0) - np.abs(chosen - found.icc)
    assert shortfall.max() < (1e-3 if design == "balanced" else 0.05)


@pytest.mark.parametrize("sessions", [2, 4])
def test_the_person_or_session_that_results_hang_on_is_listed(sessions):
    people, times = crossed(30, sessions)
    rng = np.random.default_rng(3)
    good, noise = simulate(rng, people, times, 60, (5, 0, 1)), rng.normal(size=(len(people), 40))
    clean = analyse(as_frame(people, times, np.hstack([good, noise])), "who", "when").tables
    assert clean["retest_outliers"].empty
    good[(people == 7) & (times == 1), :12] = -99
    good[(people == 8) & (times == 1), 20] = -99  # one result in a hundred is not many
    noise[people == 9, :6] += 30
    tables = analyse(as_frame(people, times, np.hstack([good, noise])), "who", "when").tables
    listed = tables["retest_outliers"][["participant_id", "session_id", "n_features"]]
    assert listed.fillna("all").to_numpy().tolist() == [["7", "1", 12], ["9", "all", 6]]
    messages = " ".join(tables["repeatability_problems"].message)
    assert "Participant 7, session 1, task speech: 12 of 100 ICCs" in messages


def test_a_rounded_zero_is_not_positive():
    people, times = crossed(10, 3)
    values = np.exp(simulate(np.random.default_rng(4), people, times, 1))[:, 0]
    frame = pd.DataFrame({"who": people, "tiny_unit": 1e-20 * values, "sd": values})
    frame.loc[4, "sd"] = 3e-16
    found = estimate(frame, "who")
    assert list(found.wscv.isna()) == [False, True]
    assert found.scale[1] == "raw"
