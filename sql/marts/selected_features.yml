description: >-
  One row per model, inputs and feature that gradient boosting kept on all the training rows; per
  task too, where a model joins tasks. The `linear` candidate uses the other features as well.
group: models
columns:
  model:
  inputs: {type: VARCHAR, description: "`all`, a subset such as `acoustic+lips`, or `voice` for all but the covariates."}
  feature_set:
  feature:
  task: {type: VARCHAR, description: "The feature's task, where the model joins tasks side by side."}
  rank: {type: INTEGER, description: 1 for the heaviest feature.}
  weight_pct: {type: DOUBLE, description: The feature's share of the boosting gain. The shares of one model and inputs add up to 100.}
  folds_selected: {type: INTEGER, description: How many of the speaker-wise folds also kept it.}
  folds_selected_pct: {type: DOUBLE, description: "The same, as a share of the folds."}
  input_group: {type: VARCHAR, description: "`acoustic`, `lips`, `tongue`, `movement` (other sensors, and coupling), `language` or `external`."}
  description: {type: VARCHAR, description: The feature in plain words.}
tests:
  key: [model, inputs, rank]
  references: {models: [model], feature_catalog: [feature_set, feature]}
