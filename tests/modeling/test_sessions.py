"""The default model predicts from a whole session where it has one, and else from one recording."""

import numpy as np
import pandas as pd
import pytest

from model_data import score, simulate
from speechmart.modeling import store
from speechmart.modeling.unscored import predict_recordings

NUMBERS = ["predicted", "low", "high"]


@pytest.fixture(scope="module")
def speakers():
    found = simulate(30, takes=6, widths={"acoustic": 60})
    found.recordings["task"] = ["vowel", "vowel", *["sentence"] * 4] * 30
    found.recordings["item"] = [*"aaxxxy"] * 30
    follows_score = (found.recordings.score.to_numpy()[:, None] - 120) / 40
    found.values["acoustic"] += follows_score + np.random.default_rng(1).normal(0, 6, (180, 60))
    return found


@pytest.fixture(scope="module")
def fitted(speakers):
    return {joins: speakers.run(join_tasks=joins, trees=3) for joins in (None, True, False)}


def test_the_default_is_the_joined_model_and_the_one_of_recordings(fitted):
    both, joined, apart = (tables for _, tables in fitted.values())
    np.testing.assert_allclose(both["predictions"][NUMBERS], joined["predictions"][NUMBERS], 1e-5)
    np.testing.assert_allclose(both["predictions"].predicted_alone, apart["predictions"].predicted)
    assert score(both).value == score(apart).value
    assert score(both, level="session").value > score(apart, level="session").value
    assert f"one recording alone, R² is {score(apart).value:.2f}." in both["models"].verdict.item()


def test_a_stored_model_pools_only_sessions_like_those_it_learnt_from(speakers, fitted, tmp_path):
    store.save(tmp_path / "m.zip", *fitted[None], {})
    model, _ = store.load(tmp_path / "m.zip")
    # A whole session, half of one, one with no vowel, and a single recording.
    new = speakers.recordings.iloc[[*range(6), 6, 8, 9, 14, 15, 16, 17, 18]]
    found, joined, apart = (
        predict_recordings(each, new, speakers.sources().read)
        for each in (model, fitted[True][0], fitted[False][0])
    )
    assert found.predicted_from.tolist() == ["session"] * 9 + ["recording"] * 5
    expected = pd.concat([joined[:9], apart[9:]])
    np.testing.assert_allclose(found[NUMBERS], expected[NUMBERS], 1e-5)
    np.testing.assert_allclose(found.predicted_alone, apart.predicted)


def test_the_papers_candidate_keeps_to_single_phrases(speakers):
    model, tables = speakers.run(candidate="paper", trees=3, folds=2)
    assert model.session_model is None and set(tables["predictions"].predicted_from) == {
        "recording"
    }
