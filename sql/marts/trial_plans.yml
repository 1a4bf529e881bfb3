description: >-
  One row per trial, cohort, task and feature: the size of a two-arm comparison of change from
  baseline, or of slopes. A study with follow-up and no trials of its own gets one named `default`.
group: repeatability
columns:
  trial: {type: VARCHAR, description: The trial's name in study.toml.}
  cohort:
  task:
  feature_set:
  feature:
  scale:
    type: VARCHAR
    description: "`raw` or `log`: the scale of the SEM and of every change here."
  alpha: {type: DOUBLE, description: The two-sided significance level.}
  power: {type: DOUBLE, description: The chance of detecting the difference.}
  dropout: {type: DOUBLE, description: The share expected to leave.}
  sessions: {type: INTEGER, description: The sessions averaged at each end.}
  duration_days: {type: DOUBLE, description: The follow-up from which change was estimated.}
  n_followed:
    type: INTEGER
    description: The participants with a baseline and a session near that day.
  mean_change: {type: DOUBLE, description: Their mean change from baseline.}
  sem:
    type: DOUBLE
    description: >-
      The standard error of measurement. It includes the occasion variance where participants
      have occasions of their own, such as dates.
  sd_change:
    type: DOUBLE
    description: "The SD of true change: as given, or estimated from follow-up."
  difference:
    type: DOUBLE
    description: "The difference between arms: as given, or `slowing` × the mean change."
  n_per_arm: {type: DOUBLE, description: The participants to enrol in each arm.}
  n_total: {type: DOUBLE, description: The participants to enrol in all.}
  status:
    type: VARCHAR
    description: >-
      `ok`, or why there is no size: `no_sem`, `within_day_error`, `undated_error`,
      `too_little_follow_up`, `no_clear_change`, `needs_sd_change`, or `other_scale` where the
      trial's amounts are not on the mixed model's scale.
  retest_kind:
  source:
    type: VARCHAR
    description: >-
      `retests`; or `progression`, for a trial with `visit_months` or where retests give no error.
tests:
  key: [trial, cohort, task, feature_set, feature]
  references: {feature_catalog: [feature_set, feature]}
