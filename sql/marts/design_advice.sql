-- Averaging m sessions of t takes leaves an error of (occasion + session + take / t) / m.
with budgets as (
    select
        cohort,
        task,
        feature_set,
        feature,
        target_icc,
        icc,
        repeatability.retest_kind,
        n_takes,
        take_var_participant,
        take_var_residual,
        take_var_occasion + take_var_session as var_between_sessions,
        target_icc / (1 - target_icc) as odds,
        take_var_participant / odds - var_between_sessions as room_for_takes
    from repeatability
    inner join retest_designs using (cohort)
    left join take_components using (cohort, task, feature_set, feature)
    where icc is not null
)

select
    cohort,
    task,
    feature_set,
    feature,
    target_icc,
    icc,
    n_takes,
    case when icc > 0 then greatest(1, ceil(odds * (1 - icc) / icc)) end as sessions_needed,
    case
        when room_for_takes > 0 then greatest(1, ceil(take_var_residual / room_for_takes))
    end as takes_needed,
    take_var_participant / nullif(take_var_participant + var_between_sessions, 0) as icc_ceiling,
    case
        when icc >= target_icc then 'reached'
        when takes_needed is not null then 'more_takes'
        when sessions_needed is not null then 'more_sessions'
        else 'cannot'
    end as advice,
    retest_kind
from budgets
