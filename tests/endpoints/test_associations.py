"""Features against scores: between people and within them."""

import numpy as np
import pandas as pd
import pytest

import simulated_trials as trials
from simulated_trials import Truth, simulate, table, tables


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    visits = trials.irregular(rng, 50)
    score = simulate(rng, visits, Truth(30, -0.5, 5, 0.3, 0, 1))[:, 0]
    usual = pd.Series(score).groupby(visits.who).transform("mean")
    noise = rng.normal(size=(2, len(visits)))
    frame = visits.assign(score=score, follows=2 * score + noise[0] - 100, trait=usual + noise[1])
    frame.loc[rng.random(len(frame)) < 0.3, "score"] = np.nan
    frame.loc[rng.random(len(frame)) < 0.1, "follows"] = np.nan
    return frame, tables(frame, anchors={"Score": -3})


def test_the_two_correlations_are_kept_apart(study):
    frame, found = study
    for row in found["score_associations"].itertuples():
        pairs = frame[["who", "score", row.feature]].dropna().set_index("who")
        means = pairs.groupby("who").mean()
        assert row.r_between == pytest.approx(means.corr().iloc[0, 1])
        assert row.r_within == pytest.approx((pairs - means).corr().iloc[0, 1])
    trait = found["score_associations"].set_index("feature").loc["trait"]
    assert trait.r_between_low > 0.9 and trait.r_within_low < 0 < trait.r_within_high


def test_an_important_change_is_given_only_where_the_anchor_is_followed(study):
    follows, trait = study[1]["important_changes"].itertuples()
    assert follows.low < -6 < follows.high < -5.7
    assert follows.exceeds_mdc == (abs(follows.important_change) > follows.mdc)
    assert trait.status == "barely_related" and np.isnan(trait.important_change)


def test_slopes_of_their_own_and_an_outlier_fake_no_link():
    rng = np.random.default_rng(1)
    visits = trials.scheduled(30, range(10))
    values = simulate(rng, visits, Truth(sd_slope=0.3), 1001)
    values[visits.who == 0] += 30
    frame = table(visits.assign(score=values[:, 0]), f=values[:, 1:])
    found = tables(frame, scores=["score"], scale="raw")["score_associations"]
    assert (found.p_within < 0.05).mean() < 0.07
    assert found.r_between.median() > 0.8 and (found.q_between > 0.05).all()
