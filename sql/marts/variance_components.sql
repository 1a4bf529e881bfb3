-- Three sums of squares are set equal to their expectations. With d a value's deviation from its
-- participant's mean, N sessions and P participants:
--   sum of d²                      = (N - P) (occasion + residual)
--   sum of (an occasion's sum of d)² = overlap × occasion + (N - P) residual
--   total sum of squares           = (N - Σn²/N) participant + (N - Σm²/N) occasion + (N - 1) residual
-- n and m count a participant's and an occasion's sessions. overlap is the sum of squares of the
-- occasion × occasion matrix that centring leaves. The first two lines hold no participant
-- variance, so a high ICC does not swamp them. On balanced data this is the two-way ANOVA.
-- One chain of steps, with no self-join, lets a filter on the feature reach the Parquet files.
with people as (
    select
        cohort,
        task,
        feature_set,
        feature,
        avg(value) as level,
        list(hash(occasion_level)) as attended,
        list(value) as session_values,
        bit_xor(hash(occasion_level)) as attendance
    from task_values
    where is_used
    group by cohort, task, feature_set, feature, participant_id
),

-- Participants who attended the same occasions are added up before occasions are paired.
alike as (
    select
        cohort,
        task,
        feature_set,
        feature,
        attendance,
        occasion,
        any_value(attended) as attended,
        count(*) as m,
        sum(within) as sum_within,
        sum(within * within) as ss_within,
        avg(level) as mean_level,
        var_pop(level) as var_level
    from (
        select *, unnest(attended) as occasion, unnest(session_values) - level as within
        from people
    )
    group by all
),

-- The matrix is symmetric, so one triangle is enough.
occasion_pairs as (
    select
        cohort,
        task,
        feature_set,
        feature,
        occasion = other as is_same,
        sum(m * ((occasion = other)::int - 1 / n)) as centring,
        sum(m) as m,
        sum(m * n) as sum_n,
        sum(m / n) as people,
        sum(sum_within) as sum_within,
        sum(ss_within) as ss_within,
        sum(m * var_level) as ss_among_alike,
        list({'m': m, 'level': mean_level}) filter (occasion = other) as levels
    from (select *, len(attended) as n, unnest(attended) as other from alike)
    where other <= occasion
    group by cohort, task, feature_set, feature, occasion, other
),

sums as (
    select
        cohort,
        task,
        feature_set,
        feature,
        sum(centring * centring * (2 - is_same::int)) as overlap,
        count(*) filter (is_same) as n_occasions,
        sum(m) filter (is_same) as n_sessions,
        round(sum(people) filter (is_same)) as n_participants,
        sum(sum_n) filter (is_same) as sum_n2,
        sum(m * m) filter (is_same) as sum_m2,
        sum(sum_within * sum_within) filter (is_same) as ss_occasions,
        sum(ss_within) filter (is_same) as ss_within,
        sum(ss_among_alike) filter (is_same) as ss_among_alike,
        flatten(list(levels) filter (is_same)) as levels
    from occasion_pairs
    group by all
),

-- The mean is taken out before squaring, or a large offset would swallow the variance.
centred as (
    select *, list_sum([part.m * part.level for part in levels]) / n_sessions as mean
    from sums
),

solved as (
    select
        *,
        ss_within + ss_among_alike
        + list_sum([part.m * (part.level - mean) ** 2 for part in levels]) as ss_total,
        nullif(n_sessions - n_participants, 0) as retests,
        case
            when n_participants < 2 or retests is null then null
            when overlap - retests < 1e-9 then 0
            else (ss_occasions - ss_within) / (overlap - retests)
        end as var_occasion,
        ss_within / retests - var_occasion as var_residual
    from centred
)

select
    cohort,
    task,
    feature_set,
    feature,
    (ss_total - (n_sessions - sum_m2 / n_sessions) * var_occasion - (n_sessions - 1) * var_residual)
    / (n_sessions - sum_n2 / n_sessions) as var_participant,
    var_occasion,
    var_residual,
    n_sessions::integer as n_sessions,
    n_participants::integer as n_participants,
    n_occasions::integer as n_occasions
from solved
