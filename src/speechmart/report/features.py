"""The data behind the table of features, and the session values of those that can be plotted."""

from duckdb import DuckDBPyConnection

from speechmart.report.queries import BY_EVIDENCE, NUMBERED, json_rows, rows, significant
from speechmart.report.repeatability import FALSE_DISCOVERY_RATE

# Every value would make the file as large as the warehouse, and as slow to write.
FEWEST_PLOTTED, MOST_PLOTTED, MOST_VALUES = 12, 80, 100_000
# Those that clinicians know and those of Stegmann's Figure 1, the most telling first.
FAMILIAR = """
    speech_rate_per_s ddk_rate_per_s cpps_db TTR content_density word_length jitter_local_pct
    shimmer_local_pct mfcc2_sma3_amean pitch_sd_hz loudnessPeaksPerSec pause_time_pct
    words_per_minute phonation_time_s hnr_mean_db pitch_mean_hz
""".split()  # noqa: SIM905

CATALOG = f"""{NUMBERED}
select json_array(feature_set, feature, category, unit, description, fidelity, paper_name)
from catalog order by feature_number
"""

STRATA = f"""{NUMBERED}
select json_array(cohort, task, if(n_features > 0, stratum_kind, null))
from strata left join repeatability_shares using (cohort, task) order by stratum
"""

ESTIMATES = f"""{NUMBERED}
select json_array(
    feature_number, stratum, round(icc, 2), round(icc_low, 2), round(icc_high, 2),
    {significant("wscv", 3)}, {significant("sem", 3)}, {significant("mdc", 3)},
    (q_good < {FALSE_DISCOVERY_RATE})::int, n_participants, nullif(status, 'ok')
)
from repeatability
inner join strata using (cohort, task)
inner join catalog using (feature_set, feature)
where exists (select icc from repeatability where icc is not null)
order by {BY_EVIDENCE}
"""

# Several lists take turns, so that a short budget still holds the head of each.
PLOTTED = f"""
with ranked as (
    select cohort, task, feature_set, feature, evidence_rank from repeatability
    where evidence_rank is not null
),

wanted as (
    select feature_set, feature, evidence_rank * 4 - 4 as turn from ranked
    where evidence_rank <= {MOST_PLOTTED}
    union all
    select feature_set, feature, list_position({FAMILIAR}, feature) from feature_catalog
    union all
    select feature_set, feature, rank * 4 from selected_features where inputs = 'all'
    union all
    select feature_set, arg_min(feature, evidence_rank), 12 from ranked
    group by cohort, task, feature_set
)

select feature_set, feature
from wanted group by all order by min(turn), feature_set, feature
"""

VISITS = """,
visits as (
    select * replace (row_number() over (order by participant_id, task, occasion) - 1 as visit)
    from retest_sessions
)
"""

VISIT_ROWS = f"""{NUMBERED}{VISITS}
select json_array(
    participant_id, session_id, occasion, elapsed_days, is_used::int, is_baseline::int,
    is_follow_up::int, is_device_change::int
)
from visits order by visit
"""


def _series(release: DuckDBPyConnection) -> str:
    """One row per cohort, task and plotted feature, with its sessions' values."""
    (size,) = rows(
        release,
        "select count(*) as n, max(occasion) as occasions from retest_sessions",
    )
    if not size["n"] or size["occasions"] < 2:
        return "[]"
    limit = max(FEWEST_PLOTTED, min(MOST_PLOTTED, MOST_VALUES // size["n"]))
    chosen = rows(release, f"{PLOTTED} limit {limit}")
    # Constants, unlike a join, let DuckDB skip the Parquet that holds other features.
    names = ", ".join("'" + row["feature"].replace("'", "''") + "'" for row in chosen) or "null"
    query = f"""{NUMBERED}{VISITS}
        select json_array(
            feature_number, stratum, any_value(scale), any_value(change_limit),
            list_position({FAMILIAR}, any_value(feature)),
            list(json_array(visit, {significant("value", 8)}) order by visit)
        )
        from (from scaled_values where feature in ({names}))
        inner join visits using (participant_id, session_id, cohort, task)
        inner join strata using (cohort, task)
        inner join catalog using (feature_set, feature)
        group by feature_number, stratum
        having count(*) > count(distinct participant_id)
        order by feature_number, stratum"""
    return json_rows(release, query)


def feature_data(release: DuckDBPyConnection) -> dict[str, str]:
    """JSON arrays of arrays; data.js names their columns."""
    series = _series(release)
    return {
        "catalog": json_rows(release, CATALOG),
        "strata": json_rows(release, STRATA),
        "estimates": json_rows(release, ESTIMATES),
        "series": series,
        "visits": series if series == "[]" else json_rows(release, VISIT_ROWS),
    }
