import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from speechmart.problems import InputError
from speechmart.repeatability import analyse
from speechmart.repeatability.retests import choose_retests
from speechmart.settings.repeatability import RepeatabilitySettings


def recordings(days, **columns):
    """One recording a session. `days` lists each participant's, with None for no date."""
    rows = [(who, str(n), n, day) for who in days for n, day in enumerate(days[who], 1)]
    frame = pd.DataFrame(rows, columns=["participant_id", "session_id", "occasion", "day"])
    usual = {"cohort": "all", "task": "a", "item": "1", "device": None, "is_usable": True}
    return frame.astype({"day": float}).assign(**usual | {"session_date": pd.NaT} | columns)


def choose(frame, **settings):
    return choose_retests(frame, RepeatabilitySettings(**settings))


def reasons(retests):
    return list(retests.sessions.reason.fillna("used"))


def test_the_window_runs_from_each_first_usable_session():
    frame = recordings({"A": [-3, 10, 11], "B": [0, 50, 63]})
    frame.loc[3, "is_usable"] = False
    assert reasons(choose(frame)) == ["used", "used", "after_window", "excluded", "used", "used"]


def test_both_designs_of_the_paper_by_cohort():
    daily = recordings({"A": [0, 6, 7]}, cohort="als")
    weekly = recordings({"B": [0, 7, 13, 20], "C": [0, 14]}, cohort="FTD")
    pairs = {"window_days": 14, "min_sessions": 2, "max_sessions": 2}
    found = choose(pd.concat([weekly, daily]), window_days=7, cohorts={"ftd": pairs})
    assert reasons(found) == [
        *["used", "used", "beyond_max_sessions", "after_window"],
        *["too_few_sessions", "after_window"],
        *["used", "used", "after_window"],
    ]
    assert list(found.designs.retest_window) == [
        "first 2 sessions in the first 14 days",
        "first 7 days",
    ]


def test_with_no_dates_seven_sessions_count_and_a_window_is_an_error():
    frame = recordings({"A": [None] * 8})
    found = choose(frame)
    assert reasons(found) == ["used"] * 7 + ["beyond_max_sessions"]
    assert found.designs.retest_window[0] == "no window: first 7 sessions"
    assert found.sessions.is_follow_up.sum() == 1
    with pytest.raises(InputError, match="no dates or days"):
        choose(frame, window_days=7)
    with pytest.raises(InputError, match="needs dates"):
        choose(frame, occasion="date")


def test_an_undated_session_among_dated_ones_is_left_out_and_reported():
    found = choose(recordings({"A": [0, None, 2]}))
    assert reasons(found) == ["used", "no_date", "used"]
    assert [problem.code for problem in found.problems] == ["no_date"]


def test_a_new_device_and_missing_items_are_flagged_but_used():
    first = recordings({"A": [0, 1, 2], "B": [0, 1]}, device=["x", "x", "y", "y", np.nan])
    found = choose(pd.concat([first, first.assign(item="2").drop(1)]))
    assert found.sessions.is_used.all()
    assert list(found.sessions.is_device_change) == [False, False, True, False, False]
    assert list(found.sessions.lacks_items) == [False, True, False, False, False]
    assert {problem.code for problem in found.problems} == {"device_change", "lacks_items"}


def test_copied_audio_counts_only_in_its_first_session():
    frame = recordings({"A": [0, 1, 2, 90], "B": [0, 1]}).assign(recording_id=list("abcdef"))
    other_task = frame[1:2].assign(task="b", recording_id="g")
    second_take = frame[4:5].assign(recording_id="h")
    pairs = pd.DataFrame(map(tuple, ["ac", "da", "fa", "gb", "eh"]))
    pairs.columns = ["recording_id", "other_recording_id"]
    frame = pd.concat([frame, other_task, second_take])
    found = choose_retests(frame, RepeatabilitySettings(), same_takes=pairs)
    copied = "copied_audio"
    assert reasons(found) == ["used", "used", copied, copied, "used", copied, "used"]
    assert not found.sessions.is_follow_up.any()
    assert [problem.code for problem in found.problems] == [copied, copied]


def test_limits_count_days_and_each_task_has_its_own_kind_of_retest():
    days = dict.fromkeys("ABC", (0, 0, 3, 5))
    first_day = recordings(dict.fromkeys("ABC", (0, 0)), task="b")
    found = choose(pd.concat([recordings(days), first_day]), max_sessions=2).sessions
    own = found[found.participant_id == "A"]
    assert list(own.visit) == [1, 1, 2, 3, 1, 2]
    assert list(own.is_used) == [True, True, True, False, True, True]
    assert list(own.retest_kind) == ["between_days"] * 4 + ["within_day"] * 2


def test_rotating_pictures_lack_nothing():
    assert not choose(recordings({"A": [0, 1, 2]}, item=["x", "y", "z"])).problems


def test_a_group_needs_all_its_tasks():
    frame = recordings({"A": [0, 1, 2]})
    found = choose(pd.concat([frame, frame.assign(task="b")[:2]]), task_groups={"g": ["A", "b"]})
    assert reasons(found)[-3:] == ["used", "used", "lacks_task"]


def test_names_that_match_nothing_are_reported():
    found = choose(recordings({"A": [0, 1]}), cohorts={"x": {}}, task_groups={"g": ["a", "y"]})
    assert {problem.code for problem in found.problems} == {"unknown_cohort", "unknown_task"}


@pytest.mark.parametrize(
    "settings",
    [
        {"max_sessions": 2, "cohorts": {"x": {"min_sessions": 3}}},
        {"trials": [{"name": "t", "sd_change": 0}]},
        {"trials": [{"name": "t", "difference": 1, "slowing": 0.3}]},
        {"task_groups": {"g": ["a"]}},
    ],
)
def test_settings_that_make_no_sense_are_refused(settings):
    with pytest.raises(ValidationError):
        RepeatabilitySettings(**settings)


def test_a_cohort_in_which_nobody_has_enough_sessions_has_no_retest():
    frame = pd.DataFrame({"who": list("AABBCC"), "day": [0, 90] * 3, "x": [1, 2, 3, 5, 7, 6.0]})
    tables = analyse(frame, "who", day="day", settings=RepeatabilitySettings(min_sessions=2)).tables
    assert tables["repeatability"][["n_sessions", "status"]].values.tolist() == [[0, "no_retest"]]
    assert tables["repeatability_problems"].code.tolist() == ["no_retest"]
