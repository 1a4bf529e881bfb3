-- Stegmann 2020, Discussion: 11% of its features were above 0.75.
select
    cohort,
    task,
    count(icc) as n_features,
    count(*) filter (icc > 0.75) as n_above_075,
    count(*) filter (icc > 0.9) as n_above_090,
    100 * n_above_075 / nullif(n_features, 0) as above_075_pct,
    100 * n_above_090 / nullif(n_features, 0) as above_090_pct,
    count(*) filter (q_good < 0.05) as n_credibly_good,
    retest_kind
from repeatability
group by all
order by cohort, task
