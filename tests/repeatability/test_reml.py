import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mixed_model import REFERENCE, as_frame, crossed, deviance, lowest_deviance, simulate
from speechmart.problems import InputError
from speechmart.repeatability import analyse, estimate, icc_of, variance_components

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
VARIANCES = ["var_participant", "var_occasion", "var_residual"]
TABLES = sorted(path.stem for path in REFERENCE.glob("*.csv") if "expected" not in path.name)


def assert_variances_agree(found, expected, columns):
    gaps = (found[columns] - expected[columns]).abs().div(expected[columns].sum(axis=1), axis=0)
    assert gaps.to_numpy().max() < 1e-4


def assert_agrees_with_lme4(found, name):
    expected = pd.read_csv(REFERENCE / f"{name}.expected.csv", index_col="feature")
    found = found.set_index("feature").loc[expected.index]
    assert_variances_agree(found, expected, VARIANCES)
    np.testing.assert_allclose(found.icc, expected.icc, rtol=0, atol=1e-4)
    for column in ["n_sessions", "n_participants", "sem", "mdc", "wscv", "loa_low", "loa_high"]:
        np.testing.assert_allclose(found[column], expected[column], rtol=1e-4, err_msg=column)


@pytest.mark.parametrize("name", TABLES)
def test_agrees_with_lme4(name):
    table = pd.read_csv(REFERENCE / f"{name}.csv")
    assert_agrees_with_lme4(estimate(table, "participant", "occasion"), name)


def test_agrees_with_lme4_on_real_features(shared):
    table = pd.read_csv(shared / "data/parkinsons-tables/replicated.csv")
    assert_agrees_with_lme4(estimate(table, "ID", "Recording"), "parkinsons_replicated")


def test_take_components_agree_with_lme4():
    table = pd.read_csv(REFERENCE / "takes_40x5x5.csv")
    expected = pd.read_csv(REFERENCE / "takes_40x5x5.expected.csv")
    found = analyse(table, "participant", "occasion").tables["take_components"]
    assert_variances_agree(found, expected, list(expected.filter(like="take_var")))


def test_shrout_and_fleiss():
    found = estimate(pd.read_csv(REFERENCE / "shrout_fleiss.csv"), "participant", "occasion")
    row = found.iloc[0]
    assert (round(row.icc, 2), round(row.icc_consistency, 2)) == (0.29, 0.71)


@given(st.integers(0, 10_000), st.integers(3, 16), st.integers(2, 16), st.floats(0.3, 1))
def test_no_variances_are_more_likely(seed, participants, occasions, attendance):
    rng = np.random.default_rng(seed)
    people, times = crossed(participants, occasions)
    kept = rng.permutation(len(people))[: min(40, max(4, int(attendance * len(people))))]
    people, times = people[kept], times[kept]
    y = simulate(rng, people, times, 1, (*rng.choice([0, 0.3, 1, 4], 2), 1))[:, 0]
    fit = variance_components(y, people, times)
    assert fit.status[0] in ("ok", "too_little_data", "no_retest")
    if fit.sem[0] > 0:
        found = deviance(y, [people, times], fit.variances[:, 0] * fit.unit[0] ** 2)
        assert found < lowest_deviance(y, [people, times]) + 1e-4


@pytest.mark.parametrize("shape", [(8, 3), (3, 9), (14, 13)])
def test_no_take_variances_are_more_likely(shape):
    rng = np.random.default_rng(1)
    people, times = crossed(*shape)
    sessions = np.repeat(
        rng.permutation(len(people))[:28], rng.integers(1, 4, min(28, len(people)))
    )
    people, times = people[sessions], times[sessions]
    values = simulate(rng, people, times, 2) + rng.normal(size=(200, 2))[sessions] * [0, 1]
    values[:3, 1] = np.nan
    found = analyse(as_frame(people, times, values), "who", "when").tables["take_components"]
    for y, variances in zip(values.T, found.filter(like="take_var").to_numpy(), strict=True):
        factors = [factor[~np.isnan(y)] for factor in (people, times, sessions)]
        y = y[~np.isnan(y)]
        assert deviance(y, factors, variances) < lowest_deviance(y, factors) + 1e-4


def test_the_highest_peak_is_found_for_each_of_the_features_that_share_their_gaps():
    people, times = np.divmod([0, 1, 2, 3, 4, 6, 8, 10, 11, 12], 3)
    two_peaks = np.array([4.0, 14, 11, 9, 13, 6, 13, 7, 6, 19])
    fit = variance_components(np.tile(two_peaks[:, None], 200), people, times)
    found = deviance(two_peaks, [people, times], fit.variances[:, -1] * fit.unit[-1] ** 2)
    assert found < lowest_deviance(two_peaks, [people, times]) + 1e-4


def test_features_do_not_affect_each_other():
    rng = np.random.default_rng(2)
    people, times = crossed(15, 4)
    values = simulate(rng, people, times, 150)
    values[:7, :70] = np.nan
    values[:, 70:90][rng.random((60, 20)) < 0.3] = np.nan
    alone = [icc_of(column, people, times)[0] for column in values.T[::7]]
    np.testing.assert_allclose(icc_of(values, people, times)[::7], alone, atol=1e-7)


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e-20, 0), (1e200, 0), (-1, 1e9)])
def test_units_do_not_matter(scale, offset):
    people, times = crossed(10, 3)
    values = simulate(np.random.default_rng(3), people, times, 5)
    plain, moved = (
        variance_components(v, people, times) for v in (values, scale * values + offset)
    )
    np.testing.assert_allclose(moved.icc, plain.icc, atol=1e-6)
    np.testing.assert_allclose(moved.sem, abs(scale) * plain.sem, rtol=1e-6)


def test_each_gap_has_its_reason():
    people, times = crossed(6, 3)
    noise = np.random.default_rng(4).normal(size=18)
    frame = pd.DataFrame({"who": people, "when": times}).assign(
        empty=np.nan,
        zero=0.0,
        rounded=np.where(times, 0.3, 0.1 + 0.2),
        one_person=np.where(people == 0, noise, np.nan),
        one_visit=np.where(times == 0, noise, np.inf),
    )
    found = estimate(frame, "who", "when")
    assert list(found.status) == ["no_values", *["constant"] * 2, *["too_little_data"] * 2]
    assert found[["icc", "sem", "wscv", "grade", "trend", "q_good", "scale"]].isna().all(axis=None)
    assert set(estimate(frame[times == 0], "who", "when").status) == {"no_retest"}


@pytest.mark.parametrize("is_calendar", [False, True])
def test_an_exact_fit_is_marked_and_not_ranked(is_calendar):
    rng = np.random.default_rng(5)
    people, times = crossed(30, 3)
    times = times + is_calendar * rng.integers(60, size=30)[people]
    level, shift = rng.normal(size=30), rng.normal(size=70)
    values = np.column_stack([level[people], shift[times], level[people] + shift[times]])
    found = estimate(as_frame(people, times, values), "who", "when")
    assert list(found.zero_variance) == ["occasion, residual", "participant, residual", "residual"]
    assert list(found.icc[:2]) == [1, 0]
    assert found.var_participant[0] == pytest.approx(level.var(ddof=1), rel=1e-4)
    assert found.evidence_rank.isna().all()
    assert set(found.grade) == {"uncertain"}


def test_a_tiny_error_is_still_measured():
    people, times = crossed(4, 30)
    values = simulate(np.random.default_rng(6), people, times, 9, (1, 1, 1e-8))
    np.testing.assert_allclose(variance_components(values, people, times).sem, 1e-8, rtol=0.25)


def test_unshared_occasions_give_the_one_way_model():
    people, _ = crossed(12, 3)
    y = simulate(np.random.default_rng(7), people, people, 1)
    row = estimate(as_frame(people, np.arange(36), y), "who", "when").iloc[0]
    assert row.var_residual == pytest.approx(y.reshape(12, 3).var(axis=1, ddof=1).mean())
    assert row.zero_variance == "occasion"
    assert row.icc_low < row.icc < row.icc_high


def test_identical_takes_have_no_take_variance():
    people, times = crossed(8, 3)
    frame = as_frame(people, times, simulate(np.random.default_rng(8), people, times, 2))
    tables = analyse(pd.concat([frame] * 3), "who", "when").tables
    assert not tables["take_components"].take_var_residual.any()
    assert list(tables["take_components"].take_var_session) == list(
        tables["repeatability"].var_residual
    )


def test_a_design_too_large_is_refused():
    people = np.arange(6000) // 2
    with pytest.raises(InputError, match="visit numbers"):
        icc_of(np.arange(6000.0), people, np.arange(6000))
