"""Which sessions count as retests, and why the others do not.

A *visit* is a participant's sessions of one day, which are averaged. Only where a task has no
retests on other days is each session a visit of its own, and the error is then called `within_day`.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from speechmart.keys import canonical_id
from speechmart.problems import InputError, Problem, Severity, first_few
from speechmart.repeatability.reml import MIN_RETESTED, MIN_RETESTS
from speechmart.settings.repeatability import RepeatabilitySettings, RetestDesign

WINDOW_DAYS = 14.0
UNDATED_SESSIONS = 7
SESSION = ["participant_id", "session_id"]
VISIT = ["participant_id", "visit"]
DOUBTS = {
    "within_day": "was measured within one day, so it leaves out how people vary from day to day",
    "undated": "was measured over sessions of unknown date, which may be minutes or years apart",
}


class Retests(NamedTuple):
    designs: pd.DataFrame  # a row for each cohort
    tasks: pd.DataFrame  # each task or group, and the recorded tasks in it
    sessions: pd.DataFrame  # a row for each session and task or group
    problems: list[Problem]


def choose_retests(
    recordings: pd.DataFrame,
    settings: RepeatabilitySettings,
    *,
    same_takes: pd.DataFrame | None = None,
    default_limits: bool = True,
) -> Retests:
    """`same_takes` pairs each recording_id with an other_recording_id that has the same audio.
    Without `default_limits`, no window or other limit applies unless it is set."""
    tasks = _tasks(recordings, settings)
    sessions = _sessions(recordings.assign(is_copy=_is_copy(recordings, same_takes)), tasks)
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
    has_window = settings.window_days not in (None, np.inf)
    if has_window and len(recordings) and recordings.day.isna().all():
        raise _needs_days("the sessions")
    designs, parts = [], []
    for cohort, rows in sessions.groupby("cohort"):
        design = _resolve(str(cohort), rows, settings, default_limits)
        designs.append({"cohort": cohort, "retest_window": _in_words(design)} | design.model_dump())
        parts.append(_judge_cohort(rows, design))
        problems += _problems(str(cohort), parts[-1], design)
    columns = ["cohort", "retest_window", *RetestDesign.model_fields]
    judged = pd.concat(parts or [_judge_cohort(sessions, settings)], ignore_index=True)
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


def _is_copy(recordings: pd.DataFrame, same_takes: pd.DataFrame | None) -> "pd.Series[bool]":
    """Whether a recording's audio is also in an earlier session of the same cohort and task."""
    if same_takes is None or same_takes.empty:
        return pd.Series(False, recordings.index)
    usable = recordings[recordings.is_usable].set_index("recording_id")
    usable["place"] = usable.groupby(["session_date", "occasion", *SESSION], dropna=False).ngroup()
    one, other = (
        usable.reindex(same_takes[side]).reset_index(names="id")
        for side in ("recording_id", "other_recording_id")
    )
    is_alike = (one.cohort == other.cohort) & (one.task == other.task)
    later = [
        *one.id[is_alike & (one.place > other.place)],
        *other.id[is_alike & (other.place > one.place)],
    ]
    return recordings.recording_id.isin(later)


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
            is_copy=("is_copy", "any"),
        )
    )
    sessions = sessions.merge(counts, "left", on=keys).fillna({"n_recordings": 0, "n_items": 0})
    first_day = usable.groupby("participant_id").day.min()
    return sessions.assign(
        elapsed_days=sessions.day - sessions.participant_id.map(first_day),
        lacks_task=sessions.n_tasks < sessions.task.map(tasks.task.value_counts()),
    ).sort_values(["task", "participant_id", "occasion"])


def _needs_days(whose: str) -> InputError:
    return InputError(
        f"window_days is set, but {whose} have no dates or days. Give them some, "
        "or limit the retests with max_sessions instead.",
        "bad_setting",
    )


def _resolve(
    cohort: str, sessions: pd.DataFrame, settings: RepeatabilitySettings, default_limits: bool
) -> RetestDesign:
    design = settings.for_cohort(cohort)
    if design.occasion == "date" and sessions.session_date.isna().all():
        message = f'occasion = "date" needs dates, and cohort {cohort} has none; use "visit"'
        raise InputError(message, "bad_setting")
    changes: dict[str, Any] = {}
    if sessions.day.isna().all():
        if design.window_days not in (settings.window_days, np.inf):
            raise _needs_days(f"the sessions of cohort {cohort}")
        changes["window_days"] = None
        if default_limits and not design.max_sessions:
            changes["max_sessions"] = max(UNDATED_SESSIONS, design.min_sessions)
    elif design.window_days == np.inf:
        changes["window_days"] = None
    elif default_limits:
        changes["window_days"] = design.window_days or WINDOW_DAYS
    return design.model_copy(update=changes)


def _in_words(design: RetestDesign) -> str:
    sessions = f"first {design.max_sessions} sessions" if design.max_sessions else ""
    if not design.window_days:
        return f"no window: {sessions or 'every session'}"
    days = f"first {design.window_days:g} days"
    return f"{sessions} in the {days}" if sessions else days


def _judge_cohort(sessions: pd.DataFrame, design: RetestDesign) -> pd.DataFrame:
    """Make each day a visit, except in the tasks that this would leave with no estimate."""
    person, is_dated = sessions.participant_id, sessions.day.notna()
    first_of_day = sessions.occasion.groupby([person, sessions.day]).transform("min")
    first_of_day = first_of_day.where(is_dated, sessions.occasion)
    kind = "between_days" if is_dated.any() else "undated"
    by_session = _judge(sessions.assign(visit=sessions.occasion, retest_kind=kind), design)
    if first_of_day.eq(sessions.occasion).all():
        return by_session
    days = first_of_day.groupby(person).rank("dense").astype(int)
    # A session's label cannot name a day that has several sessions.
    matched = design.model_copy(update={"occasion": design.occasion.replace("label", "visit")})
    by_day = _judge(sessions.assign(visit=days, retest_kind=kind), matched)
    if design.occasion == "date":
        return by_day
    retests = by_day[by_day.is_used].groupby(["task", "participant_id"]).visit.nunique() - 1
    is_enough = retests.groupby("task").sum().ge(MIN_RETESTS)
    is_enough &= retests.gt(0).groupby("task").sum().ge(MIN_RETESTED)
    used = by_session[by_session.is_used]
    repeated = used.task[used.duplicated(["task", "participant_id", "day"])]
    is_within_day = sessions.task.isin(set(repeated) - set(is_enough.index[is_enough]))
    within_day = by_session[is_within_day].assign(retest_kind="within_day")
    return pd.concat([by_day[~is_within_day], within_day]).loc[sessions.index]


def _judge(sessions: pd.DataFrame, design: RetestDesign) -> pd.DataFrame:
    """`min_sessions` and `max_sessions` count visits."""
    is_undated = sessions.day.isna() & bool(sessions.day.notna().any())
    if design.occasion == "date":
        is_undated |= sessions.session_date.isna()
    usable_visits = sessions.visit.where(sessions.n_recordings > 0)
    number = usable_visits.groupby(sessions.participant_id).rank("dense")
    rules = {
        "excluded": sessions.n_recordings == 0,
        "lacks_task": sessions.lacks_task,
        "copied_audio": sessions.is_copy.eq(True),
        "no_date": is_undated,
        "after_window": sessions.elapsed_days >= (design.window_days or np.inf),
        "beyond_max_sessions": number > (design.max_sessions or np.inf),
    }
    reason = pd.Series(np.select(list(rules.values()), list(rules), ""), sessions.index)
    is_baseline = reason == ""
    person = [sessions.participant_id, sessions.task]
    n_visits = sessions.visit.where(is_baseline).groupby(person).transform("nunique")
    reason = reason.mask(is_baseline & (n_visits < design.min_sessions), "too_few_sessions")

    items = sessions.n_items.where(is_baseline)
    usual = items.groupby(sessions.task).transform("median")
    expected = np.fmax(usual, items.groupby(person).transform("max"))
    first_device = sessions.device.where(is_baseline).groupby(person).transform("first")
    is_other = sessions.device.notna() & first_device.notna() & (sessions.device != first_device)
    levels = {"visit": "visit", "date": "session_date", "label": "session_id"}
    return sessions.assign(
        number=number,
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


def _problems(cohort: str, sessions: pd.DataFrame, design: RetestDesign) -> list[Problem]:
    used, problems = sessions[sessions.is_used], []
    copies = sessions[sessions.reason == "copied_audio"]
    for code, rows, what in [
        ("device_change", used[used.is_device_change], "a change of device counts as error"),
        ("lacks_items", used[used.lacks_items], "missing items make the mean less comparable"),
        ("no_date", sessions[sessions.reason == "no_date"], "no date, so not used as a retest"),
        ("copied_audio", copies, "audio of another session, so neither a retest nor a follow-up"),
    ]:
        for person, own in rows.groupby("participant_id"):
            named = first_few(list(own.session_id.unique()))
            message = f"{person}, session {named}: {what}. See retest_sessions."
            problems.append(Problem("warning", code, message))
    visits = used.drop_duplicates([*VISIT, "task"])
    retests = visits[visits.duplicated(["participant_id", "task"])]
    if retests.empty:
        message = (
            f"Nobody in cohort {cohort} repeated a task ({_in_words(design)}), "
            "so it has no repeatability estimates."
        )
        if sessions.is_follow_up.any() and design.window_days:
            message += " To count later sessions as retests, raise window_days."
        problems.append(Problem("info", "no_retest", message))
    for kind, doubt in DOUBTS.items():
        if len(tasks := retests.task[retests.retest_kind == kind]):
            named = first_few(list(tasks.unique()))
            message = f"Cohort {cohort}, task {named}: the error {doubt}. "
            if design.trust_retests:
                message += "It is used for change flags and trial sizes, as trust_retests asks."
            else:
                message += (
                    "It gives no change flags or trial sizes. If it does show day-to-day error, "
                    "set trust_retests."
                )
            is_harmless = kind == "undated" and not sessions.is_follow_up.any()
            severity: Severity = "info" if design.trust_retests or is_harmless else "warning"
            problems.append(Problem(severity, f"{kind}_error", message))
    return problems
