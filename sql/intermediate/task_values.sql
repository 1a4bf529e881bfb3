-- A visit's value is the mean over a group's tasks, and then over the sessions of the day.
-- Most visits have nothing to average, and skip the grouping.
with parts as not materialized (
    select
        participant_id,
        first_session_id,
        cohort,
        visit_sessions.task,
        feature_set,
        feature,
        visit as occasion,
        occasion_level,
        elapsed_days,
        is_used,
        is_baseline,
        is_follow_up,
        is_device_change,
        session_id,
        is_whole_visit,
        value
    from (select * exclude (task), task as recorded_task from session_features)
    inner join visit_sessions using (participant_id, session_id, cohort, recorded_task)
),

visits as (
    select * exclude (session_id, is_whole_visit) from parts where is_whole_visit
    union all
    select * exclude (session_id, is_whole_visit, value), avg(value) as value
    from (
        select * exclude (value), avg(value) as value from parts where not is_whole_visit group by all
    )
    group by all
)

select participant_id, first_session_id as session_id, * exclude (participant_id, first_session_id)
from visits
where value is not null
