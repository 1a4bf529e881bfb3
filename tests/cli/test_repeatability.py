import io

import pandas as pd
import pytest
from typer.testing import CliRunner

from mixed_model import REFERENCE
from speechmart.cli.main import app
from speechmart.problems import InputError

RATINGS = (REFERENCE / "shrout_fleiss.csv").read_text()
KEYS = ["--participant", "participant", "--occasion", "occasion"]


@pytest.fixture
def invoke(tmp_path):
    def run(text, *options):
        (tmp_path / "table.csv").write_text(text)
        arguments = ["repeatability", str(tmp_path / "table.csv"), *KEYS, *map(str, options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return run


def rows(result):
    return pd.read_csv(io.StringIO(result.stdout))


def test_prints_a_short_table(invoke):
    printed = invoke(RATINGS).stdout
    assert all(text in printed for text in ("0.289764", "poor to good", "undated"))


def test_a_table_as_people_type_it_gives_the_same_result(invoke):
    typed = "Ratings\n\n" + RATINGS.replace(",", ";").replace("T1;1;9", "t1;01;9,0").title()
    found, clean = (rows(invoke(text, "--format=csv")) for text in (typed, RATINGS))
    pd.testing.assert_frame_equal(found.drop(columns="feature"), clean.drop(columns="feature"))


def test_a_code_for_a_missing_value_is_an_empty_cell(invoke):
    coded, empty = (
        invoke(RATINGS.replace("T1,1,9", f"T1,1,{c}"), "--format=csv") for c in (-99, "")
    )
    assert coded.stdout == empty.stdout
    assert "cell C2 (rating): -99" in coded.stderr


def test_codes_that_differ_only_in_zeros_are_not_merged(invoke):
    with pytest.raises(InputError, match="01 and 001 may be one person or two"):
        invoke(RATINGS.replace("T1,", "01,").replace("T2,", "001,"))


def test_dates_in_any_spelling_keep_their_order(invoke):
    table = pd.read_csv(io.StringIO(RATINGS))
    dates = pd.Timestamp("2024-01-30") + pd.to_timedelta(table.occasion, "D")
    text = table.assign(occasion=dates.dt.strftime("%d/%m/%Y")).to_csv(index=False)
    found, clean = (rows(invoke(text, "--format=csv")) for text in (text, RATINGS))
    assert found.trend[0] == pytest.approx(clean.trend[0])
    assert rows(invoke(text, "--format=csv", "--window-days=3")).n_sessions[0] == 18


def test_text_cannot_become_a_formula(invoke, tmp_path):
    invoke(RATINGS.replace("rating", "=1+1"), "--output", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").feature[0] == "'=1+1"


def test_plans_a_trial(invoke):
    options = ["--show=trial_plans", "--difference=1", "--sd-change=1", "--format=csv"]
    undated = invoke(RATINGS, *options)
    assert rows(undated).status[0] == "undated_error"
    assert "unknown date" in undated.stderr and "--trust-retests" in undated.stderr
    assert rows(invoke(RATINGS, *options, "--trust-retests")).n_per_arm[0] == 49


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (RATINGS.replace("T1,2,2", "T1,2,two"), [], "cell C3"),
        (RATINGS.replace("T1,2,2", ",2,2"), [], "cell A3"),
        (RATINGS.replace("occasion", "visit"), [], "no column 'occasion'"),
        ("participant,occasion\nA,1\n", [], "no numeric column"),
        (RATINGS, ["--window-days=7"], "no dates or days"),
        (RATINGS, ["--max-sessions=1"], "--max-sessions"),
        (RATINGS, ["--show=nothing"], "choose from change_flags"),
        (RATINGS, ["--cohort=occasion"], "more than one cohort"),
    ],
)
def test_a_fault_is_named(invoke, text, options, message):
    with pytest.raises(InputError, match=message):
        invoke(text, *options)


def test_the_table_is_never_overwritten(invoke, tmp_path):
    with pytest.raises(InputError, match="overwrite"):
        invoke(RATINGS, "--output", tmp_path / "table.csv")
