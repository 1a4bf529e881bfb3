description: The rows of `trial_plans`, as far as the retests' error gives them.
group: repeatability
internal: true
columns:
  trial: {type: VARCHAR}
  cohort:
  task:
  feature_set:
  feature:
  scale: {type: VARCHAR}
  alpha: {type: DOUBLE}
  power: {type: DOUBLE}
  dropout: {type: DOUBLE}
  sessions: {type: INTEGER}
  duration_days: {type: DOUBLE}
  n_followed: {type: INTEGER}
  mean_change: {type: DOUBLE}
  sem: {type: DOUBLE}
  sd_change: {type: DOUBLE}
  difference: {type: DOUBLE}
  n_per_arm: {type: DOUBLE}
  n_total: {type: DOUBLE}
  status: {type: VARCHAR}
  retest_kind:
