-- Stegmann 2020, Table 3. Groups of tasks are left out, or their tasks would count twice.
with estimates as (
    select cohort, category, retest_kind, icc, wscv
    from repeatability
    inner join feature_catalog using (feature_set, feature)
    where task in (select task from retest_tasks where not is_group)
)

select
    cohort,
    category,
    statistic,
    count(*) as n_features,
    quantile_cont(value, 0.05) as p05,
    quantile_cont(value, 0.25) as p25,
    median(value) as median,
    avg(value) as mean,
    quantile_cont(value, 0.75) as p75,
    quantile_cont(value, 0.95) as p95,
    string_agg(distinct retest_kind, ', ' order by retest_kind) as retest_kinds
from estimates
unpivot (value for statistic in (icc, wscv))
group by all
order by statistic, cohort, category
