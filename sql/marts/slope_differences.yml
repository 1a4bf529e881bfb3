description: >-
  One row per compared level, task and feature: the `month × level` term of the mixed model,
  adjusted for the covariates.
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
  difference: {type: DOUBLE, description: "The level's slope minus the reference's, per month."}
  se: {type: DOUBLE, description: Its standard error.}
  df: {type: DOUBLE, description: The degrees of freedom.}
  low: {type: DOUBLE, description: The lower 95% limit of the difference.}
  high: {type: DOUBLE, description: The upper 95% limit.}
  p: {type: DOUBLE, description: The two-sided p-value.}
  q:
    type: DOUBLE
    description: The p-value adjusted for false discoveries among the features tested with it.
  status:
    type: VARCHAR
    description: "`ok`, `too_little_data`, `constant`, `confounded` or `not_converged`."
tests:
  key: [variable, level, task, feature_set, feature]
