description: >-
  One row per cohort, task and feature with repeated takes: the four-part model, fitted to single
  takes by REML.
group: repeatability
columns:
  cohort:
  task:
  feature_set:
  feature:
  n_takes: {type: DOUBLE, description: "The takes in a session, as a harmonic mean."}
  take_var_participant: {type: DOUBLE, description: The variance between participants.}
  take_var_occasion: {type: DOUBLE, description: The variance between occasions.}
  take_var_session:
    type: DOUBLE
    description: "The variance between one participant's sessions, which more takes cannot reduce."
  take_var_residual:
    type: DOUBLE
    description: >-
      The variance between takes. With several items, a take is one pass through all of them.
  retest_kind:
tests:
  key: [cohort, task, feature_set, feature]
  references: {feature_catalog: [feature_set, feature]}
