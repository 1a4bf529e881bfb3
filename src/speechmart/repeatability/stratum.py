"""The estimates of one cohort and task. They depend on a `Stratum` and its values alone."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from speechmart.repeatability.blocks import Features
from speechmart.repeatability.influence import outliers
from speechmart.repeatability.intervals import q_values
from speechmart.repeatability.layout import codes_of, divide
from speechmart.repeatability.reml import Components
from speechmart.repeatability.retests import SESSION, VISIT
from speechmart.repeatability.stacks import Floats
from speechmart.repeatability.statistics import Columns, describe
from speechmart.repeatability.takes import scatter_of, take_components
from speechmart.repeatability.trials import plan
from speechmart.session_means import SessionMeans
from speechmart.settings.repeatability import Trial

UNPUBLISHED = ["influential_row", "is_one_session", "hangs", "error_sd", "log_error_sd"]
TAKE_PARTS = ("participant", "occasion", "session", "residual")

Found = dict[tuple[str, str], Columns]  # by the table's name, and any level or trial


class Stratum(NamedTuple):
    cohort: str
    task: str
    # Each one's recording_id, SESSION, task, item, visit, occasion_level, is_used and is_baseline.
    recordings: pd.DataFrame
    retest_kind: str
    retest_window: str  # in words
    doubt: str | None  # why the error gives no change flags or trial sizes
    counts_occasions: bool
    within: str | None  # a participant column
    levels: dict[str, "pd.Series[bool]"]  # which recordings are at each level of it
    trials: list[tuple[Trial, float, "pd.Series[bool]"]]  # its days, and which are at its end


def matches(wanted: str | None, name: str) -> bool:
    return wanted is None or wanted.casefold() == name.casefold()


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


class Analysis:
    def __init__(self, stratum: Stratum) -> None:
        self.stratum, rows = stratum, stratum.recordings
        # Where nobody has enough sessions, one with no values stands in, and says `no_retest`.
        self.has_retests = bool(rows.is_used.any())
        self.everyone = _Sample(rows[rows.is_used] if self.has_retests else rows[:1])
        parts = {level: rows[rows.is_used & is_at] for level, is_at in stratum.levels.items()}
        self.levels = {level: _Sample(part) for level, part in parts.items() if len(part)}
        self.trials = [
            (trial, days, _FollowUp(rows, final)) for trial, days, final in stratum.trials
        ]

    def analyse(self, block: Features) -> Found:
        keys = {
            "feature_set": np.array(block.sets, object),
            "feature": np.array(block.names, object),
        }
        return {
            place: keys | found for place, found in self._block(np.asarray(block.values, float))
        }

    def tables(self, blocks: list[Found]) -> dict[str, pd.DataFrame]:
        """The stratum's rows of each table."""
        stratum, parts = self.stratum, defaultdict(list)
        cohort, task, kind = stratum.cohort, stratum.task, stratum.retest_kind
        extra: dict[str, dict[str, str | None]] = {
            "repeatability": {"retest_window": stratum.retest_window},
            "repeatability_within": {"within": stratum.within},
        }

        def labelled(frame: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame({"cohort": cohort, "task": task}, frame.index).join(frame)

        for (table, name), columns in blocks[0].items():
            frame = pd.DataFrame(
                {c: np.concatenate([b[table, name][c] for b in blocks]) for c in columns}
            )
            if table == "repeatability" and frame.hangs.any():
                parts["retest_outliers"].append(labelled(self._outliers(frame)))
            frame = self._finish(table, name, frame.drop(columns=UNPUBLISHED, errors="ignore"))
            parts[table].append(labelled(frame).assign(retest_kind=kind, **extra.get(table, {})))
        return {table: pd.concat(frames, ignore_index=True) for table, frames in parts.items()}

    def _outliers(self, estimates: pd.DataFrame) -> pd.DataFrame:
        """A visit of several sessions gets a row for each."""
        rows = self.stratum.recordings
        used = rows.loc[rows.is_used, [*VISIT, "session_id"]].drop_duplicates()
        listed = outliers(estimates, self.everyone.means.rows)
        return listed.merge(used, "left", on=VISIT).drop(columns="visit")

    def _block(self, values: Floats) -> Iterator[tuple[tuple[str, str], Columns]]:
        used = values if self.has_retests else np.full_like(values, np.nan)
        columns, means, fit = self.everyone.describe(used)
        if doubt := self.stratum.doubt:
            columns["change_limit"] = np.full(values.shape[1], np.nan)
        yield ("repeatability", ""), columns
        if self.everyone.has_takes:
            yield ("take_components", ""), self.everyone.takes(values, means, fit)
        for level, sample in self.levels.items():
            yield ("repeatability_within", level), sample.describe(values)[0]
        errors = {"sem": columns["error_sd"], "log_sem": columns["log_error_sd"]}
        estimates = columns | errors if self.stratum.counts_occasions else columns
        for trial, _, follow_up in self.trials:
            yield ("trial_plans", trial.name), follow_up.plan(trial, estimates, values, doubt)

    def _finish(self, table: str, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        if table == "take_components":
            return frame[frame.take_var_residual.notna()]
        if table == "trial_plans":
            trial, days, _ = next(entry for entry in self.trials if entry[0].name == name)
            terms = trial.model_dump(include={"sessions", "alpha", "power", "dropout"})
            rows = frame[[matches(trial.feature, name) for name in frame.feature.tolist()]]
            return rows.assign(trial=name, duration_days=days, **terms)
        # The features of a cohort and task are one family, whatever their set.
        p_values = frame.p_good.to_numpy()
        ranks = np.argsort(np.lexsort((-frame.icc_low.to_numpy(), p_values))) + 1
        ranked = pd.Series(ranks, dtype="Int64").mask(np.isnan(p_values))
        place = list(frame).index("p_good") + 1
        frame.insert(place, "evidence_rank", ranked)
        frame.insert(place, "q_good", q_values(p_values))
        return frame if table == "repeatability" else frame.assign(level=name)
