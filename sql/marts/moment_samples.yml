description: >-
  One row per sampled feature and method: its variances from the values that SQL publishes, for
  checking against `repeatability`.
group: repeatability
internal: true
columns:
  cohort:
  task:
  feature_set:
  feature:
  method:
    type: VARCHAR
    description: "`reml`, refitted to task_values; or `moments`, from variance_components if balanced."
  var_participant: {type: DOUBLE, description: The variance between participants.}
  var_occasion: {type: DOUBLE, description: The variance between occasions.}
  var_residual: {type: DOUBLE, description: The variance that is left.}
