-- Stegmann 2020, Table 2.
select
    task,
    statistic,
    count(*) as n_features,
    quantile_cont(value, 0.05) as p05,
    quantile_cont(value, 0.25) as p25,
    median(value) as median,
    avg(value) as mean,
    quantile_cont(value, 0.75) as p75,
    quantile_cont(value, 0.95) as p95,
    string_agg(distinct retest_kind, ', ' order by retest_kind) as retest_kinds
from repeatability
unpivot (value for statistic in (icc, wscv))
group by all
order by statistic, task
