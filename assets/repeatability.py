"""Test-retest statistics. The SQL models of the same group build on these tables."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from speechmart.assets.step import Tables, table_asset
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.warehouse.build import Warehouse

RECORDINGS = """
select
    recording_id, participant_id, session_id, cohort, task, item, device, occasion, session_date,
    day, recording_id in (select recording_id from recording_features) as is_usable
from recordings
inner join sessions using (participant_id, session_id)
inner join (select participant_id, cohort from participants) using (participant_id)
order by recording_id
"""
SAMPLED_FEATURES = 8
# Past the limits on sem, SQL and REML can differ by rounding alone.
BALANCED = """
with occasions as (
    select cohort, task, count(distinct occasion_level) as n_occasions
    from retest_sessions where is_used group by all
)
select cohort, task, feature_set, feature
from repeatability inner join occasions using (cohort, task)
where n_sessions = n_participants * n_occasions and zero_variance is null and icc_low is not null
    and sem > 1e-8 * abs(mean) and sem between 1e-100 and 1e100
order by hash(feature), feature
"""

DESIGN = ("retest_designs", "retest_tasks", "retest_sessions")
ESTIMATES = ("repeatability", "repeatability_within", "take_components", "repeatability_problems")


@table_asset(
    dict.fromkeys(DESIGN, ("participants", "recording_features", "recordings", "sessions"))
    | dict.fromkeys(ESTIMATES, (*DESIGN, "feature_values", "recording_features", "recordings"))
    | {"trial_plans": ("repeatability", "feature_values", "sessions")},
    settings=lambda study: study.repeatability,
)
def repeatability(warehouse: Warehouse, settings: RepeatabilitySettings) -> Tables:
    """ICC, SEM and WSCV of each feature, by cohort and task."""
    from threadpoolctl import threadpool_limits

    from speechmart.repeatability.strata import analyse_recordings

    sets = warehouse.query("select recording_id, feature_set from recording_features")

    def read(ids: Sequence[str]) -> Iterator[tuple[str, list[str], NDArray[np.float64]]]:
        for name in sorted(sets.feature_set[sets.recording_id.isin(ids)].unique()):
            yield name, *warehouse.matrix(name, ids)

    participants = warehouse.query("from participants")
    with threadpool_limits(1, "blas"):  # the matrices are too small to share between cores
        return analyse_recordings(warehouse.query(RECORDINGS), participants, read, settings)


@table_asset({"moment_samples": ["variance_components", "repeatability", "retest_sessions"]})
def moment_samples(warehouse: Warehouse) -> Tables:
    """Names a few features outright: given a subquery, DuckDB may compute the whole view."""
    balanced = warehouse.query(BALANCED)
    names = list(balanced.feature.unique()[:SAMPLED_FEATURES])
    if not names:
        return {"moment_samples": pd.DataFrame()}
    marks = ", ".join("?" * len(names))
    moments = warehouse.query(f"from variance_components where feature in ({marks})", names)
    return {"moment_samples": moments.merge(balanced)}
