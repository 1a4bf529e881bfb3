description: >-
  One row per cohort, task and feature: test-retest statistics from a mixed model with random
  participants and occasions, fitted by REML (Stegmann 2020).
group: repeatability
columns:
  cohort:
  task:
  feature_set:
  feature:
  n_sessions: {type: INTEGER, description: The retest sessions that have a value.}
  n_participants: {type: INTEGER, description: The participants that have a value.}
  var_participant: {type: DOUBLE, description: The variance between participants.}
  var_occasion: {type: DOUBLE, description: The variance between occasions.}
  var_residual: {type: DOUBLE, description: The variance that is left.}
  icc: {type: DOUBLE, description: "Agreement ICC: the participants' share of all three variances."}
  icc_low: {type: DOUBLE, description: The lower 95% limit of the ICC.}
  icc_high: {type: DOUBLE, description: The upper 95% limit of the ICC.}
  sem:
    type: DOUBLE
    description: "Standard error of measurement: the residual SD, in the feature's unit."
  mdc: {type: DOUBLE, description: "Minimal detectable change: 1.96 × √2 × SEM."}
  wscv:
    type: DOUBLE
    description: >-
      Within-subject coefficient of variation, in percent. NULL unless every value is positive.
  loa_low:
    type: DOUBLE
    description: "The lower limit of agreement between two sessions, in percent."
  loa_high:
    type: DOUBLE
    description: "The upper limit of agreement between two sessions, in percent."
  status:
    type: VARCHAR
    description: >-
      `ok`, or why there is no estimate: `no_retest`, `no_values`, `too_little_data`, `constant` or
      `not_converged`.
  mean: {type: DOUBLE, description: The mean of the retest sessions' values.}
  zero_variance:
    type: VARCHAR
    description: >-
      The variances estimated at zero, which is no failure: `participant`, `occasion`, `residual`.
      With no residual there are no intervals.
  grade:
    type: VARCHAR
    description: >-
      `poor`, `moderate`, `good` or `excellent` (from 0.5, 0.75, 0.9) if the whole interval earns
      it, else `uncertain`.
  grade_range:
    type: VARCHAR
    description: "The grades that the interval spans, such as `moderate to good`."
  p_good: {type: DOUBLE, description: The one-sided p-value against a true ICC of 0.75 or less.}
  q_good:
    type: DOUBLE
    description: >-
      `p_good` adjusted for false discoveries among the features of this cohort and task. Under
      0.05, the ICC is credibly above 0.75.
  evidence_rank:
    type: INTEGER
    description: >-
      1 for the strongest such evidence in the cohort and task. Choose features by this, not by
      `icc`.
  icc_without_influential:
    type: DOUBLE
    description: >-
      The ICC refitted without the participant who moves it most. NULL if the others give none.
  icc_consistency: {type: DOUBLE, description: The ICC with the occasion variance left out.}
  icc_consistency_low: {type: DOUBLE, description: Its lower 95% limit.}
  icc_consistency_high: {type: DOUBLE, description: Its upper 95% limit.}
  sem_low: {type: DOUBLE, description: The lower 95% limit of the SEM.}
  sem_high: {type: DOUBLE, description: The upper 95% limit of the SEM.}
  wscv_low: {type: DOUBLE, description: The lower 95% limit of the WSCV.}
  wscv_high: {type: DOUBLE, description: The upper 95% limit of the WSCV.}
  trend:
    type: DOUBLE
    description: >-
      The practice effect: mean change from one occasion to the next, in the feature's unit.
  trend_low: {type: DOUBLE, description: The lower 95% limit of the trend.}
  trend_high: {type: DOUBLE, description: The upper 95% limit of the trend.}
  scale:
    type: VARCHAR
    description: "The scale for tracking: `log` where error grows with the level, else `raw`."
  log_sem: {type: DOUBLE, description: The SEM of the natural logarithm.}
  change_limit:
    type: DOUBLE
    description: >-
      On `scale`, how far 95% of a stable participant's sessions lie from their true level. NULL
      for a within-day or undated error, unless `trust_retests` is set.
  influential_participant_id:
    type: VARCHAR
    description: The participant left out of `icc_without_influential`.
  retest_kind:
  retest_window:
    type: VARCHAR
    description: >-
      Which sessions counted as retests. It starts with `no window` where no limit in days applied.
tests:
  key: [cohort, task, feature_set, feature]
  references: {feature_catalog: [feature_set, feature]}
