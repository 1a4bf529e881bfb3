-- With G the random effects' covariance over the residual variance, a participant's intercept and
-- slope differ from the cohort's by (I + G Z'Z)⁻¹ G Z'r, where r holds their residuals.
with measured as (
    select participant_id, session_id, task, feature_set, feature, value from task_values
    union all
    select participant_id, session_id, task, 'assessments', measure, value
    from assessments
    inner join retest_sessions using (participant_id, session_id)
    union all
    select participant_id, session_id, task, 'composites', composite, value from composite_scores
),

days as (
    select
        participant_id,
        cohort,
        task,
        feature_set,
        feature,
        elapsed_days / 30.4375 as month,
        avg(value) as value
    from measured
    inner join retest_sessions using (participant_id, session_id, task)
    where
        value is not null and elapsed_days is not null
        and coalesce(reason, '') not in ('excluded', 'lacks_task', 'copied_audio')
    group by all
),

residuals as (
    select
        *,
        case when scale = 'log' then ln(case when value > 0 then value end) else value end
        - start - slope_per_month * month as residual,
        (sd_start / sd_residual) ^ 2 as g00,
        correlation * (sd_start / sd_residual) * (sd_slope / sd_residual) as g01,
        (sd_slope / sd_residual) ^ 2 as g11,
        g00 * g11 * (1 - correlation ^ 2) as det_g
    from days
    inner join progression using (cohort, task, feature_set, feature)
    where status = 'ok'
),

sums as (
    select
        participant_id,
        cohort,
        task,
        feature_set,
        feature,
        scale,
        slope_per_month as cohort_slope,
        sd_residual,
        count(*) as n,
        1 + g00 * n + 2 * g01 * sum(month) + g11 * sum(month ^ 2)
        + det_g * n * n * var_pop(month) as volume,
        (g01 - det_g * sum(month)) * sum(residual) as by_level,
        (g11 + det_g * n) * sum(month * residual) as by_tilt,
        g11 + det_g * n as variance
    from residuals
    group by
        participant_id, cohort, task, feature_set, feature, scale, slope_per_month, sd_residual,
        g00, g01, g11, det_g
)

select
    participant_id,
    cohort,
    task,
    feature_set,
    feature,
    scale,
    n as n_sessions,
    cohort_slope + (by_level + by_tilt) / volume as slope_per_month,
    sd_residual * sqrt(variance / volume) as slope_sd
from sums
