"""Which sessions count as retests, and why the others do not."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from speechmart.keys import canonical_id
from speechmart.problems import InputError, Problem
from speechmart.settings.repeatability import RepeatabilitySettings, RetestDesign

WINDOW_DAYS = 14.0
UNDATED_SESSIONS = 7
SESSION = ["participant_id", "session_id"]
NAMED_IN_MESSAGE = 5


class Retests(NamedTuple):
    designs: pd.DataFrame  # a row for each cohort
    tasks: pd.DataFrame  # each task or group, and the recorded tasks in it
    sessions: pd.DataFrame  # a row for each session and task or group
    problems: list[Problem]


def choose_retests(
    recordings: pd.DataFrame, settings: RepeatabilitySettings, *, is_study: bool = True
) -> Retests:
    """Outside a study, no limit applies unless it is set."""
    tasks = _tasks(recordings, settings)
    sessions = _sessions(recordings, tasks)
    cohorts = set(recordings.cohort.str.casefold())
    problems = [
        Problem("warning", "unknown_cohort", f"[repeatability.cohorts.{name}] matches no cohort")
        for name in settings.cohorts
        if name.casefold() not in cohorts
    ]
    problems += [
        Problem("warning", "unknown_task", f"The task group {group} names {task}, never recorded")
        for group, task in zip(tasks.task, tasks.recorded_task, strict=True)
        if not recordings.task.eq(task).any()
    ]
    if settings.window_days and len(recordings) and recordings.day.isna().all():
        raise _needs_days("the sessions")
    designs, parts = [], []
    for cohort, rows in sessions.groupby("cohort"):
        design = _resolve(str(cohort), rows, settings, is_study)
        designs.append({"cohort": cohort, "retest_window": _in_words(design)} | design.model_dump())
        parts.append(_judge(rows, design))
        problems += _problems(str(cohort), parts[-1], design, is_study)
    columns = ["cohort", "retest_window", *RetestDesign.model_fields]
    judged = pd.concat(parts or [_judge(sessions, settings)], ignore_index=True)
    return Retests(pd.DataFrame(designs, columns=columns), tasks, judged, problems)


def _tasks(recordings: pd.DataFrame, settings: RepeatabilitySettings) -> pd.DataFrame:
    recorded = {task.casefold(): task for task in recordings.task.unique()}
    rows = [(task, task, False) for task in sorted(recordings.task.unique())]
    for group, members in settings.task_groups.items():
        if group.casefold() in recorded:
            message = f"[repeatability] task_groups: {group!r} is a task; give the group a new name"
            raise InputError(message, "bad_setting")
        named = {recorded.get(task.casefold(), task) for task in members}
        rows += [(group, task, True) for task in sorted(named)]
    frame = pd.DataFrame(rows, columns=["task", "recorded_task", "is_group"])
    return frame.astype({"task": "str", "recorded_task": "str", "is_group": bool})


def _sessions(recordings: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """The clock starts at a participant's first session that has a usable recording."""
    rows = recordings.rename(columns={"task": "recorded_task"}).merge(tasks, on="recorded_task")
    keys = [*SESSION, "task"]
    sessions = rows.drop_duplicates(keys)[[*keys, "cohort", "occasion", "session_date", "day"]]
    usable = rows[rows.is_usable]
    counts = (
        usable.assign(item=usable.groupby(["recorded_task", "item"]).ngroup())
        .groupby(keys, as_index=False)
        .agg(
            n_recordings=("item", "size"),
            n_items=("item", "nunique"),
            n_tasks=("recorded_task", "nunique"),
            n_devices=("device", "nunique"),
            device=("device", "first"),
        )
    )
    visits = usable.drop_duplicates(SESSION)[[*SESSION, "occasion", "day"]]
    by_person = visits.groupby("participant_id")
    numbers = visits[SESSION].assign(number=by_person.occasion.rank(method="first"))
    sessions = sessions.merge(counts, "left", on=keys).merge(numbers, "left", on=SESSION)
    sessions = sessions.fillna({"n_recordings": 0, "n_items": 0})
    return sessions.assign(
        elapsed_days=sessions.day - sessions.participant_id.map(by_person.day.min()),
        lacks_task=sessions.n_tasks < sessions.task.map(tasks.task.value_counts()),
    ).sort_values(["task", "participant_id", "occasion"])


def _needs_days(whose: str) -> InputError:
    return InputError(
        f"window_days is set, but {whose} have no dates or days. Give them some, "
        "or limit the retests with max_sessions instead.",
        "bad_setting",
    )


def _resolve(
    cohort: str, sessions: pd.DataFrame, settings: RepeatabilitySettings, is_study: bool
) -> RetestDesign:
    design = settings.for_cohort(cohort)
    if design.occasion == "date" and sessions.session_date.isna().all():
        message = f'occasion = "date" needs dates, and cohort {cohort} has none; use "visit"'
        raise InputError(message, "bad_setting")
    changes: dict[str, Any] = {}
    if sessions.day.isna().all():
        if design.window_days != settings.window_days:
            raise _needs_days(f"the sessions of cohort {cohort}")
        changes["window_days"] = None
        if is_study and not design.max_sessions:
            changes["max_sessions"] = max(UNDATED_SESSIONS, design.min_sessions)
    elif is_study:
        changes["window_days"] = design.window_days or WINDOW_DAYS
    return design.model_copy(update=changes)


def _in_words(design: RetestDesign) -> str:
    sessions = f"first {design.max_sessions} sessions" if design.max_sessions else ""
    if not design.window_days:
        return f"no window: {sessions or 'every session'}"
    days = f"first {design.window_days:g} days"
    return f"{sessions} in the {days}" if sessions else days


def _judge(sessions: pd.DataFrame, design: RetestDesign) -> pd.DataFrame:
    is_undated = sessions.day.isna() & bool(design.window_days)
    if design.occasion == "date":
        is_undated |= sessions.session_date.isna()
    rules = {
        "excluded": sessions.n_recordings == 0,
        "lacks_task": sessions.lacks_task,
        "no_date": is_undated,
        "after_window": sessions.elapsed_days >= (design.window_days or np.inf),
        "beyond_max_sessions": sessions.number > (design.max_sessions or np.inf),
    }
    reason = pd.Series(np.select(list(rules.values()), list(rules), ""), sessions.index)
    is_baseline = reason == ""
    person = [sessions.participant_id, sessions.task]
    is_enough = is_baseline.groupby(person).transform("sum") >= design.min_sessions
    reason = reason.mask(is_baseline & ~is_enough, "too_few_sessions")

    items = sessions.n_items.where(is_baseline)
    usual = items.groupby(sessions.task).transform("median")
    expected = np.fmax(usual, items.groupby(person).transform("max"))
    first_device = sessions.device.where(is_baseline).groupby(person).transform("first")
    is_other = sessions.device.notna() & first_device.notna() & (sessions.device != first_device)
    levels = {"visit": "occasion", "date": "session_date", "label": "session_id"}
    return sessions.assign(
        occasion_level=sessions[levels[design.occasion]]
        .astype("str")
        .map(canonical_id, na_action="ignore"),
        is_used=reason == "",
        reason=reason.mask(reason == ""),
        is_baseline=is_baseline,
        is_follow_up=reason == ("after_window" if design.window_days else "beyond_max_sessions"),
        lacks_items=(sessions.n_items > 0) & (sessions.n_items < expected),
        is_device_change=is_other | (sessions.n_devices > 1),
    )


def _problems(
    cohort: str, sessions: pd.DataFrame, design: RetestDesign, is_study: bool
) -> list[Problem]:
    used, problems = sessions[sessions.is_used], []
    for code, rows, what in [
        ("device_change", used[used.is_device_change], "a change of device counts as error"),
        ("lacks_items", used[used.lacks_items], "missing items make the mean less comparable"),
        ("no_date", sessions[sessions.reason == "no_date"], "no date, so not used as a retest"),
    ]:
        for person, own in rows.groupby("participant_id"):
            labels = list(own.session_id.unique())
            named = ", ".join(labels[:NAMED_IN_MESSAGE]) + ", …" * (len(labels) > NAMED_IN_MESSAGE)
            message = f"{person}, session {named}: {what}. See retest_sessions."
            problems.append(Problem("warning", code, message))
    if not used.duplicated(["participant_id", "task"]).any():
        message = (
            f"Nobody in cohort {cohort} repeated a task ({_in_words(design)}), "
            "so it has no repeatability estimates."
        )
        problems.append(Problem("info", "no_retest", message))
    elif is_study and not design.window_days:
        message = (
            f"Cohort {cohort} has no dates or days, so its first {design.max_sessions} sessions "
            "count as retests. If they span months, decline will look like measurement error."
        )
        problems.append(Problem("info", "no_window", message))
    return problems
