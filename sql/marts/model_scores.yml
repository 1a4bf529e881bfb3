description: One row per model, inputs, protocol, level and metric, on held-out recordings.
group: models
columns:
  model:
  inputs: {type: VARCHAR, description: "`all`, a subset such as `acoustic+lips`, or `voice` for all but the covariates."}
  protocol: {type: VARCHAR, description: "`speaker`: folds by participant. `paper`: three folds over recordings, not valid for new speakers."}
  level: {type: VARCHAR, description: "`recording`, each predicted by itself; or `session` or `participant`, for which `predictions.predicted` is averaged first."}
  metric: {type: VARCHAR, description: "`r2`, `rmse` or `mae` for a number; `auc` or `balanced_accuracy` for classes."}
  value: {type: DOUBLE, description: "Pooled out of fold; averaged over the folds under the `paper` protocol."}
  low: {type: DOUBLE, description: "The lower end of the 95% interval, from resampling participants."}
  high: {type: DOUBLE, description: The upper end of that interval.}
  is_valid_for_new_speakers: {type: BOOLEAN, description: "False under the `paper` protocol, which tests on speakers that it trained on."}
tests:
  key: [model, inputs, protocol, level, metric]
  references: {models: [model]}
