description: >-
  One row per cohort, task and sampled feature with balanced data: its variances from SQL, for
  checking against REML.
group: repeatability
internal: true
columns:
  cohort:
  task:
  feature_set:
  feature:
  var_participant: {type: DOUBLE, description: The moment estimate between participants.}
  var_occasion: {type: DOUBLE, description: The moment estimate between occasions.}
  var_residual: {type: DOUBLE, description: The moment estimate of the rest.}
