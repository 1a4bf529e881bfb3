"""The SQL models and trial plans, run on plain tables with planted truth."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixed_model import REFERENCE, as_frame, crossed, simulate
from speechmart.repeatability import analyse, participants_per_arm
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.sql.registry import load_tables
from speechmart.warehouse import plain_table
from speechmart.warehouse.plain_table import table_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
VARIANCES = ["var_participant", "var_occasion", "var_residual"]
registry = cache(load_tables)


@pytest.fixture(autouse=True)
def _parse_the_models_once(monkeypatch):
    monkeypatch.setattr(plain_table, "load_tables", registry)


def run(frame, columns=None, **settings):
    return analyse(
        frame, "who", "when", **columns or {}, settings=RepeatabilitySettings(**settings)
    )


@pytest.fixture(scope="module")
def balanced():
    return analyse(pd.read_csv(REFERENCE / "balanced_22x6.csv"), "participant", "occasion")


def test_moments_equal_lme4_on_balanced_data(balanced):
    found = table_of(balanced, "variance_components").set_index("feature")[VARIANCES]
    found = found[(found > 0).all(axis=1)]
    expected = pd.read_csv(REFERENCE / "balanced_22x6.expected.csv", index_col="feature")
    expected = expected.loc[found.index, VARIANCES]
    assert len(found) > 10
    assert ((found - expected).abs().max(axis=1) < 1e-4 * expected.sum(axis=1)).all()


def test_moments_are_unbiased_with_missing_sessions_and_a_high_icc():
    rng = np.random.default_rng(0)
    people, times = crossed(12, 4)
    values = simulate(rng, people, times, 1500, (30, 2, 1))
    values[rng.random(values.shape) < 0.3] = np.nan
    found = table_of(run(as_frame(people, times, values)), "variance_components")
    np.testing.assert_allclose(found[VARIANCES].mean(), [900, 4, 1], rtol=0.06)


def test_the_papers_tables(balanced):
    icc = balanced.tables["repeatability"].set_index("feature").icc
    expected = [*icc.quantile([0.05, 0.25, 0.5]), icc.mean(), *icc.quantile([0.75, 0.95])]
    for name in ("repeatability_by_task", "repeatability_by_category"):
        summary = table_of(balanced, name).set_index("statistic")
        assert list(summary.loc["icc", "p05":"p95"]) == pytest.approx(expected)
        assert summary.n_features["wscv"] == 4
    extremes = table_of(balanced, "repeatability_extremes")
    assert list(extremes.icc) == [*icc.nlargest(3), *icc.nsmallest(3)]
    shares = table_of(balanced, "repeatability_shares").iloc[0]
    assert shares.above_075_pct == pytest.approx(100 * (icc > 0.75).mean())
    assert shares.n_above_090 == (icc > 0.9).sum()


def test_python_gives_the_published_columns_in_order(balanced):
    assert list(balanced.tables["repeatability"]) == list(registry()["repeatability"].columns)


def test_pairs_skip_a_missed_session():
    frame = pd.DataFrame({"who": "A", "when": [1, 2, 10, 3], "x": [5, np.nan, 8, 7]})
    pairs = table_of(run(frame), "retest_pairs")
    assert pairs[["value", "next_value"]].to_numpy().tolist() == [[5, 7], [7, 8]]


def test_sex_alone_makes_a_high_icc():
    people, times = crossed(40, 3)
    pitch = simulate(np.random.default_rng(1), people, times, 1) + 10 * (people[:, None] % 2)
    frame = as_frame(people, times, pitch, sex=people % 2)
    tables = run(frame, within="sex").tables
    assert tables["repeatability"].icc.item() > 0.9
    alone = run(frame[frame.sex == 1].drop(columns="sex")).tables["repeatability"].icc.item()
    assert tables["repeatability_within"].set_index("level").icc["1"] == alone < 0.7


def test_advice_on_takes_and_sessions():
    rng = np.random.default_rng(2)
    people, times = (np.repeat(codes, 3) for codes in crossed(1500, 3))
    sessions = rng.normal(size=(4500, 2))[3 * people + times] * np.sqrt([0.1, 0.8])
    values = simulate(rng, people, times, 2, (1, 0, np.sqrt(1.05))) + sessions
    advice = table_of(run(as_frame(people, times, values)), "design_advice")
    # 0.75 allows an error of 1/3: 0.1 + 1.05/5 is under it, and so is (0.8 + 1.05/3)/4.
    assert list(advice.advice) == ["more_takes", "more_sessions"]
    assert advice.takes_needed[0] == 5
    assert pd.isna(advice.takes_needed[1])
    assert list(advice.sessions_needed) == [2, 4]


def test_items_do_not_count_as_take_variance():
    rng = np.random.default_rng(3)
    people, times = (np.repeat(codes, 4) for codes in crossed(300, 2))
    items = np.arange(len(people)) % 2
    values = simulate(rng, people, times, 1) + 50 * items[:, None]
    found = run(as_frame(people, times, values, item=items), {"item": "item"})
    takes = found.tables["take_components"].iloc[0]
    assert takes.n_takes == 2
    assert takes.take_var_residual == pytest.approx(1 / 2, rel=0.1)  # a pass averages two items


@pytest.mark.parametrize(("scale", "occasion_sd"), [("raw", 0), ("raw", 0.5), ("log", 0)])
def test_stable_participants_are_flagged_by_chance_at_every_level(scale, occasion_sd):
    rng = np.random.default_rng(4)
    people, times = crossed(60, 8)
    values = simulate(rng, people, times, 60, (2, occasion_sd, 1))
    values = np.exp(values / 2) if scale == "log" else values + 12
    frame = as_frame(people, times, values, day=np.where(times < 5, times, 30 * times))
    found = run(frame.sample(frac=0.7, random_state=0), {"day": "day"}, window_days=7)
    changes = table_of(found, "changes").dropna(subset="threshold")
    assert changes.scale.mode().item() == scale
    level = pd.DataFrame(values).groupby(people).mean().add_prefix("f").rank(pct=True).stack()
    keys = list(zip(changes.participant_id.astype(int), changes.feature, strict=True))
    for groups in (np.ceil(4 * level[keys].to_numpy()), changes.n_baseline.clip(2, 4)):
        assert changes.is_flagged.groupby(groups).mean().between(0.03, 0.08).all()
    flags = table_of(found, "change_flags")
    assert flags.n_flagged.sum() == pytest.approx(flags.n_by_chance.sum(), rel=0.3)


def test_slopes_and_a_fall_to_zero():
    people, times = crossed(20, 6)
    days = np.array([0, 1, 2, 3, 100, 200])[times]
    logs = simulate(np.random.default_rng(5), people, times, 1, (2, 0, 0.1)) - days[:, None] / 100
    frame = as_frame(people, times, np.exp(logs), day=days)
    frame.loc[119, "f0"] = 0
    found = run(frame, {"day": "day"}, window_days=7)
    slopes = table_of(found, "slopes").set_index("participant_id")
    line = stats.linregress(days[:6], logs[:6, 0])
    assert list(slopes.loc["0", ["slope", "slope_se"]]) == pytest.approx([line.slope, line.stderr])
    assert pd.isna(slopes.slope["19"])
    changes = table_of(found, "changes")
    assert changes.is_flagged.all()
    assert changes.change[0] == pytest.approx(logs[4, 0] - logs[:4, 0].mean())
    assert table_of(found, "change_flags").n_down.item() == 40


def test_planned_sizes_are_the_t_tests():
    for effect, alpha, power in itertools.product([0.2, 1, 2, 3, 6], [0.05, 0.001], [0.8, 0.95]):
        n = participants_per_arm(0, 1, effect, alpha=alpha, power=power) - np.array([0, 2])
        df = np.maximum(2 * n - 2, 1)
        enough, fewer = stats.nct.sf(stats.t.isf(alpha / 2, df), df, effect * np.sqrt(n / 2))
        assert fewer < power <= enough


def test_simulated_trials_of_the_planned_size_reach_their_power():
    rng = np.random.default_rng(6)
    people, times = crossed(3000, 4)
    decline = rng.normal(-3, 1.5, (3000, 1))[people] * (times[:, None] == 3)
    values = simulate(rng, people, times, 1, (2, 0, 1)) + decline
    frame = as_frame(people, times, values, day=np.array([0, 1, 2, 180])[times])
    trial = {"name": "t", "difference": 1, "sessions": 2, "power": 0.9, "dropout": 0.2}
    plan = run(frame, {"day": "day"}, window_days=7, trials=[trial]).tables["trial_plans"].iloc[0]
    assert plan.sd_change == pytest.approx(1.5, rel=0.05)

    def arm(mean):
        size = (int(plan.n_per_arm * 0.8), 4000)
        ends = rng.normal(size=(2, 2, *size)).mean(axis=1)
        return rng.normal(mean, 1.5, size) + ends[1] - ends[0]

    assert 0.88 < (stats.ttest_ind(arm(0), arm(1)).pvalue < 0.05).mean() < 0.93


def test_the_spread_of_change_is_never_assumed(balanced):
    people, times = crossed(10, 3)
    frame = as_frame(people, times, simulate(np.random.default_rng(7), people, times, 1))
    trials = [{"name": "a", "difference": 1}, {"name": "b", "difference": 1, "sd_change": 1}]
    plans = run(frame, trials=trials, trust_retests=True).tables["trial_plans"]
    assert list(plans.status) == ["too_little_follow_up", "ok"]
    assert list(plans.n_per_arm.isna()) == [True, False]
    assert table_of(balanced, "trial_plans").empty
