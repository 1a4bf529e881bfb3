-- A visit's value is the mean over a group's tasks, and then over the sessions of the day.
-- Most visits have nothing to average, and skip the grouping.
with session_values as (
    select visit_sessions.* exclude (recorded_task), feature_set, feature, avg(value) as value
    from (select * rename (task as recorded_task) from session_features)
    inner join visit_sessions using (participant_id, session_id, cohort, recorded_task)
    where not is_whole_visit
    group by all
),

visits as (
    select visit_sessions.* exclude (recorded_task, session_id), feature_set, feature, value
    from (select * rename (task as recorded_task) from session_features)
    inner join visit_sessions using (participant_id, session_id, cohort, recorded_task)
    where is_whole_visit
    union all
    select * exclude (session_id, value), avg(value) as value from session_values group by all
)

select
    participant_id,
    first_session_id as session_id,
    cohort,
    task,
    feature_set,
    feature,
    visit as occasion,
    occasion_level,
    elapsed_days,
    is_used,
    is_baseline,
    is_follow_up,
    is_device_change,
    value
from visits
where value is not null
