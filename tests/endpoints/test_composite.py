"""Learning a composite, judging it on other people, and applying it elsewhere."""

import numpy as np
import pandas as pd
import pytest

import simulated_trials as trials
from simulated_trials import tables, true_size, weak_signals
from speechmart.endpoints import task
from speechmart.endpoints.composite import from_toml, learned_composite, to_toml, weighted_sum

MONTHS = [0, 3, 6, 9, 12]


@pytest.fixture(scope="module")
def pilots():
    rng = np.random.default_rng(0)
    return [tables(weak_signals(rng, trials.scheduled(90, MONTHS))) for _ in range(4)]


def test_it_needs_a_third_of_the_people_and_says_so_honestly(pilots):
    ratios = []
    for found in pilots:
        (row,) = found["composites"].itertuples()
        true = true_size(found["composite_weights"].set_index("feature").weight.to_dict(), MONTHS)
        assert row.n_features <= 20 and true < true_size({row.best_feature: 1}, MONTHS) / 3
        ratios.append(row.n_per_arm / true)
    assert np.mean(ratios) == pytest.approx(1, abs=0.25)


def test_none_is_offered_for_noise_or_for_one_lucky_feature():
    rng = np.random.default_rng(1)
    for slope in (0, 0, -0.05):
        found = tables(weak_signals(rng, trials.scheduled(40, MONTHS), slope, weak=1, total=1000))
        assert found["composites"].status.item() != "ok" and found["composite_weights"].empty


def test_a_stored_composite_scores_another_study(pilots):
    (stored,) = from_toml(to_toml(learned_composite(pilots[0]["composite_weights"], 'my "own"')))
    frame = weak_signals(np.random.default_rng(2), trials.scheduled(200, MONTHS))
    frame = frame[["who", "day", *(term.feature for term in stored.terms)]]
    found = tables(frame, composites=[stored])
    by_hand = sum(term.weight * (frame[term.feature] - term.centre) for term in stored.terms)
    assert np.sort(found["composite_scores"].value) == pytest.approx(np.sort(by_hand))
    best = found["endpoints"].iloc[0]
    assert (best.feature_set, best.feature) == ("composites", 'my "own"')
    true_slope = -0.03 * sum(term.weight for term in stored.terms if "weak" in term.feature)
    assert best.slope_per_month == pytest.approx(true_slope, rel=0.15)
    lacking = tables(frame.iloc[:, :-1], composites=[stored])["endpoint_problems"]
    assert f"it lacks {stored.terms[-1].feature}" in lacking.message.item()


def test_the_size_of_a_block_does_not_matter(monkeypatch):
    frame = weak_signals(np.random.default_rng(3), trials.scheduled(20, MONTHS), -0.08, total=300)
    whole = tables(frame)
    monkeypatch.setattr(task, "BLOCK_CELLS", 1)
    in_blocks = tables(frame)
    for name in ("composites", "composite_weights"):
        pd.testing.assert_frame_equal(in_blocks[name], whole[name])


def test_a_missing_feature_takes_the_same_person_s_neighbouring_value():
    values = np.array([[1, 10], [2, np.nan], [np.nan, np.nan], [3, np.nan], [4, 40]])
    scores = weighted_sum(values, np.ones(2), np.array([0, 0, 0, 1, 1]))
    np.testing.assert_array_equal(scores, [11, 12, np.nan, 43, 44])
