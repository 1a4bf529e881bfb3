-- A session and a mean of n differ by chance with √(1 + 1/n) times one session's error.
with compared as (
    select
        *,
        count(scaled) filter (is_baseline) over person as n_baseline,
        avg(scaled) filter (is_baseline) over person as level
    from scaled_values
    window person as (partition by cohort, task, feature_set, feature, participant_id)
)

select
    participant_id,
    session_id,
    cohort,
    task,
    feature_set,
    feature,
    elapsed_days,
    scale,
    n_baseline,
    case when scale = 'log' then exp(level) else level end as baseline,
    value,
    scaled - level as change,
    case when scale = 'log' then 100 * (exp(change) - 1) end as change_pct,
    -- The residual is a whole day's error, which several sessions of one day do not shrink.
    change_limit * case
        when error_source = 'residual' and retest_kind = 'within_day' and n_baseline > 0 then sqrt(2)
        else sqrt(1 + 1 / nullif(n_baseline, 0))
    end as threshold,
    case when threshold is not null then coalesce(abs(change) > threshold, true) end as is_flagged,
    is_device_change,
    retest_kind,
    error_source
from compared
where is_follow_up
