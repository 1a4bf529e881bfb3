-- Where the retests give no limit for changes, the mixed model's residual does, on its own scale.
-- A feature with neither stays raw. A zero, even one that rounding has left at 3e-16, has no logarithm.
with limits as (
    select
        cohort,
        task,
        feature_set,
        feature,
        case
            when repeatability.change_limit is not null then 'retests'
            when progression.change_limit is not null then 'residual'
        end as error_source,
        case
            when error_source = 'residual' then progression.scale else repeatability.scale
        end as scale,
        coalesce(repeatability.change_limit, progression.change_limit) as change_limit,
        case when error_source = 'residual' then 0 else 1e-12 * mean end as least_positive,
        retest_kind
    from repeatability
    left join progression using (cohort, task, feature_set, feature)
)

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
    coalesce(limits.scale, 'raw') as scale,
    case
        when limits.scale = 'log' then ln(case when value > least_positive then value end)
        else value
    end as scaled,
    change_limit,
    retest_kind,
    error_source
from task_values
left join limits using (cohort, task, feature_set, feature)
