"""The whole analysis, one cohort and task at a time."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import pandas as pd

from speechmart.problems import InputError, Problem
from speechmart.repeatability.blocks import (
    NOTHING_KEPT,
    Features,
    Kept,
    Reader,
    in_blocks,
    in_threads,
)
from speechmart.repeatability.influence import outlier_problems
from speechmart.repeatability.retests import SESSION, Retests, choose_retests
from speechmart.repeatability.stratum import Analysis, Stratum, matches
from speechmart.repeatability.trials import counts_occasions, final_sessions
from speechmart.settings.repeatability import RepeatabilitySettings, Trial

BLOCK_CELLS = 1_000_000  # small enough for the allocator to reuse memory
ESTIMATES = (
    "repeatability",
    "repeatability_within",
    "take_components",
    "trial_plans",
    "retest_outliers",
)
CAVEATS = {"within_day": ", but all within one day", "undated": ", of unknown date"}


def analyse_recordings(
    recordings: pd.DataFrame,
    participants: pd.DataFrame,
    read: Reader,
    settings: RepeatabilitySettings,
    *,
    same_takes: pd.DataFrame | None = None,
    default_limits: bool = True,
    kept: Kept = NOTHING_KEPT,
) -> dict[str, pd.DataFrame]:
    """Every table that Python writes. `recordings` has each one's recording_id, participant_id,
    session_id, cohort, task, item, device, occasion, session_date, day and is_usable."""
    retests = choose_retests(
        recordings, settings, same_takes=same_takes, default_limits=default_limits
    )
    usable = recordings.loc[recordings.is_usable, ["recording_id", *SESSION, "task", "item"]]
    found = _estimates(_strata(retests, usable, participants, settings), read, kept)
    tables = {
        name: pd.concat(
            [own[name] for own in found if name in own] or [pd.DataFrame()], ignore_index=True
        )
        for name in ESTIMATES
    }
    if len(listed := tables["retest_outliers"]):  # a group of tasks has no recording to check
        tables["retest_outliers"] = listed[listed.task.isin(usable.task.unique())]
    planned = set(tables["trial_plans"].get("trial", ()))
    problems = retests.problems + outlier_problems(tables["retest_outliers"])
    problems += [
        Problem("warning", "unknown_feature", f"Trial {t.name} matches no cohort, task and feature")
        for t in settings.trials
        if t.name not in planned
    ]
    return tables | {
        "retest_designs": retests.designs,
        "retest_tasks": retests.tasks,
        "retest_sessions": retests.sessions,
        "repeatability_problems": pd.DataFrame(problems, columns=Problem._fields),
    }


def _strata(
    retests: Retests, usable: pd.DataFrame, people: pd.DataFrame, settings: RepeatabilitySettings
) -> Iterator[Stratum]:
    windows = dict(zip(retests.designs.cohort, retests.designs.retest_window, strict=True))
    for _, sessions in retests.sessions.groupby(["cohort", "task"]):
        cohort, task, kind = (str(sessions[c].iloc[0]) for c in ("cohort", "task", "retest_kind"))
        design = settings.for_cohort(cohort)
        default = [Trial(name="default")] if sessions.is_follow_up.any() else []
        ends = [
            (trial, *final_sessions(sessions, trial))
            for trial in settings.trials or default
            if matches(trial.cohort, cohort) and matches(trial.task, task)
        ]
        members = retests.tasks.recorded_task[retests.tasks.task == task]
        facts = sessions[[*SESSION, "visit", "occasion_level", "is_used", "is_baseline"]]
        rows = usable[usable.task.isin(members)].merge(
            facts.reset_index(names="session"), on=SESSION
        )
        wanted = rows.is_baseline | rows.session.isin([i for _, f, _ in ends for i in f.index])
        # With no retest at all, any recording still names the features.
        rows = (rows[wanted] if wanted.any() else rows[:1]).reset_index(drop=True)
        levels = _levels(people, design.within)
        yield Stratum(
            cohort=cohort,
            task=task,
            recordings=rows.drop(columns="session"),
            retest_kind=kind,
            retest_window=windows[cohort] + CAVEATS.get(kind, ""),
            doubt=None if kind == "between_days" or design.trust_retests else f"{kind}_error",
            counts_occasions=counts_occasions(sessions, design),
            within=design.within,
            levels={level: rows.participant_id.isin(who) for level, who in levels.items()},
            trials=[(trial, days, rows.session.isin(final.index)) for trial, final, days in ends],
        )


def _estimates(
    strata: Iterator[Stratum], read: Reader, kept: Kept
) -> list[dict[str, pd.DataFrame]]:
    """Each stratum's tables. The threads go on to the next while one is being finished."""
    found: list[dict[str, pd.DataFrame]] = []

    def blocks() -> Iterator[tuple[tuple[int, str, Analysis], Features]]:
        for place, stratum in enumerate(strata):
            ids = stratum.recordings.recording_id.tolist()
            key = kept.key(ids, stratum)
            found.append(kept.load(key) or {})
            if not found[place]:
                whose = place, key, Analysis(stratum)
                yield from ((whose, block) for block in in_blocks(read, ids, BLOCK_CELLS))

    results = in_threads(lambda pair: (pair[0], pair[0][2].analyse(pair[1])), blocks())
    for (place, key, analysis), own in groupby(results, itemgetter(0)):
        found[place] = analysis.tables([block for _, block in own])
        kept.save(key, found[place])
    return found


def _levels(participants: pd.DataFrame, within: str | None) -> dict[str, set[str]]:
    """Who is at each level of a participant column."""
    if within is None:
        return {}
    columns = [column for column in participants.columns if matches(within, column)]
    if not columns:
        has = ", ".join(participants.columns)
        message = f"[repeatability] within: no participant column {within!r}; there are {has}"
        raise InputError(message, "bad_setting")
    people = participants.groupby(columns[0]).participant_id
    return {str(level).removesuffix(".0"): set(members) for level, members in people}
