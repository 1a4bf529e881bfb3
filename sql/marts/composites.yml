description: >-
  One row per cohort and task with follow-up: the trial that a learned composite needs, judged on
  participants who took no part in choosing it.
group: endpoints
columns:
  cohort:
  task:
  n_features: {type: INTEGER, description: The features in the composite.}
  n_per_arm:
    type: DOUBLE
    description: "The participants an arm for the trial in `endpoint_designs`."
  n_per_arm_low:
    type: DOUBLE
    description: The same at the fastest slope that its interval allows.
  n_per_arm_high: {type: DOUBLE, description: The same at the slowest.}
  best_feature_set: {type: VARCHAR, description: The set of the best single feature.}
  best_feature: {type: VARCHAR, description: "That feature, chosen as the composite's are."}
  best_feature_n_per_arm:
    type: DOUBLE
    description: >-
      What choosing one feature would need; NULL if the choice did not hold in other participants.
  status:
    type: VARCHAR
    description: >-
      `ok`, or why none is offered: `too_few_participants`, `no_clear_change` or `not_confirmed`.
tests:
  key: [cohort, task]
