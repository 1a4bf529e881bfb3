"""The session values behind the plots, which are limited so that the file stays small."""

import json

from duckdb import DuckDBPyConnection

from speechmart.report.features import FAMILIAR
from speechmart.report.queries import IS_INTERPRETABLE, NUMBERED, json_rows, rows, significant

MOST_VISITS = 2500  # A larger study is plotted from some of its participants.
MOST_VALUES = 300_000
MOST_SCORES = 20
LEADERS = 10  # of each cohort and task

HAS_PLOTS = """
select
    max(visit) > 1 or count(distinct cohort) > 1
    or exists (from assessments where value is not null) as has_plots
from retest_sessions
"""

# Cohorts take turns, so that a small one is not lost. The hash keeps the choice from day to day.
PEOPLE = """
with people as (
    select
        participant_id, count(distinct (task, visit)) as n, md5(participant_id) as draw,
        row_number() over (partition by cohort order by draw) as turn
    from retest_sessions where n_recordings > 0 group by participant_id, cohort
)
select participant_id, sum(n) over (order by turn, draw) - n as visits_before
from people
"""

VISITS = """,
visits as (
    select *, row_number() over (order by participant_id, task, visit, session_id) - 1 as place
    from (
        select distinct * exclude (recorded_task) from visit_sessions
        where session_id = first_session_id and participant_id in ({people})
    )
)
"""

# The leaders of each list come first, then the interpretable measures, and then eGeMAPS.
FEATURES = f""",
wanted as (
    select feature_set, feature, list_position({FAMILIAR}, feature) as turn from feature_catalog
    union all
    select feature_set, feature, evidence_rank from repeatability where evidence_rank <= {LEADERS}
    union all
    select feature_set, arg_min(feature, evidence_rank), 5 from repeatability
    group by cohort, task, feature_set
    union all
    select feature_set, feature, rank from endpoints
    where finding in ('changes', 'follows_score', 'differs') and rank <= {LEADERS}
    union all
    select feature_set, feature, rank from selected_features where inputs = 'all' and rank <= 15
    union all
    select feature_set, feature, if(feature_set = 'language', 200 - coalesce(icc, 0), 100)
    from repeatability where {IS_INTERPRETABLE}
    union all
    select feature_set, feature, 300 from feature_catalog where feature_set = 'egemaps'
),

strata_sizes as (select cohort, task, count(*) as n from visits group by all),

sizes as (
    select feature_set, feature, turn, sum(n) as n
    from (select feature_set, feature, min(turn) as turn from wanted group by all)
    inner join repeatability using (feature_set, feature)
    inner join strata_sizes using (cohort, task)
    where turn is not null
    group by all
)

select
    feature_set, feature, sum(n) over (order by turn, feature_set, feature) - n as values_before
from sizes
"""

VISIT_ROWS = f""",
measures as (
    select measure from assessments where value is not null
    group by measure order by count(*) desc, measure limit {MOST_SCORES}
),

scores as (
    select participant_id, session_id, list(json_array(measure, value) order by measure) as scores
    from assessments semi join measures using (measure) semi join visits using (participant_id)
    where isfinite(value) group by all
)

select json_array(
    participant_id, session_id, visit, elapsed_days, is_used::int, is_baseline::int,
    is_follow_up::int, is_device_change::int, cohort, sex, site, device, scores
)
from visits
inner join (select participant_id, sex from participants) using (participant_id)
left join (select participant_id, site from completeness) using (participant_id)
left join (select participant_id, session_id, task, device from retest_sessions)
    using (participant_id, session_id, task)
left join scores using (participant_id, session_id)
order by place
"""


def _constants(texts: list[str]) -> str:
    """A list for SQL's `in`. Constants, unlike a join, let DuckDB skip most of the Parquet."""
    return ", ".join("'" + text.replace("'", "''") + "'" for text in sorted(set(texts))) or "null"


def series_data(release: DuckDBPyConnection) -> dict[str, str]:
    """The JSON of `series`, of their `visits`, and of a note if they are only a `sample`."""
    if not rows(release, HAS_PLOTS)[0]["has_plots"]:
        return {"series": "[]", "visits": "[]", "sample": "null"}
    everyone = rows(release, PEOPLE)
    people = [row["participant_id"] for row in everyone if row["visits_before"] < MOST_VISITS]
    start = NUMBERED + VISITS.format(people=_constants(people))
    chosen = rows(release, f"{start}{FEATURES} qualify values_before < {MOST_VALUES}")
    sets, names = (_constants([row[key] for row in chosen]) for key in ("feature_set", "feature"))
    series = f"""{start}
        select json_array(
            feature_number, stratum, any_value(scale), any_value(change_limit),
            list_position({FAMILIAR}, any_value(feature)),
            list(place order by place), list({significant("value", 8)} order by place)
        )
        from (
            from scaled_values
            where feature_set in ({sets}) and feature in ({names})
                and participant_id in ({_constants(people)})
        )
        inner join visits using (participant_id, session_id, cohort, task)
        inner join strata using (cohort, task)
        inner join catalog using (feature_set, feature)
        group by feature_number, stratum
        order by feature_number, stratum"""
    sample = f"A sample of {len(people):,} of the study's {len(everyone):,} participants"
    return {
        "series": json_rows(release, series),
        "visits": json_rows(release, start + VISIT_ROWS),
        "sample": json.dumps(sample if len(people) < len(everyone) else None),
    }
