import numpy as np
import pandas as pd
import pytest

from model_data import simulate
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError

THREE = {"acoustic": 6, "lips": 6, "tongue": 6}


def gathered(speakers, **chosen):
    problems = []
    return speakers.dataset(problems, **chosen), [problem.code for problem in problems]


@pytest.mark.parametrize(
    "disguise",
    [
        lambda y: y,
        lambda y: np.round(3 - y / 60, 2),
        lambda y: np.exp(y / 20),
        lambda y: np.where(np.arange(len(y)) % 3, y, np.nan),
    ],
)
def test_the_target_under_another_name_is_refused(disguise):
    speakers = simulate()
    score = speakers.recordings.score.to_numpy()
    speakers.values["acoustic"][:, 7] = disguise(score)
    speakers.values["acoustic"][:, 8] = score + np.random.default_rng(0).normal(0, 4, len(score))
    data, codes = gathered(speakers)
    assert codes == ["target_leak"]
    assert [c.feature for c in data.columns[6:8]] == ["f00006", "f00008"]


def test_a_recoded_class_is_refused():
    speakers = simulate(12)
    speakers.recordings["score"] = np.repeat(list("abc"), 16)
    speakers.values["acoustic"][:, 0] = np.repeat([5, 1, 3], 16)
    data, codes = gathered(speakers)
    assert codes == ["target_leak"] and data.columns[0].feature == "f00001"


def test_only_complete_recordings_are_compared():
    speakers = simulate(widths=THREE | {"jaw": 2})
    speakers.values["tongue"][:3] = np.nan
    speakers.values["jaw"][5:40] = np.nan
    data, codes = gathered(speakers)
    assert codes == ["incomplete_inputs"] and len(data.values) == 77
    assert len(data.inputs) == 7 and data.inputs["all"] == [
        "acoustic",
        "lips",
        "movement",
        "tongue",
    ]


def test_inputs_that_few_participants_have_do_not_cost_the_others():
    speakers = simulate(widths=THREE)
    speakers.values["tongue"][24:] = np.nan
    data, codes = gathered(speakers)
    assert codes == ["rare_inputs"] and len(data.values) == 80
    assert list(data.inputs) == ["acoustic", "lips", "all"]


@pytest.mark.parametrize(
    ("scores", "chosen", "classes"),
    [
        (["HC", "ALS", "als ", "ALS"], {}, ["HC", "ALS"]),
        (["Healthy control", "ALS"], {}, ["Healthy control", "ALS"]),
        (["bulbar", "non-bulbar"], {}, ["non-bulbar", "bulbar"]),
        (["bulbar", "spinal"], {"positive": "Bulbar"}, ["spinal", "bulbar"]),
        ([1, 0], {}, ["0", "1"]),
        ([3, 4], {}, []),
        ([3, 4], {"kind": "classification"}, ["3", "4"]),
    ],
)
def test_classes_and_their_order(scores, chosen, classes):
    speakers = simulate(12, takes=1)
    speakers.recordings["score"] = np.resize(scores, 12)
    assert speakers.dataset(**chosen).classes == classes


def test_a_stray_word_or_class_is_left_out_and_listed():
    speakers = simulate(12, takes=1)
    speakers.recordings["score"] = [*range(11), "refused"]
    data, codes = gathered(speakers)
    assert (codes, data.classes, len(data.values)) == (["score_not_a_number"], [], 11)
    speakers.recordings["score"] = [*"ababababababc"][1:]
    data, codes = gathered(speakers)
    assert (codes, data.classes, len(data.values)) == (["rare_class"], ["a", "b"], 11)


def test_an_unknown_cohort_is_no_class():
    speakers = simulate(12, takes=1)
    speakers.participants["cohort"] = ["ALS", "HC", "all"] * 4
    assert speakers.dataset(target="Cohort").classes == ["HC", "ALS"]


@pytest.mark.parametrize(
    ("count", "chosen", "message"),
    [
        (4, {}, "needs 5 participants .* has 4"),
        (9, {"target": "chort"}, "Did you mean `cohort`"),
        (9, {"target": "cohort"}, "No recording has both"),
        (9, {"tasks": "vowel"}, "task `vowel`. The study has: phrase"),
        (9, {"feature_sets": "praat"}, "feature set `praat`"),
        (9, {"kind": "classification"}, "3 participants each"),
    ],
)
def test_what_keeps_a_model_from_training_is_named(count, chosen, message):
    with pytest.raises(InputError, match=message):
        simulate(count).dataset(**chosen)


def test_joined_tasks_lie_side_by_side_and_share_a_prediction():
    speakers = simulate(10, takes=4, widths={"acoustic": 5})
    speakers.recordings["task"] = ["a", "a", "i", "i"] * 10
    data, values = speakers.dataset(join_tasks=True), speakers.values["acoustic"]
    assert [(c.feature, c.task) for c in data.columns[:2]] == [("f00000", "a"), ("f00000", "i")]
    expected = [values[4:6, 0].mean(), values[6:8, 0].mean()]
    np.testing.assert_allclose(data.values[1, :2], expected, rtol=1e-6)

    model, tables = speakers.run(join_tasks=True, trees=5)
    assert set(
        tables["predictions"].groupby("participant_id").predicted.agg(["size", "nunique"]).stack()
    ) == {4, 1}
    new = speakers.recordings[:7].assign(task=[*"aaiiaa", "ddk"])
    found = predict_recordings(model, new, speakers.sources().read)
    assert found.predicted[:4].tolist() == pytest.approx(
        [model.predict(data.values, data.rows.task).predicted[0]] * 4
    )
    assert pd.isna(found.warning[0]) and "some are missing" in found.warning[4]
    assert pd.isna(found.predicted[6]) and "other tasks" in found.warning[6]


def test_a_session_is_the_mean_over_takes_and_then_items():
    speakers = simulate(10, takes=4, widths={"acoustic": 5})
    speakers.recordings["item"] = [*"aaab"] * 10
    speakers.values["acoustic"][:4, 0] = 1, 2, 3, 10
    assert speakers.dataset(join_tasks=True).values[0, 0] == 6
