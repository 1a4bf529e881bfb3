description: >-
  One row per cohort, task and feature: `y ~ month + (month | participant)`, fitted by REML to each
  day's mean.
group: endpoints
columns:
  cohort:
  task:
  feature_set:
    type: VARCHAR
    description: >-
      The feature's set; `assessments` for a score, and `composites` for a fixed composite.
  feature:
  scale:
    type: VARCHAR
    description: "`raw`, or `log` for the natural logarithm: the scale of every amount in the row."
  n_participants: {type: INTEGER, description: The participants with a dated value.}
  n_sessions: {type: INTEGER, description: Their days with a value.}
  slope_per_month: {type: DOUBLE, description: The mean change in a month of 30.4375 days.}
  slope_se: {type: DOUBLE, description: Its standard error.}
  df: {type: DOUBLE, description: The degrees of freedom.}
  low: {type: DOUBLE, description: The lower 95% limit of the slope.}
  high: {type: DOUBLE, description: The upper 95% limit.}
  p: {type: DOUBLE, description: The two-sided p-value.}
  q:
    type: DOUBLE
    description: The p-value adjusted for false discoveries among the features tested with it.
  start: {type: DOUBLE, description: The mean at a participant's first usable session.}
  sd_start: {type: DOUBLE, description: The SD of participants' true starting values.}
  sd_slope: {type: DOUBLE, description: The SD of their true slopes.}
  correlation: {type: DOUBLE, description: The correlation of start and slope.}
  sd_residual: {type: DOUBLE, description: The SD of a day's value about the participant's line.}
  change_limit:
    type: DOUBLE
    description: >-
      How far 95% of days lie from that line. `changes` uses it where retests give no error.
  is_singular:
    type: BOOLEAN
    description: Whether a variance is zero or the correlation is ±1. The slope still holds.
  is_curved:
    type: BOOLEAN
    description: >-
      Whether the change is clearly not a straight line; NULL where that cannot be tested, as with
      selective dropout.
  has_selective_dropout:
    type: BOOLEAN
    description: >-
      Whether who leaves depends on their latest value; NULL with fewer than five early leavers.
  status:
    type: VARCHAR
    description: >-
      `ok`; `two_visits`, which gives a slope but no SDs; or why there is no slope: `no_follow_up`,
      `no_values`, `too_little_data`, `constant` or `not_converged`.
tests:
  key: [cohort, task, feature_set, feature]
