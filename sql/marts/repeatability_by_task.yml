description: "One row per task and statistic, over all cohorts: Table 2 of Stegmann 2020."
group: repeatability
columns:
  task:
  statistic: "`icc`, or `wscv` in percent."
  n_features: "The estimates summarised: one for each cohort, task and feature that has one."
  p05: The 5th percentile.
  p25: The 25th percentile.
  median: The 50th percentile.
  mean: The mean.
  p75: The 75th percentile.
  p95: The 95th percentile.
  retest_kinds: "Each `retest_kind` among the estimates."
tests:
  key: [task, statistic]
