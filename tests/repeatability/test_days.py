"""An error counts as day-to-day only where it was measured across days."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mixed_model import as_frame, crossed, simulate
from speechmart.repeatability import analyse, estimate, icc_of
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.warehouse.plain_table import table_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
TRIAL = {"name": "t", "difference": 1, "sd_change": 1}


def twice_a_day(days, day_sd=3.3, session_sd=0.5):
    """Forty stable people, with two sessions on each day that share that day's state."""
    rng = np.random.default_rng(0)
    people, times = crossed(40, 2 * len(days))
    state = day_sd * rng.normal(size=(40, len(days), 20))[people, times // 2]
    values = simulate(rng, people, times, 20, (3, 0, session_sd)) + state
    return as_frame(people, times, values, day=np.array(days)[times // 2])


def run(frame, day="day", **settings):
    return analyse(frame, "who", "when", day=day, settings=RepeatabilitySettings(**settings))


@pytest.mark.parametrize("kind", ["within_day", "undated"])
def test_a_doubtful_error_is_named_and_unused_until_it_is_trusted(kind):
    frame, options = twice_a_day([0, 90, 180]), {"trials": [TRIAL]}
    if kind == "undated":
        frame, options = frame.drop(columns="day"), options | {"day": None, "max_sessions": 2}
    found = run(frame, **options)
    assert (found.tables["repeatability"].icc > 0.95).all()
    assert f"{kind}_error" in set(found.tables["repeatability_problems"].code)
    for name in ("repeatability", "design_advice", "trial_plans", "repeatability_shares"):
        assert set(table_of(found, name).retest_kind) == {kind}
    changes = table_of(found, "changes")
    if kind == "undated":
        assert changes.is_flagged.isna().all()
    else:  # the scatter over the months gives a day-to-day error instead
        assert set(changes.error_source) == {"residual"} and changes.is_flagged.mean() < 0.07
    assert set(found.tables["trial_plans"].status) == {f"{kind}_error"}
    assert found.tables["trial_plans"].n_per_arm.isna().all()

    trusted = run(frame, **options, trust_retests=True)
    assert set(trusted.tables["repeatability"].retest_kind) == {kind}
    assert table_of(trusted, "changes").is_flagged.notna().all()
    assert set(trusted.tables["trial_plans"].status) == {"ok"}


@pytest.mark.parametrize(("day_sd", "session_sd"), [(3.3, 0.5), (0, 2)])
def test_with_other_days_too_the_day_is_the_occasion(day_sd, session_sd):
    frame = twice_a_day([0, 3, 7, 90, 180], day_sd, session_sd)
    found = run(frame)
    early = frame[frame.day < 14]
    expected = icc_of(early.filter(like="f"), early.who, early.day)
    np.testing.assert_allclose(found.tables["repeatability"].icc, expected, atol=1e-6)
    assert set(found.tables["repeatability"].retest_kind) == {"between_days"}
    changes = table_of(found, "changes")
    assert (len(changes), set(changes.n_baseline)) == (40 * 2 * 20, {3})
    assert 0.03 < changes.is_flagged.mean() < 0.07


def test_every_way_of_giving_the_days_reads_them_alike():
    frame = twice_a_day([0, 3, 7, 90])
    hours = frame.day + 0.3 + frame.when % 2 / 4
    stamps = pd.Timestamp("2024-03-01") + pd.to_timedelta(hours, "D")
    expected = run(frame).tables["repeatability"].icc
    for days in (hours, stamps, stamps.astype(str)):
        for occasion in ("day", None):
            table = frame.drop(columns="when").assign(day=days)
            found = analyse(table, "who", occasion, day="day").tables["repeatability"]
            np.testing.assert_allclose(found.icc, expected)
    assert set(run(frame, window_days=np.inf).tables["repeatability"].n_sessions) == {160}


def test_rows_with_no_occasion_are_repeats_in_their_order():
    people, times = crossed(8, 3)
    frame = as_frame(people, times, simulate(np.random.default_rng(1), people, times, 3))
    found = estimate(frame.sort_values("when").drop(columns="when"), "who")
    pd.testing.assert_frame_equal(found, estimate(frame, "who", "when"))


@pytest.mark.parametrize("settings", [{"occasion": "date"}, {}])
def test_trials_count_the_variance_of_dates_that_people_do_not_share(settings):
    rng = np.random.default_rng(2)
    people, visits = crossed(120, 4)
    days = visits + rng.integers(60, size=120)[people]
    dates = (pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")).astype(str)
    frame = as_frame(people, dates, simulate(rng, people, days, 20, (2, 1, 1)))
    planned = int(
        run(frame, None, trials=[TRIAL], **settings).tables["trial_plans"].n_per_arm.mean()
    )
    # A change holds the true change, and two dates' and two sessions' errors, each of variance 1.
    arms = rng.normal([[[0]], [[1]]], np.sqrt(5), (2, planned, 3000))
    assert 0.75 < (stats.ttest_ind(*arms).pvalue < 0.05).mean() < 0.85
