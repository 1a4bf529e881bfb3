description: >-
  One row per compared level, task and feature: the difference at baseline, from one value a
  participant, adjusted for the covariates.
group: endpoints
columns:
  variable: {type: VARCHAR, description: The participant column that is compared.}
  level: {type: VARCHAR, description: One of its levels.}
  reference: {type: VARCHAR, description: The level that it is compared with.}
  task:
  feature_set:
    type: VARCHAR
    description: >-
      The feature's set; `assessments` for a score, and `composites` for a fixed composite.
  feature:
  scale:
    type: VARCHAR
    description: "`raw`, or `log` for the natural logarithm: the scale of every amount in the row."
  n_level: {type: INTEGER, description: The participants of the level who were used.}
  n_reference: {type: INTEGER, description: Those of the reference.}
  difference: {type: DOUBLE, description: "The level minus the reference, by least squares."}
  se: {type: DOUBLE, description: Its standard error.}
  df: {type: DOUBLE, description: The degrees of freedom.}
  low: {type: DOUBLE, description: The lower 95% limit of the difference.}
  high: {type: DOUBLE, description: The upper 95% limit.}
  p: {type: DOUBLE, description: The two-sided p-value.}
  p_ranks:
    type: DOUBLE
    description: The p-value of the same model on the ranks; 1 if they point the other way.
  q:
    type: DOUBLE
    description: >-
      The larger of the two p-values, adjusted for false discoveries, so that no outlier can fake a
      finding.
  effect_size: {type: DOUBLE, description: "The difference in residual SDs: Cohen's d, adjusted."}
  auc:
    type: DOUBLE
    description: >-
      The chance that someone of the level has a higher value than someone of the reference. It is
      not adjusted.
  status:
    type: VARCHAR
    description: >-
      `ok`, `too_little_data`, `constant`, or `confounded` where the covariates alone give the
      level.
tests:
  key: [variable, level, task, feature_set, feature]
