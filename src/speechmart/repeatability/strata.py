"""The whole analysis, one cohort and task at a time."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd

from speechmart.problems import InputError, Problem
from speechmart.repeatability.blocks import Features, Reader, in_blocks, in_threads
from speechmart.repeatability.influence import outlier_problems, outliers
from speechmart.repeatability.intervals import q_values
from speechmart.repeatability.layout import codes_of, divide
from speechmart.repeatability.reml import Components
from speechmart.repeatability.retests import SESSION, VISIT, choose_retests
from speechmart.repeatability.stacks import Floats
from speechmart.repeatability.statistics import Columns, describe
from speechmart.repeatability.takes import scatter_of, take_components
from speechmart.repeatability.trials import counts_occasions, final_sessions, plan
from speechmart.session_means import SessionMeans
from speechmart.settings.repeatability import RepeatabilitySettings, RetestDesign, Trial

BLOCK_CELLS = 1_000_000  # small enough for the allocator to reuse memory
ESTIMATES = (
    "repeatability",
    "repeatability_within",
    "take_components",
    "trial_plans",
    "retest_outliers",
)
UNPUBLISHED = ["influential_row", "is_one_session", "hangs", "error_sd", "log_error_sd"]
CAVEATS = {"within_day": ", but all within one day", "undated": ", of unknown date"}
TAKE_PARTS = ("participant", "occasion", "session", "residual")


def analyse_recordings(
    recordings: pd.DataFrame,
    participants: pd.DataFrame,
    read: Reader,
    settings: RepeatabilitySettings,
    *,
    same_takes: pd.DataFrame | None = None,
    default_limits: bool = True,
) -> dict[str, pd.DataFrame]:
    """Every table that Python writes. `recordings` has each one's recording_id, participant_id,
    session_id, cohort, task, item, device, occasion, session_date, day and is_usable."""
    retests = choose_retests(
        recordings, settings, same_takes=same_takes, default_limits=default_limits
    )
    usable = recordings.loc[recordings.is_usable, ["recording_id", *SESSION, "task", "item"]]
    windows = dict(zip(retests.designs.cohort, retests.designs.retest_window, strict=True))

    def stratum_of(sessions: pd.DataFrame) -> _Stratum:
        cohort, task = sessions.cohort.iloc[0], sessions.task.iloc[0]
        members = retests.tasks.recorded_task[retests.tasks.task == task]
        design = settings.for_cohort(str(cohort))
        default = [Trial(name="default")] if sessions.is_follow_up.any() else []
        trials = [
            trial
            for trial in settings.trials or default
            if _matches(trial.cohort, str(cohort)) and _matches(trial.task, str(task))
        ]
        levels = _levels(participants, design.within)
        return _Stratum(sessions, usable[usable.task.isin(members)], design, levels, trials)

    found = defaultdict(list)
    strata = (stratum_of(sessions) for _, sessions in retests.sessions.groupby(["cohort", "task"]))
    blocks = ((s, block) for s in strata for block in in_blocks(read, s.recording_ids, BLOCK_CELLS))
    results = in_threads(lambda pair: (pair[0], pair[0].analyse(pair[1])), blocks)
    for stratum, own in groupby(results, itemgetter(0)):
        for table, frame in stratum.tables([block for _, block in own], windows):
            found[table].append(frame)
    tables = {
        name: pd.concat(found[name], ignore_index=True) if found[name] else pd.DataFrame()
        for name in ESTIMATES
    }
    if len(listed := tables["retest_outliers"]):  # a group of tasks has no recording to check
        tables["retest_outliers"] = listed[listed.task.isin(usable.task)]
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


def _matches(wanted: str | None, name: str) -> bool:
    return wanted is None or wanted.casefold() == name.casefold()


def _levels(participants: pd.DataFrame, within: str | None) -> dict[str, set[str]]:
    """Who is at each level of a participant column."""
    if within is None:
        return {}
    columns = [column for column in participants.columns if _matches(within, column)]
    if not columns:
        has = ", ".join(participants.columns)
        message = f"[repeatability] within: no participant column {within!r}; there are {has}"
        raise InputError(message, "bad_setting")
    people = participants.groupby(columns[0]).participant_id
    return {str(level).removesuffix(".0"): set(members) for level, members in people}


class _Sample:
    """Some of a stratum's recordings, as sessions to fit."""

    def __init__(self, recordings: pd.DataFrame) -> None:
        self.rows = recordings.index.to_numpy()
        self.means = SessionMeans(recordings, VISIT)
        self.has_takes = recordings.duplicated([*SESSION, "task", "item"]).any()
        sessions = self.means.rows
        self.participants = codes_of(sessions.participant_id.to_numpy())
        self.occasions = codes_of(sessions.occasion_level.to_numpy())
        self.order = sessions.visit.to_numpy(float)

    def describe(self, values: Floats) -> tuple[Columns, Floats, Components]:
        means = self.means.of(values[self.rows])
        columns, fit = describe(means, self.participants, self.occasions, self.order)
        people = self.means.rows.participant_id.to_numpy(object)
        named = np.full(len(fit.status), None)
        named[fit.status == "ok"] = people[columns["influential_row"][fit.status == "ok"]]
        return columns | {"influential_participant_id": named}, means, fit

    def takes(self, values: Floats, means: Floats, fit: Components) -> Columns:
        scatter = scatter_of(self.means, values[self.rows])
        parts = take_components(means, scatter, self.participants, self.occasions, fit)
        columns = {f"take_var_{n}": part for n, part in zip(TAKE_PARTS, parts, strict=True)}
        return columns | {"n_takes": divide(fit.n_sessions, np.nansum(scatter.noise, axis=0))}


class _FollowUp:
    """The two ends of a trial, as far as the study has seen them."""

    def __init__(self, recordings: pd.DataFrame, is_final: "pd.Series[bool]") -> None:
        start, end = recordings[recordings.is_baseline], recordings[is_final]
        both = list(set(start.participant_id) & set(end.participant_id))
        self.ends = [rows[rows.participant_id.isin(both)] for rows in (start, end)]
        self.means = [SessionMeans(rows, VISIT) for rows in self.ends]
        self.people = codes_of(self.means[0].rows.participant_id.to_numpy())

    def plan(self, trial: Trial, estimates: Columns, values: Floats, doubt: str | None) -> Columns:
        baseline, final = (
            means.of(values[rows.index]) for means, rows in zip(self.means, self.ends, strict=True)
        )
        return plan(trial, estimates, baseline, self.people, final, doubt)


class _Stratum:
    def __init__(
        self,
        sessions: pd.DataFrame,
        recordings: pd.DataFrame,
        design: RetestDesign,
        levels: dict[str, set[str]],
        trials: list[Trial],
    ) -> None:
        finals = [final_sessions(sessions, trial) for trial in trials]
        self.sessions, self.within = sessions, design.within
        kind = sessions.retest_kind.iloc[0]
        self.doubt = None if kind == "between_days" or design.trust_retests else f"{kind}_error"
        self.counts_occasions = counts_occasions(sessions, design)
        facts = sessions[[*SESSION, "visit", "occasion_level", "is_used", "is_baseline"]]
        rows = recordings.merge(facts.reset_index(names="session"), on=SESSION)
        wanted = rows.is_baseline | rows.session.isin([i for f, _ in finals for i in f.index])
        # With no retest at all, any recording still names the features.
        rows = (rows[wanted] if wanted.any() else rows[:1]).reset_index(drop=True)
        self.recording_ids = rows.recording_id.tolist()
        used = rows[rows.is_used]
        self.everyone = _Sample(used)
        parts = {level: used[used.participant_id.isin(who)] for level, who in levels.items()}
        self.levels = {level: _Sample(part) for level, part in parts.items() if len(part)}
        self.trials = [
            (trial, days, _FollowUp(rows, rows.session.isin(final.index)))
            for trial, (final, days) in zip(trials, finals, strict=True)
        ]

    def analyse(self, block: Features) -> dict[tuple[str, str], Columns]:
        """The block's columns of each table, by the table's name and any level or trial."""
        keys = {
            "feature_set": np.array(block.sets, object),
            "feature": np.array(block.names, object),
        }
        return {
            place: keys | found for place, found in self._block(np.asarray(block.values, float))
        }

    def tables(
        self, blocks: list[dict[tuple[str, str], Columns]], windows: dict[str, str]
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        """This stratum's rows of each table. `windows` has each cohort's retest window in words."""
        cohort, task, kind = self.sessions.iloc[0][["cohort", "task", "retest_kind"]]
        window = windows[cohort] + CAVEATS.get(kind, "")
        extra = {
            "repeatability": {"retest_window": window},
            "repeatability_within": {"within": self.within},
        }

        def labelled(frame: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame({"cohort": cohort, "task": task}, frame.index).join(frame)

        for (table, name), columns in blocks[0].items():
            frame = pd.DataFrame(
                {c: np.concatenate([b[table, name][c] for b in blocks]) for c in columns}
            )
            if table == "repeatability" and frame.hangs.any():
                yield "retest_outliers", labelled(self._outliers(frame))
            frame = self._finish(table, name, frame.drop(columns=UNPUBLISHED, errors="ignore"))
            yield table, labelled(frame).assign(retest_kind=kind, **extra.get(table, {}))

    def _outliers(self, estimates: pd.DataFrame) -> pd.DataFrame:
        """A visit of several sessions gets a row for each."""
        used = self.sessions.loc[self.sessions.is_used, [*VISIT, "session_id"]]
        listed = outliers(estimates, self.everyone.means.rows)
        return listed.merge(used, "left", on=VISIT).drop(columns="visit")

    def _block(self, values: Floats) -> Iterator[tuple[tuple[str, str], Columns]]:
        columns, means, fit = self.everyone.describe(values)
        if self.doubt:
            columns["change_limit"] = np.full(values.shape[1], np.nan)
        yield ("repeatability", ""), columns
        if self.everyone.has_takes:
            yield ("take_components", ""), self.everyone.takes(values, means, fit)
        for level, sample in self.levels.items():
            yield ("repeatability_within", level), sample.describe(values)[0]
        errors = {"sem": columns["error_sd"], "log_sem": columns["log_error_sd"]}
        estimates = columns | errors if self.counts_occasions else columns
        for trial, _, follow_up in self.trials:
            yield ("trial_plans", trial.name), follow_up.plan(trial, estimates, values, self.doubt)

    def _finish(self, table: str, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        if table == "take_components":
            return frame[frame.take_var_residual.notna()]
        if table == "trial_plans":
            trial, days, _ = next(entry for entry in self.trials if entry[0].name == name)
            terms = trial.model_dump(include={"sessions", "alpha", "power", "dropout"})
            rows = frame[[_matches(trial.feature, feature) for feature in frame.feature]]
            return rows.assign(trial=name, duration_days=days, **terms)
        # The features of a cohort and task are one family, whatever their set.
        p_values = frame.p_good.to_numpy()
        ranks = np.argsort(np.lexsort((-frame.icc_low.to_numpy(), p_values))) + 1
        ranked = pd.Series(ranks, dtype="Int64").mask(np.isnan(p_values))
        place = list(frame).index("p_good") + 1
        frame.insert(place, "evidence_rank", ranked)
        frame.insert(place, "q_good", q_values(p_values))
        return frame if table == "repeatability" else frame.assign(level=name)
