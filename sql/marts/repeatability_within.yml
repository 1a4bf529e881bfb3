description: >-
  One row per cohort, task, feature and level of the participant column named in `within`: the same
  model, fitted to that level's participants alone.
group: repeatability
columns:
  cohort:
  task:
  feature_set:
  feature:
  within: {type: VARCHAR, description: The participant column.}
  level: {type: VARCHAR, description: Its value.}
  n_sessions: {type: INTEGER, description: The retest sessions that have a value.}
  n_participants: {type: INTEGER, description: The participants that have a value.}
  icc: {type: DOUBLE, description: "Agreement ICC: the participants' share of all three variances."}
  icc_low: {type: DOUBLE, description: The lower 95% limit of the ICC.}
  icc_high: {type: DOUBLE, description: The upper 95% limit of the ICC.}
  sem:
    type: DOUBLE
    description: "Standard error of measurement: the residual SD, in the feature's unit."
  wscv:
    type: DOUBLE
    description: >-
      Within-subject coefficient of variation, in percent. NULL unless every value is positive.
  status:
    type: VARCHAR
    description: >-
      `ok`, or why there is no estimate: `no_retest`, `no_values`, `too_little_data`, `constant` or
      `not_converged`.
  grade:
    type: VARCHAR
    description: >-
      `poor`, `moderate`, `good` or `excellent` (from 0.5, 0.75, 0.9) if the whole interval earns
      it, else `uncertain`.
  grade_range:
    type: VARCHAR
    description: "The grades that the interval spans, such as `moderate to good`."
  q_good:
    type: DOUBLE
    description: >-
      `p_good` adjusted for false discoveries among the features of this cohort and task. Under
      0.05, the ICC is credibly above 0.75.
  retest_kind:
tests:
  key: [cohort, task, feature_set, feature, level]
  references: {feature_catalog: [feature_set, feature]}
