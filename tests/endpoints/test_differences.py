"""Comparisons of groups: against least squares, with outliers, and blind unless asked."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simulated_trials as trials
from simulated_trials import Truth, simulate, table, tables
from speechmart.endpoints import analyse
from speechmart.problems import InputError
from speechmart.settings.endpoints import EndpointSettings


def people(rng, **sizes):
    """One session each."""
    group = np.repeat(list(sizes), list(sizes.values()))
    frame = pd.DataFrame({"who": range(len(group)), "day": 0, "group": group})
    return frame.assign(
        age=rng.integers(40, 80, len(group)), sex=rng.choice(["F", "M"], len(group))
    )


def test_differences_agree_with_r_on_real_voices(shared):
    frame = pd.read_csv(shared / "data/minsk-als/Minsk2020_ALS_dataset.csv")
    frame["ID"] = frame.index  # the two groups' numbers overlap
    settings = EndpointSettings(compare={"Diagnosis (ALS)": "0"}, scale="raw")
    found = analyse(frame, "ID", settings=settings).tables["group_differences"].set_index("feature")
    from_lm = [  # y ~ diagnosis + age + sex, and the AUC from wilcox.test
        [1.381562689, 1.064065727, 0.19912495850, -0.746885668, 60, 0.623655914],
        [0.339699543, 0.107686829, 0.00251236672, 0.124293814, 60, 0.831378299],
        [-2.144811579, 0.633023151, 0.00124763644, -3.411046409, 60, 0.264907136],
    ]
    ours = found.loc[["S1_a", "PVI_a", "d_1"], ["difference", "se", "p", "low", "df", "auc"]]
    np.testing.assert_allclose(ours, from_lm, rtol=1e-7)


def test_three_levels_with_gaps_ties_and_coded_sites_agree_with_least_squares():
    rng = np.random.default_rng(0)
    frame = people(rng, als=20, control=25, pd=15).assign(site=rng.integers(1, 4, 60))
    values = rng.integers(6, size=(60, 5)).astype(float)
    values[rng.random(values.shape) < 0.15] = np.nan
    values[frame.site == 3, 0] = np.nan
    found = tables(table(frame, f=values), "group", adjust=["age", "site"], scale="raw")
    design = np.column_stack(
        [frame.group == "als", frame.group == "pd", frame.age, pd.get_dummies(frame.site)]
    ).astype(float)
    for row in found["group_differences"].itertuples():
        y, term = values[:, int(row.feature[1:])], ["als", "pd"].index(row.level)
        known = ~np.isnan(y)
        inverse = np.linalg.pinv(design[known])
        df = known.sum() - np.linalg.matrix_rank(design[known])
        sd = np.linalg.norm(y[known] - design[known] @ inverse @ y[known]) / np.sqrt(df)
        expected = inverse[term] @ y[known], sd * np.linalg.norm(inverse[term]), df
        assert (row.difference, row.se, row.df) == pytest.approx(expected)
        assert row.effect_size == pytest.approx(row.difference / sd)
        ours, theirs = (y[known & (frame.group == name)] for name in (row.level, "control"))
        wins = stats.mannwhitneyu(ours, theirs).statistic
        assert row.auc == pytest.approx(wins / len(ours) / len(theirs))


def test_an_outlier_fakes_no_finding():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(105, 40))
    values[0] += 200
    values[:5, 0] = rng.normal(4, 1, 5)
    found = tables(table(people(rng, als=5, control=100), f=values), "group")["group_differences"]
    assert (found.p < 0.001).all()
    assert found.feature[found.q < 0.05].tolist() == ["f0"]


def test_an_age_gap_is_named_and_adjusted_for():
    rng = np.random.default_rng(2)
    frame = people(rng, pd=60, HC=60)
    frame["age"] += 19 * (frame.group == "pd")
    frame["ageing"] = frame.age + rng.normal(0, 3, 120)
    found = tables(frame, "group")
    assert found["group_differences"].q.item() > 0.05
    assert found["covariate_balance"].is_imbalanced.tolist() == [True, False]
    assert found["endpoint_problems"].message.item().startswith("The groups differ in age")
    unadjusted = tables(frame, "group", adjust=[])
    assert unadjusted["group_differences"].q.item() < 1e-6
    assert "not adjusted" in unadjusted["endpoint_problems"].message.item()


def test_groups_that_a_covariate_gives_away_are_not_compared():
    rng = np.random.default_rng(3)
    frame = people(rng, als=10, control=10).assign(f=rng.normal(size=20))
    found = tables(frame.assign(device=frame.group + " phone"), "group", adjust=["device"])
    assert found["group_differences"].status.item() == "confounded"
    assert "confounded_groups" in set(found["endpoint_problems"].code)


def test_an_arm_changes_nothing_unless_it_is_asked_for():
    rng = np.random.default_rng(4)
    visits = trials.scheduled(40, [0, 3, 6, 9])
    arms = np.array(["placebo", "active"])[visits.who % 2]
    slopes = np.tile([-0.3, -0.1], 20)[:, None]
    frame = table(visits, f=simulate(rng, visits, Truth(slope=slopes), 6))
    blind, asked = (tables(frame.assign(arm=arms), compare=c) for c in (None, {"arm": "Placebo"}))
    assert blind["slope_differences"].empty and blind["group_differences"].empty
    assert asked["slope_differences"].difference.mean() == pytest.approx(0.2, abs=0.03)
    for name in ("progression", "endpoints", "composites", "composite_weights"):
        assert len(blind[name])
        pd.testing.assert_frame_equal(blind[name], asked[name])
    assert tables(frame.assign(arm=arms), "arm")["slope_differences"].empty


def test_arms_that_cut_across_cohorts_are_compared_within_them():
    rng = np.random.default_rng(5)
    visits = trials.scheduled(60, [0, 3, 6, 9])
    is_fast = np.arange(60) < 30
    is_active = (np.arange(60) % 5 == 0) ^ is_fast
    values = simulate(rng, visits, Truth(slope=-0.5 * is_fast[:, None]), 20)
    frame = table(visits.assign(onset=is_fast[visits.who], arm=1 * is_active[visits.who]), f=values)
    found = tables(frame, "onset", compare={"arm": "0"})["slope_differences"]
    assert abs(found.difference.mean()) < 0.02


def test_wrong_names_are_explained():
    frame = people(np.random.default_rng(6), als=5, control=5).assign(f=range(10))
    problems = tables(frame, compare={"group": "healthy"})["endpoint_problems"]
    assert "it has als, control" in problems.message.item()
    with pytest.raises(InputError, match="no column 'site'"):
        tables(frame, adjust=["site"])
