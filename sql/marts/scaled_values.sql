-- A feature with no repeatability estimate stays raw.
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
        when repeatability.scale = 'log' then ln(case when value > 0 then value end)
        else value
    end as scaled,
    change_limit
from task_values
left join repeatability using (cohort, task, feature_set, feature)
