"""The mixed model against lmerTest, and on designs whose truth is known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simulated_trials as trials
from simulated_trials import PRECISION, RATE, Truth, simulate, table, tables
from speechmart.endpoints import analyse
from speechmart.settings.endpoints import EndpointSettings
from speechmart.warehouse.plain_table import table_of

REFERENCE = Path(__file__).with_name("reference")
RAW = EndpointSettings(scale="raw", compare={"arm": "placebo"})


@pytest.fixture(scope="module")
def trial():
    return analyse(pd.read_csv(REFERENCE / "trial.csv"), "participant", "day", settings=RAW)


def assert_agrees(found, expected, is_singular):
    """Each frame has an estimate, its standard error and its degrees of freedom."""
    (value, se, df), (true_value, true_se, true_df) = found.to_numpy().T, expected.to_numpy().T
    assert (np.abs(value - true_value) < 0.001 * true_se).all()
    assert se == pytest.approx(true_se, rel=0.001, abs=0)
    assert df[~is_singular] == pytest.approx(true_df[~is_singular], rel=0.02)


def assert_slopes_agree(found, expected):
    slopes = ["slope_per_month", "slope_se", "df"]
    assert_agrees(found[slopes], expected[slopes], expected.is_singular)
    for column in ("sd_start", "sd_slope", "sd_residual"):
        assert found[column].tolist() == pytest.approx(expected[column], rel=0.001, abs=0)
    for column in ("feature", "n_sessions", "n_participants", "is_singular"):
        assert found[column].tolist() == expected[column].tolist()
    assert set(found.status) == {"ok"}


def test_slopes_agree_with_lmertest(trial):
    assert_slopes_agree(trial.tables["progression"], pd.read_csv(REFERENCE / "trial.expected.csv"))


def test_arm_differences_agree_with_lmertest(trial):
    expected = pd.read_csv(REFERENCE / "trial.expected.csv", index_col="feature")
    # For this feature, bobyqa stopped at a REML criterion of 4110.02 and warned of a negative
    # eigenvalue. These are from lmerTest's default optimiser, which reaches 4109.60.
    expected.loc["start0_slope1", ["arm_difference", "arm_se"]] = -0.117813736, 0.213753138
    found = trial.tables["slope_differences"][["difference", "se", "df"]]
    arms = expected[["arm_difference", "arm_se", "arm_df"]]
    assert_agrees(found, arms, expected.arm_is_singular)


def test_shrunken_slopes_agree_with_lme4(trial):
    slopes = table_of(trial, "participant_slopes").query("feature == 'missing_0.5'")
    from_coef = [-0.007920853, -0.003288100, -0.101828933, -0.103903719]
    assert slopes.slope_per_month[:4].tolist() == pytest.approx(from_coef, abs=1e-5)


@pytest.mark.parametrize("scale", ["raw", "auto"])
def test_updrs_rises_and_no_voice_feature_declines(shared, scale):
    frame = pd.read_csv(shared / "data/parkinsons-tables/telemonitoring.csv")
    settings = EndpointSettings(scale=scale)
    scores = ["motor_UPDRS", "total_UPDRS"]
    found = analyse(frame, "subject#", "test_time", scores=scores, settings=settings).tables
    changing = found["endpoints"].query("finding == 'changes'")
    assert changing.feature.tolist() == ["total_UPDRS", "motor_UPDRS"]
    assert changing.verdict.iloc[0].startswith("Rises by 0.574 a month")
    if scale == "raw":
        expected = pd.read_csv(shared / "reference/progression/telemonitoring.expected.csv")
        assert_slopes_agree(expected[["feature"]].merge(found["progression"]), expected)


@pytest.mark.parametrize(("truth", "tails"), [(PRECISION, None), (RATE, 3)])
def test_intervals_cover_and_stable_features_are_seldom_discovered(truth, tails):
    rng = np.random.default_rng(0)
    visits = trials.irregular(rng, 65, 5, 91)
    real, stable = (simulate(rng, visits, t, 800, tails) for t in (truth, truth._replace(slope=0)))
    fit = tables(table(visits, real=real, stable=stable), scale="raw")["progression"]
    slope = truth.slope * fit.feature.str.startswith("real")
    assert 0.93 < ((fit.low < slope) & (slope < fit.high)).mean() < 0.97
    assert (slope[fit.q < 0.05] == 0).mean() < 0.05
    assert not fit.is_curved.any() and not fit.has_selective_dropout.any()


def test_two_visits_each_give_the_paired_t_test():
    visits = trials.scheduled(12, [0, 6])
    values = simulate(np.random.default_rng(1), visits, Truth(slope=-0.3), 200)
    found = tables(table(visits, f=values))
    fit = found["progression"]
    assert set(fit.status) == {"two_visits"}
    assert fit.p.tolist() == pytest.approx(stats.ttest_rel(values[1::2], values[::2]).pvalue, 0.02)
    assert fit[["sd_residual", "sd_slope", "change_limit"]].isna().all(axis=None)
    assert found["endpoints"].n_per_arm.notna().all()


def test_every_feature_keeps_its_row_and_says_why_it_has_no_slope():
    visits = trials.scheduled(8, [0, 3, 6, 9])
    noise = np.random.default_rng(2).normal(size=len(visits))
    frame = visits.assign(
        no_values=np.nan,
        constant=0.1,
        trait=0.1 * visits.who,
        too_little_data=np.where(visits.who < 2, noise, np.nan),
        exact=visits.who % 3 - (1 + visits.who) * visits.day / trials.MONTH,
        huge=1e150 * noise,
    )
    found = tables(frame)
    fit = found["progression"].set_index("feature")
    assert fit.status.tolist() == [
        "no_values",
        "constant",
        "constant",
        "too_little_data",
        "ok",
        "ok",
    ]
    assert fit.slope_per_month["exact"] == pytest.approx(-4.5)
    assert fit.slope_se["exact"] == pytest.approx(stats.sem(range(8)), rel=1e-3)
    assert found["endpoints"].verdict.notna().all()


def test_a_bend_and_selective_dropout_are_flagged():
    rng = np.random.default_rng(3)
    visits = trials.scheduled(80, range(13))
    straight, bent, other = simulate(rng, visits, Truth(slope=-0.1), 3).T
    frame = visits.assign(straight=straight, bent=bent - 0.02 * (visits.day / 30) ** 2, other=other)
    has_left = (
        (frame.straight < -1.5)
        .groupby(frame.who)
        .transform(lambda is_low: is_low.shift(fill_value=False).cummax())
    )
    found = tables(frame[~has_left])
    assert found["progression"].is_curved.tolist() == [pd.NA, True, False]
    assert found["progression"].has_selective_dropout.tolist() == [True, False, False]
    verdicts = found["endpoints"].set_index("feature").verdict
    assert "not straight" in verdicts["bent"] and "drops out" in verdicts["straight"]


def test_the_log_scale_is_chosen_where_error_grows_with_the_level():
    rng = np.random.default_rng(4)
    visits = trials.irregular(rng)
    additive = simulate(rng, visits, PRECISION._replace(start=15), 50, tails=3)
    growing = np.exp(simulate(rng, visits, Truth(0, 0.02, 0.5, 0.01, 0, 0.2), 50))
    fit = tables(table(visits, raw=additive, log=growing))["progression"]
    assert (fit.scale == fit.feature.str[:3]).mean() > 0.97


def test_row_order_and_a_feature_s_neighbours_do_not_matter():
    rng = np.random.default_rng(5)
    visits = trials.irregular(rng, 20)
    values = simulate(rng, visits, RATE, 6)
    values[:, 1:][rng.random((len(visits), 5)) < 0.3] = np.nan
    frame = table(visits, f=values)
    together = tables(frame.sample(frac=1, random_state=0))["progression"]
    for feature in ("f0", "f3"):
        alone = tables(frame[["who", "day", feature]])["progression"].iloc[0]
        row = together.set_index("feature").loc[feature]
        for column in ("slope_per_month", "slope_se", "df", "start"):
            assert row[column] == pytest.approx(alone[column], rel=1e-5)
