import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import simulated_trials as trials
from speechmart.cli.main import app
from speechmart.problems import InputError


@pytest.fixture
def invoke(tmp_path):
    rng = np.random.default_rng(0)
    frame = trials.weak_signals(rng, trials.scheduled(24, [0, 3, 6]), -0.3, weak=4, total=6)
    frame = frame.assign(
        day=pd.Timestamp("2024-01-20") + pd.to_timedelta(frame.day + frame.who, "D"),
        Arm=np.array(["Placebo", "=active"])[frame.who % 2],
        Age=50 + frame.who + frame.day // 100,
        Sex=np.array(list("FFM"))[frame.who % 3],
        score=frame.weak0.round(),
    )
    frame.to_csv(tmp_path / "t.csv", index=False, sep=";", decimal=",", date_format="%d.%m.%Y")

    def run(*options):
        keys = ["--participant", "who", "--day", "day", "--format", "csv"]
        arguments = ["progression", str(tmp_path / "t.csv"), *keys, *map(str, options)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return pd.read_csv(io.StringIO(result.stdout))

    return run


def test_age_and_sex_are_covariates_and_not_features(invoke):
    found = invoke().set_index("feature")
    assert list(found.index) == ["weak0", "weak1", "weak2", "weak3", "noise0", "noise1", "score"]
    assert found.slope_per_month[:4].mean() == pytest.approx(-0.3, abs=0.03)
    compared = ["--compare", "arm=placebo", "--show", "group_differences"]
    adjusted = invoke(*compared)
    assert set(adjusted.level) == {"'=active"} and set(adjusted.df) == {20}
    assert set(invoke(*compared, "--adjust", "none").df) == {22}


def test_a_composite_is_saved_once_and_applied(invoke, tmp_path):
    saved = tmp_path / "speech.toml"
    assert "score" not in set(
        invoke("--score", "score", "--save-composite", saved, "--show", "composite_weights").feature
    )
    found = invoke("--composite", saved, "--compare", "Arm=Placebo", "--show", "slope_differences")
    assert found.feature.iloc[-1] == "speech"
    with pytest.raises(InputError, match="never overwritten"):
        invoke("--save-composite", saved)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--compare arm", "such as arm=placebo"),
        ("--compare arm=sham", "it has =active, Placebo"),
        ("--compare score=0", "more than one score"),
        ("--adjust site", "no column 'site'"),
        ("--anchor score=0", "--anchor: give the change"),
        ("--score Arm", "must hold numbers"),
        ("--visit-months 6", "two different times"),
        ("--slowing 30", "--slowing: .* less than or equal to 1"),
        ("--show slope_differences", "needs --compare"),
        ("--show endpoint", "choose from .*endpoints"),
    ],
)
def test_mistakes_are_explained(invoke, options, message):
    with pytest.raises(InputError, match=message):
        invoke(*options.split())
