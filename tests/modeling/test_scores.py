import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from speechmart.modeling.calibration import half_width, platt
from speechmart.modeling.scores import Outputs, draw_scores, plausible_aucs, resamples

SPEAKER = np.repeat(np.arange(12), 3)
COUNTS = resamples(12, 0)[:3]


def drawn(target, outputs):
    keys = {"recording_id": range(36), "participant_id": SPEAKER, "session_id": 1}
    recordings = pd.DataFrame(keys | {"speaker": SPEAKER, "target": target})
    recordings = recordings.assign(task="phrase", item="1", part=0)
    return draw_scores(recordings, {"all": Outputs(outputs, outputs)}, COUNTS)["all"]


@pytest.mark.parametrize("seed", range(9))
def test_each_resample_is_the_score_of_those_participants_repeated(seed):
    random = np.random.default_rng(seed)
    actual, predicted = random.normal(1e4, 1, (2, 36))
    classes, chance = SPEAKER % 2, random.integers(0, 6, 36) / 5  # with ties
    found = drawn(actual, predicted[:, None]) | drawn(classes, np.c_[1 - chance, chance])
    rows = np.repeat(np.arange(36), COUNTS[draw := seed % 3, SPEAKER].astype(int))
    expected = {
        "r2": metrics.r2_score(actual[rows], predicted[rows]),
        "rmse": metrics.root_mean_squared_error(actual[rows], predicted[rows]),
        "mae": metrics.mean_absolute_error(actual[rows], predicted[rows]),
        "auc": metrics.roc_auc_score(classes[rows], chance[rows]),
        "balanced_accuracy": metrics.balanced_accuracy_score(classes[rows], chance[rows] > 0.5),
    }
    assert {name: found["recording", name][draw] for name in expected} == pytest.approx(expected)


def test_r2_of_a_constant_is_undefined():
    assert np.isnan(drawn(np.full(36, 0.1), np.zeros((36, 1)))["session", "r2"]).all()


def test_a_perfect_auc_of_few_speakers_is_not_certain():
    assert (
        plausible_aucs(1, 5, 5)[0]
        < 0.5
        < plausible_aucs(1, 6, 6)[0]
        < 0.9
        < plausible_aucs(1, 50, 50)[0]
    )
    # Chance is ruled out where the Mann-Whitney test says so, given twice its variance.
    border = 0.5 + 1.96 * np.sqrt(2 * (12 + 18 + 1) / (12 * 12 * 18))
    assert plausible_aucs(border - 0.01, 12, 18)[0] < 0.5 < plausible_aucs(border + 0.01, 12, 18)[0]


def test_an_interval_counts_speakers_and_not_recordings():
    errors = np.arange(1.0, 20)
    assert half_width(errors, np.arange(19), 90) == 18  # rank (19 + 1) × 0.9
    talkative = np.r_[errors, np.ones(500)], np.r_[np.arange(19), np.zeros(500, int)]
    assert half_width(*talkative, 90) == 18
    assert half_width(errors[:9], np.arange(9), 90) == 9
    assert half_width(errors, np.arange(19) % 8, 90) is None


def test_probabilities_are_those_of_equally_common_classes():
    random = np.random.default_rng(0)
    members = (random.random(20_000) < 0.1).astype(float)
    slope, offset = platt(random.normal(2 * members), members)
    assert (slope, offset) == pytest.approx((2, -2), abs=0.1)  # the true log likelihood ratio
