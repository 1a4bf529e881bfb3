"""Which recordings to listen to first, and why."""

from typing import Any

from duckdb import DuckDBPyConnection

from speechmart.warehouse.connection import literal

# The sets whose measures a clinician can read, the most telling first.
MAIN_SETS = ("clinical", "aligned", "kinematics", "praat")
FAR = 5  # robust SDs; among thirty measures, chance alone reaches 3 often

PROBLEMS = """
select
    recording_id, code, replace(message, recording_id || ': ', '') as message,
    if(severity = 'error', 90, if(code = 'outdated_decision', 100, 50)) as doubt
from problems
inner join (
    select recording_id, path from recordings
    union select recording_id, path from recording_readings
) using (path)
where severity != 'info'
-- Of a file with several phrases, a message names the one that it is about.
qualify starts_with(problems.message, recording_id || ': ')
    or not bool_or(starts_with(problems.message, recording_id || ': '))
        over (partition by path, problems.message)
"""
INFLUENTIAL = """
select
    recording_id, 'influential',
    format('{:,} of {:,} repeatability results for this task hang on {}.', n_features, n_estimated,
        if(outliers.session_id is null, 'this participant', 'this session')),
    if(outliers.session_id is null, 40, 70) + 10 * n_features / n_estimated
from retest_outliers as outliers
inner join recordings using (participant_id, task)
where status = 'ok' and coalesce(outliers.session_id = recordings.session_id, true)
"""
# The usual spread is pooled over speakers, since one speaker's few sessions cannot give it.
FAR_VALUES = f"""
with centred as (
    select *, median(value) over own as usual, count(*) over own as n_own
    from main_values
    window own as (partition by participant_id, task, item, feature_set, feature)
),
spreads as (
    select task, feature_set, feature, quantile_cont(abs(value - usual), 0.9) / 1.645 as spread
    from centred where n_own >= 3 group by all having count(*) >= 12 and spread > 0
),
far as (
    select *, abs(value - usual) / spread as distance
    from centred inner join spreads using (task, feature_set, feature)
    inner join feature_catalog using (feature_set, feature)
    where n_own >= 3 and abs(value - usual) > {FAR} * spread
)
select
    recording_id, 'far_from_usual',
    arg_max(format('{{}} ({{}}) is {{:.3g}}, where this speaker usually has {{:.3g}}.',
        rtrim(description, '.'), feature, value, usual), distance)
    || if(count(*) > 1, format(' In all, {{}} measures are unusual.', count(*)), ''),
    20 + least(count(*), 20) + least(max(distance), 20)
from far group by recording_id
"""
QUEUE = """
with reasons as (
    select
        recording_id, max(doubt) + count(*) / 100 as doubt,
        list([code, message] order by doubt desc, code) as reasons
    from ({}) group by recording_id
)
select
    recording_id as id, participant_id as participant, session_id as session, task, item, take,
    excluded_reason as left_out, coalesce(reasons, []) as reasons
from recordings
left join reasons using (recording_id)
inner join (select participant_id, session_id, occasion from sessions)
    using (participant_id, session_id)
order by doubt desc nulls last, participant_id, occasion, task, item, take
"""


def load_main_values(release: DuckDBPyConnection, into: DuckDBPyConnection) -> None:
    """Copies the main measures into memory. Named outright, they are quick to find."""
    listed = "select feature_set, feature from feature_catalog where feature_set in ?"
    found = release.execute(listed, [MAIN_SETS]).fetchall()
    if {name for name, _ in found} > {"praat"}:  # `clinical` measures the same, and better
        found = [pair for pair in found if pair[0] != "praat" or "clinical" not in dict(found)]
    sets, features = (", ".join({literal(pair[n]) for pair in found}) or "null" for n in (0, 1))
    values = release.sql(f"""
        select recording_id, participant_id, session_id, task, item, feature_set, feature, value
        from features where feature_set in ({sets}) and feature in ({features})
            and value is not null
    """).to_arrow_table()
    into.register("_values", values)
    into.execute("create table main_values as from _values")
    into.unregister("_values")


def queue(database: DuckDBPyConnection) -> list[dict[str, Any]]:
    """Every recording, the most doubtful first."""
    reasons = " union all ".join(f"({part})" for part in (PROBLEMS, INFLUENTIAL, FAR_VALUES))
    return as_dicts(database.execute(QUEUE.format(reasons)))


def as_dicts(result: DuckDBPyConnection) -> list[dict[str, Any]]:
    columns = [column for column, *_ in result.description]
    return [dict(zip(columns, row, strict=True)) for row in result.fetchall()]
