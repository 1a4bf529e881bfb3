"""Test-retest statistics. The SQL models of the same group build on these tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from speechmart.assets.step import Tables, table_asset
from speechmart.repeatability.blocks import Kept, Reader
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.warehouse.build import Warehouse
from speechmart.warehouse.memo import Memo
from speechmart.warehouse.unpacked import Unpacked

RECORDINGS = """
select
    recording_id, participant_id, session_id, cohort, task, item, device, occasion, session_date,
    day, recording_id in (select recording_id from recording_features) as is_usable
from recordings
inner join sessions using (participant_id, session_id)
inner join (select participant_id, cohort from participants) using (participant_id)
order by recording_id
"""
KEYS = ["cohort", "task", "feature_set", "feature"]
VARIANCES = ["var_participant", "var_occasion", "var_residual"]
# Past the limits on sem, SQL and NumPy can differ by rounding alone.
SAMPLED = """
with occasions as (
    select cohort, task, count(distinct occasion_level) as n_occasions
    from retest_sessions where is_used group by all
)
select
    cohort, task, feature_set, feature,
    n_sessions = n_participants * n_occasions and zero_variance is null as is_balanced
from repeatability inner join occasions using (cohort, task)
where icc_low is not null and sem > 1e-8 * abs(mean) and sem between 1e-100 and 1e100
order by
    row_number() over (
        partition by cohort, task
        order by is_balanced desc, n_sessions desc, hash(feature), feature_set, feature
    ),
    hash(cohort, task)
limit 8
"""

DESIGN = ("retest_designs", "retest_tasks", "retest_sessions")
ESTIMATES = ("repeatability", "repeatability_within", "take_components")
SESSIONS = ("participants", "recording_features", "recordings", "same_takes", "sessions")


class _Kept(Kept):
    def __init__(self, memo: Memo, values: Unpacked) -> None:
        self.memo, self.values = memo, values

    def key(self, recording_ids: Sequence[str], question: object) -> str:
        return self.memo.key(self.values.version(recording_ids), question)

    def load(self, key: str) -> dict[str, pd.DataFrame] | None:
        return self.memo.load(key)

    def save(self, key: str, tables: dict[str, pd.DataFrame]) -> None:
        self.memo.save(key, tables)


@contextmanager
def analysing(warehouse: Warehouse, step: str) -> Iterator[tuple[Reader, Kept]]:
    """The reader of the study's values, and the results that a step has kept."""
    from threadpoolctl import threadpool_limits

    keys = {}
    listed = "select feature_set, list(recording_id), list(content_key) from recording_features"
    for name, ids, own in warehouse.connection.execute(f"{listed} group by all").fetchall():
        keys[name] = dict(zip(ids, own, strict=True))
    values = Unpacked(warehouse.store, warehouse.layout.build / "unpacked", keys)
    memo = Memo(warehouse.layout.build / "kept" / step)
    with threadpool_limits(1, "blas"):  # the matrices are too small to share between cores
        yield values.read, _Kept(memo, values)
    memo.prune()


@table_asset(
    dict.fromkeys(DESIGN, SESSIONS)
    | dict.fromkeys(ESTIMATES, (*DESIGN, "feature_values", "recording_features", "recordings"))
    | {"retest_trial_plans": ("repeatability", "feature_values", "sessions")}
    | {"retest_outliers": ("repeatability", "retest_sessions")}
    | {"repeatability_problems": (*DESIGN, "retest_outliers", "retest_trial_plans")},
    settings=lambda study: study.repeatability,
)
def repeatability(warehouse: Warehouse, settings: RepeatabilitySettings) -> Tables:
    """ICC, SEM and WSCV of each feature, by cohort and task."""
    from speechmart.repeatability.strata import analyse_recordings

    recordings, participants = warehouse.query(RECORDINGS), warehouse.query("from participants")
    same_takes = warehouse.query("from same_takes")
    with analysing(warehouse, "repeatability") as (read, kept):
        tables = analyse_recordings(
            recordings, participants, read, settings, same_takes=same_takes, kept=kept
        )
    tables["retest_trial_plans"] = tables.pop("trial_plans")
    return tables


@table_asset(
    {"moment_samples": ["task_values", "variance_components", "repeatability", "retest_sessions"]}
)
def moment_samples(warehouse: Warehouse) -> Tables:
    """A few features' variances, worked out again from the values that SQL publishes."""
    from speechmart.repeatability.reml import variance_components

    sampled = warehouse.query(SAMPLED)
    if sampled.empty:
        return {"moment_samples": pd.DataFrame()}
    names = list(sampled.feature.unique())
    chosen = f"feature in ({', '.join('?' * len(names))})"
    values = warehouse.query(f"from task_values where is_used and {chosen}", names).merge(sampled)
    refits = []
    for keys, rows in values.groupby(KEYS):
        fit = variance_components(rows.value, rows.participant_id, rows.occasion_level)
        refits.append([*keys, *fit.variances[:, 0] * fit.unit[0] ** 2])
    found = [
        sampled.merge(pd.DataFrame(refits, columns=KEYS + VARIANCES), "left").assign(method="reml")
    ]
    if sampled.is_balanced.any():
        moments = warehouse.query(f"from variance_components where {chosen}", names)
        found.append(sampled[sampled.is_balanced].merge(moments, "left").assign(method="moments"))
    return {"moment_samples": pd.concat(found, ignore_index=True)}
