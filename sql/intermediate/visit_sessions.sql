-- A group needs all of its tasks, and copied audio is no session of its own.
-- As a view, this holds back the scan of the values for a moment. DuckDB would otherwise start it
-- before a reader's subquery had named its features, and so compute all of them.
select
    participant_id,
    session_id,
    cohort,
    task,
    recorded_task,
    arg_min(session_id, occasion) over one_visit as first_session_id,
    visit,
    occasion_level,
    elapsed_days,
    is_used,
    is_baseline,
    is_follow_up,
    bool_or(is_device_change) over one_visit as is_device_change,
    count(*) over one_visit = 1 as is_whole_visit
from retest_sessions
inner join retest_tasks using (task)
where coalesce(reason, '') not in ('excluded', 'lacks_task', 'copied_audio')
window one_visit as (partition by participant_id, task, visit, occasion_level)
