description: >-
  One row per model, pair, protocol, level and metric. Each choice of inputs is set against every
  smaller or earlier one and against each baseline, on the same recordings, folds and resamples.
group: models
columns:
  model:
  inputs: {type: VARCHAR, description: "`all`, a subset such as `acoustic+lips`, or `voice` for all but the covariates."}
  against: {type: VARCHAR, description: "Other inputs, or a baseline."}
  is_baseline: {type: BOOLEAN, description: Whether `against` is a baseline.}
  protocol: {type: VARCHAR, description: "`speaker`: folds by participant. `paper`: three folds over recordings, not valid for new speakers."}
  level: {type: VARCHAR, description: "`recording`, each predicted by itself; or `session` or `participant`, for which `predictions.predicted` is averaged first."}
  metric: {type: VARCHAR, description: "`r2`, `rmse` or `mae` for a number; `auc` or `balanced_accuracy` for classes."}
  difference: {type: DOUBLE, description: "The score of `inputs` minus that of `against`. Below 0 is better for `rmse` and `mae`."}
  low: {type: DOUBLE, description: "The lower end of the 95% interval, from resampling participants."}
  high: {type: DOUBLE, description: The upper end of that interval.}
  is_valid_for_new_speakers: {type: BOOLEAN, description: "False under the `paper` protocol, which tests on speakers that it trained on."}
tests:
  key: [model, inputs, against, protocol, level, metric]
  references: {models: [model]}
