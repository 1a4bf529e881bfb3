with timed as (
    select
        *,
        count(elapsed_days) over person > 0 as is_dated,
        case when is_dated then elapsed_days else occasion end as time
    from scaled_values
    window person as (partition by cohort, task, feature_set, feature, participant_id)
),

-- Residuals are taken one by one: from sums of squares, a close fit would lose its digits.
detrended as (
    select
        *,
        -- The slope of a single session is NaN, which var_pop refuses.
        nullif(scaled - time * regr_slope(scaled, time) over person, 'nan'::double) as residual
    from timed
    window person as (partition by cohort, task, feature_set, feature, participant_id)
)

select
    participant_id,
    cohort,
    task,
    feature_set,
    feature,
    scale,
    case when is_dated then 'day' else 'session' end as time_unit,
    count(*) as n_sessions,
    max(time) - min(time) as time_span,
    -- Dropping a fall to zero from a log-scale line would hide the worst decline.
    case
        when time_span > 0 and count(scaled) = n_sessions then regr_slope(scaled, time)
    end as slope,
    case
        when slope is not null and count(*) > 2
            then sqrt(var_pop(residual) / var_pop(time) / (count(*) - 2))
    end as slope_se
from detrended
where time is not null
group by participant_id, cohort, task, feature_set, feature, scale, is_dated
