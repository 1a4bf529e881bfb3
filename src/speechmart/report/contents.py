"""Who and what is in the study, and what was left out."""

from duckdb import DuckDBPyConnection

from speechmart.problems import OTHER_ERRORS
from speechmart.report.queries import Row, grouped, rows

MOST_LABELS = 8  # a text score with more values than this is a note, not a class
MOST_LISTED = 500
MOST_MISSING = 20

USED = """
with used as (select * from recordings where status = 'ok'),

people as (
    select
        participant_id, cohort, age, sex,
        count(distinct session_id) as n_sessions, count(*) as n_recordings
    from used
    inner join participants using (participant_id)
    group by all
)
"""

TOTALS = f"""{USED}
select
    (select count(*) from people) as n_participants,
    (select coalesce(sum(n_sessions), 0) from people) as n_sessions,
    (select count(*) from used) as n_recordings,
    (select count(*) from recordings where status <> 'ok') as n_excluded,
    (select count(*) from feature_catalog) as n_features,
    ({OTHER_ERRORS}) as n_errors,
    (select count(*) from problems where severity = 'warning') as n_warnings,
    (select count(*) from unmatched_assessments) as n_unmatched,
    (select list(distinct modality) from feature_catalog) as modalities,
    (select bool_or(fidelity is not null) from feature_catalog) as has_fidelity,
    published_at,
    speechmart_version
from release
"""

TABLES = {
    "cohorts": f"""{USED}
        select
            cohort, count(*) as n_participants, sum(n_sessions) as n_sessions,
            sum(n_recordings) as n_recordings, count(age) as n_ages, avg(age) as age,
            stddev_samp(age) as age_sd, histogram(sex) as sexes
        from people group by cohort order by cohort""",
    "people": f"""{USED}
        from people order by cohort, try_cast(participant_id as double), participant_id
        limit {MOST_LISTED}""",
    "tasks": f"""{USED}
        select
            task, kind, count(distinct participant_id) as n_participants,
            count(*) as n_recordings, count(distinct item) as n_items,
            median(duration_s) as duration_s
        from used inner join tasks using (task) group by all order by task""",
    "sets": """
        select feature_set, modality, n_features, n_recordings, categories
        from (
            select
                feature_set, min(modality) as modality, count(*) as n_features,
                histogram(category) as categories
            from feature_catalog group by feature_set
        )
        inner join (
            select feature_set, count(*) as n_recordings from recording_features group by all
        ) using (feature_set)
        order by modality, feature_set""",
    "scores": f"""{USED}
        select
            measure, cohort, count(*) as n_sessions, avg(value) as mean, stddev_samp(value) as sd,
            min(value) as least, max(value) as most, count(distinct label) as n_labels,
            if(n_labels <= {MOST_LABELS}, histogram(label), null) as labels
        from assessments
        semi join used using (participant_id, session_id)
        inner join people using (participant_id)
        group by measure, cohort order by measure, cohort""",
    "sites": "from completeness_by_site order by site",
    "missing": f"""
        select participant_id, site, missing, count(*) over () as n
        from completeness where missing is not null
        order by tasks_expected - tasks_received desc, participant_id limit {MOST_MISSING}""",
    "exclusions": """
        select excluded_reason as reason, count(*) as n, min(coalesce(path, recording_id)) as path
        from recordings where status <> 'ok' group by all order by n desc, reason""",
    "failed_checks": "from check_results where failure is not null order by all",
}

PROBLEMS = """
select severity, code, path, message, count(*) over kind as n
from problems
window kind as (partition by severity, code)
qualify row_number() over (kind order by path, message) <= 3
order by list_position(['error', 'warning', 'info'], severity), code, path, message
"""


def contents(release: DuckDBPyConnection) -> Row:
    by_severity = grouped(rows(release, PROBLEMS), "severity")
    return {
        **{name: rows(release, query) for name, query in TABLES.items()},
        "totals": rows(release, TOTALS)[0],
        "problems": {severity: grouped(found, "code") for severity, found in by_severity.items()},
    }
