description: "One row per cohort and task: how many features reach the usual clinical limits."
group: repeatability
columns:
  cohort:
  task:
  n_features: The features that have an ICC.
  n_above_075: Those whose estimate is above 0.75.
  n_above_090: Those whose estimate is above 0.90.
  above_075_pct: The percentage above 0.75.
  above_090_pct: The percentage above 0.90.
  n_credibly_good: Those above 0.75 at a false discovery rate of 5%.
  retest_kind:
tests:
  key: [cohort, task]
