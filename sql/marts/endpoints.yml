description: >-
  One row per cohort, task and feature: its fitness to follow the disease, as far as the study can
  show it.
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
  rank:
    type: INTEGER
    description: 1 for the fittest in the cohort and task; NULL with no estimate.
  finding:
    type: VARCHAR
    description: >-
      In order of rank: `changes`, `follows_score`, `differs`, `changes_in_controls`,
      `changes_too_little`,
      `nothing_shown` or `no_estimate`.
  slope_per_month: {type: DOUBLE, description: The mean change in a month.}
  q_slope: {type: DOUBLE, description: "Its `q` in `progression`."}
  icc_adjusted:
    type: DOUBLE
    description: "The ICC among people who are alike in the covariates, by default age and sex."
  mdc:
    type: DOUBLE
    description: "The minimal detectable change: 1.96 × √2 × the SD of the error."
  error_source:
    type: VARCHAR
    description: >-
      Where that error comes from: `retests`, `undated_retests`, or the mixed model's `residual`.
  months_to_detect:
    type: DOUBLE
    description: >-
      The months until the mean change exceeds the MDC; NULL unless a change was shown.
  n_per_arm:
    type: DOUBLE
    description: >-
      The participants an arm for the trial in `endpoint_designs`; NULL unless a change was shown.
  n_per_arm_high:
    type: DOUBLE
    description: The same if the slope is the slowest that its interval allows.
  effect_size:
    type: DOUBLE
    description: "The difference from the reference group at baseline, in SDs."
  auc: {type: DOUBLE, description: The AUC of that comparison.}
  q_difference: {type: DOUBLE, description: "Its `q` in `group_differences`."}
  measure: {type: VARCHAR, description: The score that the feature follows most convincingly.}
  r_between: {type: DOUBLE, description: Their correlation between people.}
  r_within: {type: DOUBLE, description: Their correlation within a person.}
  verdict: {type: VARCHAR, description: All of this in plain words.}
tests:
  key: [cohort, task, feature_set, feature]
