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
        count(*) as n,
        avg(value) as level,
        level - sum(sum(value)) over stratum / sum(count(*)) over stratum as between_people,
        list(hash(occasion_level)) as attended,
        list(value) as session_values,
        sum(hash(occasion_level)) as attendance
    from task_values
    where is_used
    group by cohort, task, feature_set, feature, participant_id
    window stratum as (partition by cohort, task, feature_set, feature)
),

-- Participants who attended the same occasions are added up before occasions are paired.
alike as (
    select
        cohort,
        task,
        feature_set,
        feature,
        attendance,
        n,
        occasion_level,
        any_value(attended) as attended,
        count(*) as m,
        sum(within) as sum_within,
        sum(within * within) as ss_within,
        sum(between_people * between_people) as ss_between
    from (
        select *, unnest(attended) as occasion_level, unnest(session_values) - level as within
        from people
    )
    group by all
),

occasion_pairs as (
    select
        cohort,
        task,
        feature_set,
        feature,
        occasion_level = other as is_same,
        occasion_level,
        other,
        sum(m * ((occasion_level = other)::int - 1 / n)) as centring,
        sum(m) as m,
        sum(m * n) as sum_n,
        sum(m / n) as people,
        sum(sum_within) as sum_within,
        sum(ss_within) as ss_within,
        sum(ss_within + ss_between) as ss_total
    from (select *, unnest(attended) as other from alike)
    group by all
),

sums as (
    select
        cohort,
        task,
        feature_set,
        feature,
        sum(centring * centring) as overlap,
        count(*) filter (is_same) as n_occasions,
        sum(m) filter (is_same) as n_sessions,
        round(sum(people) filter (is_same)) as n_participants,
        sum(sum_n) filter (is_same) as sum_n2,
        sum(m * m) filter (is_same) as sum_m2,
        sum(sum_within * sum_within) filter (is_same) as ss_occasions,
        sum(ss_within) filter (is_same) as ss_within,
        sum(ss_total) filter (is_same) as ss_total
    from occasion_pairs
    group by all
),

solved as (
    select
        *,
        nullif(n_sessions - n_participants, 0) as retests,
        case
            when n_participants < 2 or retests is null then null
            when overlap - retests < 1e-9 then 0
            else (ss_occasions - ss_within) / (overlap - retests)
        end as var_occasion,
        ss_within / retests - var_occasion as var_residual
    from sums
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
