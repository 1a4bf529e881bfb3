-- Session values for every task and group of tasks. A group needs all of its tasks.
with task_means as (
    select
        session_features.participant_id,
        session_features.session_id,
        session_features.cohort,
        retest_tasks.task,
        session_features.feature_set,
        session_features.feature,
        avg(session_features.value) as value
    from session_features
    inner join retest_tasks on session_features.task = retest_tasks.recorded_task
    group by all
)

select
    participant_id,
    session_id,
    cohort,
    task,
    feature_set,
    feature,
    occasion,
    occasion_level,
    elapsed_days,
    is_used,
    is_baseline,
    is_follow_up,
    is_device_change,
    value
from task_means
inner join retest_sessions using (participant_id, session_id, cohort, task)
where value is not null and reason is distinct from 'lacks_task'
