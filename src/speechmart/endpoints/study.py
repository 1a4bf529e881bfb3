"""The endpoint tables of a whole study: what there is to analyse, and then each task in turn."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pandas as pd

from speechmart.endpoints.covariates import (
    choose_comparisons,
    choose_covariates,
    covariate_balance,
    find_column,
)
from speechmart.endpoints.progression import MONTH_DAYS
from speechmart.endpoints.task import VISIT, Task, analyse_task
from speechmart.problems import Problem
from speechmart.repeatability.blocks import NOTHING_KEPT, Kept, Reader
from speechmart.settings.endpoints import EndpointSettings

BASELINE_DAYS = 14  # however long the retest window is, the baseline ends here
FOLLOW_UP_DAYS = 60  # and follow-up starts here at the latest
MAX_SCORES = 20
SESSION = ["participant_id", "session_id"]
UNUSABLE = ["excluded", "lacks_task", "copied_audio"]
TABLES = (
    "progression",
    "slope_differences",
    "group_differences",
    "covariate_balance",
    "score_associations",
    "important_changes",
    "endpoints",
    "endpoint_designs",
    "composites",
    "composite_weights",
    "composite_scores",
    "endpoint_problems",
)


def analyse_study(
    tables: Mapping[str, pd.DataFrame],
    read: Reader,
    settings: EndpointSettings,
    always: bool = False,
    kept: Kept = NOTHING_KEPT,
) -> dict[str, pd.DataFrame]:
    """Each of `TABLES`. One that has no rows has no columns either.

    `tables` has a study's `participants`, `assessments`, `retest_tasks`, `retest_sessions` and
    usable `recordings`. A task that can show nothing new is skipped, unless `always` is set.
    """
    recordings = tables["recordings"][["recording_id", *SESSION, "task", "item"]]
    recordings = recordings.rename(columns={"task": "recorded_task"}).merge(tables["retest_tasks"])
    recordings = recordings.merge(tables["retest_sessions"], on=[*SESSION, "task"])
    problems: list[Problem] = []
    people = tables["participants"].set_index("participant_id")
    people = people[people.index.isin(recordings.participant_id.unique())]
    if people.empty:
        return {name: pd.DataFrame() for name in TABLES}
    comparisons = choose_comparisons(people, settings, problems)
    covariates = choose_covariates(people, settings, problems)
    scores, anchors = _scores(tables["assessments"], settings, problems)
    settings = settings.model_copy(update={"anchors": anchors})

    found = defaultdict(list)
    for name, rows in _in_visits(recordings).groupby("task"):
        rows = rows.assign(task=rows.recorded_task).reset_index(drop=True)
        own = scores.reindex(pd.MultiIndex.from_frame(rows[SESSION])).reset_index(drop=True)
        task = Task(str(name), rows, own, people, comparisons, covariates, settings)
        if not (always or _has_questions(task)):
            continue
        key = kept.key(rows.recording_id.tolist(), task)
        if (answers := kept.load(key)) is None:
            kept.save(key, answers := analyse_task(task, read))
        for table, frame in answers.items():
            found[table].append(frame)
    results = {
        name: pd.concat(found[name], ignore_index=True) if found[name] else pd.DataFrame()
        for name in TABLES
    }
    balance = [row for each in comparisons for row in covariate_balance(people, each, covariates)]
    problems += [
        Problem("warning", "unlike_groups", f"The groups differ in {row['summary']}")
        for row in balance
        if row["is_imbalanced"]
    ]
    problems += _unanswered(results, settings)
    return results | {
        "covariate_balance": pd.DataFrame(balance),
        "endpoint_problems": pd.DataFrame(problems, columns=Problem._fields),
    }


def _in_visits(recordings: pd.DataFrame) -> pd.DataFrame:
    """A visit is a participant's sessions of one day, or else one undated session."""
    rows = recordings[~recordings.reason.isin(UNUSABLE)]
    days, person = rows.elapsed_days.astype(float), [rows.participant_id, rows.task]
    is_undated = days.isna().groupby(person).transform("all")
    is_first = rows.occasion == rows.occasion.groupby(person).transform("min")
    rows = rows.assign(
        visit=days.fillna(-1.0 - rows.occasion.max() + rows.occasion),
        month=days / MONTH_DAYS,
        is_retest=rows.is_baseline & ~(days >= FOLLOW_UP_DAYS),
        is_baseline=(rows.is_baseline & (days < BASELINE_DAYS)) | (is_undated & is_first),
        is_follow_up=(rows.is_follow_up & (days >= BASELINE_DAYS)) | (days >= FOLLOW_UP_DAYS),
    )
    flags = ["is_retest", "is_baseline", "is_follow_up"]
    rows[flags] = rows.groupby([*VISIT, "task"])[flags].transform("any")
    kept = ["recording_id", "session_id", "task", "recorded_task", "item", *VISIT, "month", *flags]
    return rows[kept].sort_values(["participant_id", "visit", "session_id", "recording_id"])


def _scores(
    assessments: pd.DataFrame, settings: EndpointSettings, problems: list[Problem]
) -> tuple[pd.DataFrame, dict[str, float]]:
    """A column for each numeric score that is analysed, and the anchors under those names."""
    numeric = assessments[np.isfinite(assessments.value.astype(float))]
    counts = numeric.measure.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    named = {}
    for name in [*settings.anchors, *(settings.scores or [])]:
        if measure := find_column(counts.index, name):
            named[name] = measure
        else:
            has = ", ".join(counts.index[:MAX_SCORES]) or "none"
            message = f"[endpoints] names {name!r}, which is no numeric score. There are: {has}."
            problems.append(Problem("error", "unknown_score", message))
    chosen = {*named.values(), *(counts.index[:MAX_SCORES] if settings.scores is None else [])}
    if settings.scores is None and len(chosen) < len(counts):
        message = (
            f"Only the {len(chosen)} most complete of {len(counts)} scores are set beside the "
            "features. Name those that you want in [endpoints] scores."
        )
        problems.append(Problem("info", "many_scores", message))
    wide = numeric[numeric.measure.isin(chosen)].pivot(
        index=SESSION, columns="measure", values="value"
    )
    return wide, {named[name]: change for name, change in settings.anchors.items() if name in named}


def _has_questions(task: Task) -> bool:
    """Whether reading the task's features could show anything that `repeatability` does not."""
    visits = task.recordings.drop_duplicates(VISIT)
    has_retests = visits[visits.is_retest].participant_id.duplicated().any()
    return bool(
        visits.is_follow_up.any()
        or task.comparisons
        or task.scores.notna().any(axis=None)
        or task.settings.composites
        or (has_retests and task.covariates)
    )


def _unanswered(tables: dict[str, pd.DataFrame], settings: EndpointSettings) -> list[Problem]:
    problems = []
    applied = set(tables["composite_scores"].get("composite", ()))
    measured = tables["progression"].reindex(columns=["task", "feature_set", "feature"])
    for composite in settings.composites:
        if composite.name in applied:
            continue
        own = (
            measured[measured.task.astype("str").str.casefold() == composite.task.casefold()]
            if composite.task
            else measured
        )
        names = {*own.feature, *map("{}.{}".format, own.feature_set, own.feature)}
        lacking = [term.feature for term in composite.terms if term.feature not in names]
        cause = (
            f"it lacks {', '.join(lacking[:5])}"
            if lacking
            else "no one task has each of its features just once"
        )
        cause = f"it has no task {composite.task!r}" if composite.task and own.empty else cause
        message = f"The composite {composite.name} cannot be applied to this study: {cause}."
        problems.append(Problem("error", "composite_not_applied", message))
    if len(differences := tables["group_differences"]):
        known = differences[differences.status.isin(["ok", "confounded"])]
        is_hidden = known.status.eq("confounded").groupby([known.variable, known.level]).all()
        for variable, level in is_hidden.index[is_hidden]:
            message = (
                f"The covariates alone say who has {variable} {level}, so no adjusted difference "
                "can be estimated. Adjust for less, and read the result with that in mind."
            )
            problems.append(Problem("warning", "confounded_groups", message))
    return problems
