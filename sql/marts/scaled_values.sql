-- A feature with no repeatability estimate stays raw. A zero, even one that rounding has left at
-- 3e-16, has no logarithm.
select
    participant_id,
    session_id,
    cohort,
    task,
    feature_set,
    feature,
    occasion,
    elapsed_days,
    is_baseline,
    is_follow_up,
    is_device_change,
    value,
    coalesce(repeatability.scale, 'raw') as scale,
    case
        when repeatability.scale = 'log' then ln(case when value > 1e-12 * mean then value end)
        else value
    end as scaled,
    change_limit,
    retest_kind
from task_values
left join repeatability using (cohort, task, feature_set, feature)
