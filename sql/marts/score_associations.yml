description: >-
  One row per cohort, score, task and feature: their correlation between people and, apart from it,
  within a person.
group: endpoints
columns:
  cohort:
  measure: {type: VARCHAR, description: The score.}
  task:
  feature_set:
    type: VARCHAR
    description: >-
      The feature's set; `assessments` for a score, and `composites` for a fixed composite.
  feature:
  scale:
    type: VARCHAR
    description: "`raw`, or `log` for the natural logarithm: the scale of every amount in the row."
  n_participants: {type: INTEGER, description: The participants with both.}
  n_changed: {type: INTEGER, description: Those whose score changed.}
  r_between: {type: DOUBLE, description: The correlation of participants' means.}
  r_between_low: {type: DOUBLE, description: Its lower 95% limit.}
  r_between_high: {type: DOUBLE, description: Its upper 95% limit.}
  p_between: {type: DOUBLE, description: Its two-sided p-value.}
  q_between: {type: DOUBLE, description: "That p-value, adjusted for false discoveries."}
  r_within:
    type: DOUBLE
    description: The correlation of each day's distances from the participant's own means.
  r_within_low: {type: DOUBLE, description: Its lower 95% limit.}
  r_within_high: {type: DOUBLE, description: Its upper 95% limit.}
  p_within: {type: DOUBLE, description: Its two-sided p-value.}
  q_within: {type: DOUBLE, description: "That p-value, adjusted for false discoveries."}
  status:
    type: VARCHAR
    description: "`ok`, `between_only`, `within_only`, `constant` or `too_little_data`."
tests:
  key: [cohort, measure, task, feature_set, feature]
