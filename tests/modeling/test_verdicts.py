"""A verdict claims only what the data can show."""

import numpy as np
import pandas as pd
import pytest

from model_data import model_settings, score, simulate
from speechmart.modeling import experiment
from speechmart.modeling.folds import speaker_ids
from speechmart.modeling.unscored import predict_recordings
from speechmart.problems import InputError


def verdict(tables):
    return tables["models"].verdict.item()


def test_a_chain_of_links_is_one_speaker():
    links = pd.DataFrame([("d", "x"), ("x", "b"), ("e", "e")])
    assert speaker_ids(pd.Series([*"abcdeb"]), links).tolist() == [*"abcbeb"]


def test_one_person_under_two_ids_is_never_on_both_sides():
    speakers = simulate(20, sessions=2, takes=1, signal=())
    first = speakers.recordings.participant_id
    speakers.recordings["participant_id"] = first + "-" + speakers.recordings.session_id
    assert score(speakers.run()[1]).value > 0.3  # the noise is learnt by recognising voices
    speakers.links = [(f"{name}-0", f"{name}-1") for name in first.unique()]
    _, tables = speakers.run()
    folds = tables["training_rows"]
    assert folds.groupby(folds.participant_id.str[:5]).fold.nunique().max() == 1
    assert score(tables).value < 0.1 and not tables["models"].beats_baselines.item()
    with pytest.raises(InputError, match=r"has 4\. Those who share a code or a take count as one"):
        speakers.subset(slice(8)).dataset()


def test_beating_the_training_mean_is_not_enough(monkeypatch):
    speakers = simulate(30, takes=1, signal=())
    far_off = {"mean": np.full((30, 1), 1e3)}
    monkeypatch.setattr(experiment, "predict_baselines", lambda *arguments: far_off)
    _, tables = speakers.run()
    assert score(tables).value < 0
    assert verdict(tables).endswith("It does not beat guessing the mean.")


@pytest.mark.parametrize(
    ("known", "baseline", "ending"),
    [
        (30, "age_sex", "It does not beat age and sex alone."),
        (18, "age_sex", "It does not beat age and sex alone (known for 18 participants)."),
        (3, "sex", "It beats guessing the mean and also sex alone."),
    ],
)
def test_a_baseline_is_named_and_judged_by_the_data_that_it_had(known, baseline, ending):
    speakers = simulate(30, takes=1)
    speakers.participants["age"] = speakers.recordings.score[:known] / 2
    speakers.participants["sex"] = ["F", "M"] * 15
    _, tables = speakers.run(candidate="linear")
    assert set(tables["baseline_scores"].baseline) == {"mean", baseline}
    assert verdict(tables).endswith(ending)


def aging(own_part):
    """The score follows age and site, and `own_part` times something that only the voice knows."""
    speakers, random = simulate(50, takes=2), np.random.default_rng(3)
    age, site = random.uniform(40, 85, 50), np.arange(50) % 3
    speakers.participants = speakers.participants.assign(age=age, Site=np.array([*"ABC"])[site])
    speakers.values["acoustic"][:, 5:10] += age.repeat(2)[:, None] / 10
    others = 10 * age + 50 * (site == 1) + random.normal(0, 10, 50)
    speakers.recordings["score"] = others.repeat(2) + own_part * speakers.recordings.score
    return speakers


def test_a_voice_that_only_tells_age_adds_nothing_to_it():
    _, tables = aging(0).run(covariates=["age", "site"], candidate="linear")
    assert score(tables).value > 0.98 > score(tables, inputs="voice").value > 0.5
    assert verdict(tables).endswith("The voice adds nothing to age and site.")
    assert not tables["models"].beats_baselines.item()


def test_a_voice_can_add_to_covariates_that_it_could_not_beat():
    speakers = aging(1)
    speakers.participants.loc[0, "age"] = np.nan
    problems = []
    data = speakers.dataset(problems, covariates=["age", "site"])
    assert [problem.code for problem in problems] == ["missing_covariate"]
    model, tables = speakers.run(covariates=["age", "site"])
    alone = score(tables, table="baseline_scores", baseline="covariates").value
    assert score(tables, inputs="voice").value < alone < score(tables).value
    assert verdict(tables).endswith("It beats guessing the mean. The voice adds to age and site.")
    assert tables["models"].beats_baselines.item()
    assert set(tables["selected_features"].feature_set) == {"acoustic"}
    new = data.recordings[:6].assign(**{"covariate:site": [*"bbZZ", None, None]})
    found = predict_recordings(model, new, speakers.sources().read)
    assert found.inputs.tolist() == ["all"] * 2 + ["voice"] * 4


def test_bad_covariates_are_named():
    with pytest.raises(InputError, match="Did you mean `Site`"):
        aging(0).dataset(covariates="sitee")
    with pytest.raises(InputError, match="No scored recording has the covariate `sex`"):
        aging(0).dataset(covariates="sex")
    with pytest.raises(ValueError, match="cannot be a covariate"):
        model_settings(covariates=["Y"])
