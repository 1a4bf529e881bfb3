import numpy as np
import pandas as pd
import pytest

from model_data import model_settings, score, simulate
from speechmart.modeling import candidates, selection, training, validation
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError

THREE = {"acoustic": 12, "lips": 8, "tongue": 8}


@pytest.fixture(scope="module")
def noise():
    return simulate(40, takes=4, widths={"acoustic": 2000}, signal=())


@pytest.fixture(scope="module")
def seven_way():
    speakers = simulate(24, sessions=2, takes=2, widths=THREE, signal=("tongue",))
    speakers.participants["age"] = 40.0 + np.arange(24) * 7 % 24
    return speakers.run(protocols=["paper"], trees=10)


def test_a_random_target_is_learnt_only_under_the_papers_protocol(noise):
    _, tables = noise.run(protocols=["paper"], trees=10)
    assert score(tables).value <= 0.1
    assert score(tables, protocol="paper").value > 0.7
    assert not tables["models"].beats_baselines.item()
    assert "It does not" in tables["models"].verdict.item()


def test_that_bound_is_broken_once_selection_sees_all_the_data(noise, monkeypatch):
    data = noise.dataset()
    everyone = selection.gains(data.values, data.target[:, None], 10, 3, 0)
    monkeypatch.setattr(candidates.Trainer, "gains", lambda self, groups: everyone)
    _, tables = noise.run(trees=10, candidate="weighted")
    assert score(tables).value > 0.1


def test_held_out_scores_and_features_cannot_reach_their_folds_model():
    data = simulate(12, sessions=2, takes=1).dataset()
    settings = model_settings(min_icc=0.3)
    rows, probe = np.flatnonzero(data.speakers < 9), data.values[-3:].copy()

    def predictions():
        fit = training.train(data, rows, settings)
        predictor = fit.predictors["all"]
        return predictor.apply(
            fit.scaler.apply(probe), data.tasks[-3:], False
        ), predictor.half_width

    before = predictions()
    data.values[data.speakers >= 9] = 1e6
    data.__dict__["target"] = np.where(data.speakers >= 9, -1e6, data.target)
    np.testing.assert_array_equal(predictions()[0], before[0])
    assert predictions()[1] == before[1]


def test_seven_inputs_share_recordings_and_find_the_planted_one(seven_way):
    _, tables = seven_way
    held_out = tables["predictions"].query("protocol == 'speaker'").groupby("inputs").recording_id
    assert set(held_out.groups) == {
        *("acoustic", "lips", "tongue", "acoustic+lips", "acoustic+tongue", "lips+tongue", "all")
    }
    assert held_out.agg(tuple).nunique() == 1
    assert score(tables, inputs="tongue").value > 0.7 > 0.2 > score(tables, inputs="lips").value
    paired = score(tables, table="score_differences", inputs="tongue", against="lips")
    gap = score(tables, inputs="tongue").value - score(tables, inputs="lips").value
    assert 0 < paired.low < paired.difference == pytest.approx(gap)
    assert tables["models"].verdict.item().endswith("the mean and also age alone.")
    selected = tables["selected_features"]
    np.testing.assert_allclose(selected.groupby("inputs").weight_pct.sum(), 100)
    best = selected.query("inputs == 'all' and rank == 1").iloc[0]
    assert best.input_group == "tongue" and best.feature < "f00005" and best.folds_selected >= 4


def test_speaker_scores_are_pooled_and_the_papers_are_averaged_and_labelled(seven_way):
    from sklearn.metrics import r2_score

    _, tables = seven_way
    rows = tables["predictions"].query("inputs == 'all'")
    rows = rows.merge(tables["training_rows"][["protocol", "recording_id", "fold"]])
    paper, speaker = (part for _, part in rows.groupby("protocol"))
    assert speaker.groupby("participant_id").fold.nunique().max() == 1
    assert score(tables).value == pytest.approx(r2_score(speaker.actual, speaker.predicted_alone))
    means = speaker.groupby("participant_id")[["actual", "predicted"]].mean()
    by_participant = r2_score(means.actual, means.predicted)
    assert score(tables, level="participant").value == pytest.approx(by_participant)
    by_fold = [r2_score(fold.actual, fold.predicted) for _, fold in paper.groupby("fold")]
    assert len(by_fold) == 3
    assert score(tables, protocol="paper").value == pytest.approx(np.mean(by_fold))
    assert paper.low.isna().all() and speaker.low.notna().all()
    for table in tables.values():
        if "protocol" in table:
            assert (table.is_valid_for_new_speakers == (table.protocol == "speaker")).all()


def test_every_estimate_is_inside_its_interval(seven_way):
    _, tables = seven_way
    for name in ("model_scores", "baseline_scores", "score_differences"):
        table = tables[name].rename(columns={"difference": "value"})
        assert table.value.between(table.low, table.high).all()


def test_a_recording_is_predicted_from_the_inputs_that_it_has(seven_way):
    model, _ = seven_way
    values = np.zeros((4, len(model.columns)), np.float32)
    groups = np.array([column.group for column in model.columns])
    values[1, groups != "acoustic"] = np.nan
    values[2] = np.nan
    values[3] = 50
    found = model.predict(values, ["phrase"] * 4)
    assert found.inputs.fillna("").tolist() == ["all", "acoustic", "", "all"]
    assert found.predicted.isna().tolist() == [False, False, True, False]
    assert found.warning[:2].isna().all() and "Unlike the training data" in found.warning[3]


def coverage(seed, speakers):
    everyone = simulate(speakers + 400, takes=4, seed=seed)
    model, _ = everyone.subset(slice(speakers * 4)).run()
    new, covered = everyone.recordings[speakers * 4 :], []
    for given in (new, new[::4]):  # whole sessions, and one recording of each
        found = predict_recordings(model, given, everyone.sources().read)
        assert found.warning.notna().mean() < 0.05
        covered.append(found.score.between(found.low, found.high).mean())
    return covered


def test_intervals_cover_new_speakers():
    for covered in np.mean([coverage(seed, 40) for seed in range(3)], axis=0):
        assert 0.85 <= covered <= 0.96


@pytest.mark.long
@pytest.mark.parametrize("speakers", [20, 40, 100])
def test_intervals_cover_new_speakers_of_many_studies(speakers):
    for found in np.transpose([coverage(seed, speakers) for seed in range(20)]):
        print(f"{speakers} speakers: {found.mean():.3f}, {found.min():.3f} to {found.max():.3f}")
        assert 0.85 <= found.mean() <= 0.96


@pytest.mark.parametrize("shape", [np.positive, np.square])
def test_the_default_leaves_ridge_for_one_telling_feature_among_many(shape):
    speakers = simulate(100, takes=1, widths={"acoustic": 400}, signal=())
    noise = np.random.default_rng(1).normal(0, 0.2, 100)
    speakers.recordings["score"] = shape(speakers.values["acoustic"][:, 7]) + noise
    _, tables = speakers.run()
    assert score(tables).value > 0.6 and "boosting selected" in tables["models"].method.item()


def test_threads_change_nothing(monkeypatch):
    speakers = simulate(10, takes=2)
    _, alone = speakers.run()
    monkeypatch.setattr(validation, "WORTH_THREADS", 0)
    pd.testing.assert_frame_equal(speakers.run()[1]["predictions"], alone["predictions"])


def test_too_few_participants_for_intervals_is_said():
    _, tables = simulate(5, takes=1).run()
    assert tables["predictions"].low.isna().all()
    assert tables["predictions"].predicted.notna().all()
    assert "Too few participants" in tables["models"].interval_note.item()


def test_the_order_of_recordings_changes_nothing():
    speakers = simulate(10)
    shuffled = speakers.subset(np.random.default_rng(1).permutation(40))
    first, second = (each.run(trees=5)[1] for each in (speakers, shuffled))
    for name, table in first.items():
        pd.testing.assert_frame_equal(table, second[name], check_exact=True)


@pytest.mark.parametrize("labels", [["control", "ALS"], ["control", "ALS", "PD"]])
def test_classes(labels):
    speakers = simulate(30, takes=2, signal=())
    planted = np.arange(60) // 2 % len(labels)
    speakers.recordings["score"] = np.array(labels)[planted]
    speakers.values["acoustic"][:, :9] += 2 * (planted[:, None] == np.arange(9) // 3)
    _, tables = speakers.run(trees=10)
    assert score(tables, "auc", level="participant").value > 0.9
    assert score(tables, "balanced_accuracy").value > 0.75
    assert score(tables, "auc", "baseline_scores").value == 0.5
    found = tables["predictions"]
    assert set(found.predicted_label) == set(labels)
    if len(labels) == 2:
        assert ((found.probability > 0.5) == (found.predicted_label == "ALS")).all()
        assert ((found.actual == 1) == (found.actual_label == "ALS")).all()


def test_the_smallest_classes_and_fewest_folds_still_train():
    speakers = simulate(6, takes=1)
    speakers.recordings["score"] = ["a", "b"] * 3
    assert speakers.run(folds=2)[1]["predictions"].probability.between(0, 1).all()


def test_a_model_that_only_rediscovers_age_does_not_beat_it():
    speakers = simulate(30, takes=1)
    speakers.participants["age"] = speakers.recordings.score / 2
    _, tables = speakers.run(candidate="linear", trees=5)
    assert tables["models"].verdict.item().endswith("It does not beat age alone.")
    assert tables["models"].candidate.item() == "linear"


def test_min_icc_keeps_only_features_that_repeat():
    speakers = simulate(20, sessions=3, takes=1)
    speakers.values["acoustic"][:, 10:] = np.random.default_rng(2).normal(size=(60, 10))
    model, tables = speakers.run(min_icc=0.6, candidate="linear", trees=5)
    assert tables["selected_features"].feature.max() < "f00010"
    (term,) = model.predictors["all"].terms
    assert term.weights[:5].all() and not term.weights[10:].any()
    with pytest.raises(InputError, match="at least two scored sessions"):
        simulate(10).run(min_icc=0.5)


def test_features_may_mean_opposite_things_in_two_tasks():
    speakers = simulate(24, takes=2, widths={"acoustic": 8})
    speakers.recordings["task"] = ["vowel", "sentence"] * 24
    speakers.values["acoustic"][1::2] = 3 - speakers.values["acoustic"][1::2]
    model, tables = speakers.run(candidate="linear", trees=5)
    assert score(tables).value > 0.7 and "for each task" in tables["models"].method.item()
    found = predict_recordings(model, speakers.recordings[1:], speakers.sources().read)
    assert np.std(found.predicted - found.score) < 0.4 * found.score.std()
