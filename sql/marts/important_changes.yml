description: >-
  One row per cohort, anchor, task and feature: the feature's change that goes with a change in a
  score that matters.
group: endpoints
columns:
  cohort:
  anchor: {type: VARCHAR, description: The score.}
  task:
  feature_set:
    type: VARCHAR
    description: >-
      The feature's set; `assessments` for a score, and `composites` for a fixed composite.
  feature:
  scale:
    type: VARCHAR
    description: "`raw`, or `log` for the natural logarithm: the scale of every amount in the row."
  anchor_change: {type: DOUBLE, description: "Its change that matters, from study.toml."}
  r_within: {type: DOUBLE, description: The correlation of feature and score within a person.}
  important_change:
    type: DOUBLE
    description: The feature's mean change when a person's score changes by that much.
  low: {type: DOUBLE, description: Its lower 95% limit.}
  high: {type: DOUBLE, description: Its upper 95% limit.}
  mdc:
    type: DOUBLE
    description: "The smallest change that exceeds error in one person, as in `endpoints`."
  exceeds_mdc: {type: BOOLEAN, description: Whether the important change is larger than that.}
  status:
    type: VARCHAR
    description: >-
      `ok`, `too_little_data`, `barely_related` where the correlation is below 0.3 in size, or
      `uncertain` where it could be chance.
tests:
  key: [cohort, anchor, task, feature_set, feature]
