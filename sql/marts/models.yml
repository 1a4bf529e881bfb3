description: One row per model in study.toml, with a plain verdict. Its scores are speaker-wise and use all inputs.
group: models
columns:
  model:
  target: {type: VARCHAR, description: The assessment or participant column that is predicted.}
  status: {type: VARCHAR, description: "`trained`, or `not_trained` with the reason in `verdict` and NULL elsewhere."}
  verdict: {type: VARCHAR, description: "How well the model does on new speakers, in plain sentences."}
  beats_baselines: {type: BOOLEAN, description: "Whether its paired 95% interval puts the model ahead of every baseline, and its own is above an R² of 0 or an AUC of 0.5."}
  kind: {type: VARCHAR, description: "`regression` or `classification`."}
  positive_label: {type: VARCHAR, description: "Of two classes, the one that `probability` refers to."}
  level: {type: VARCHAR, description: The level at which the verdict is reached.}
  metric: {type: VARCHAR, description: "The metric on which it is reached: `rmse` or `auc`."}
  value: {type: DOUBLE, description: That metric's value.}
  low: {type: DOUBLE, description: "The lower end of its 95% interval, from resampling participants."}
  high: {type: DOUBLE, description: The upper end of that interval.}
  n_participants: {type: INTEGER, description: Participants trained on.}
  n_sessions: {type: INTEGER, description: Sessions trained on.}
  n_recordings: {type: INTEGER, description: Recordings trained on.}
  n_features: {type: INTEGER, description: Features on offer before selection.}
  n_folds: {type: INTEGER, description: Speaker-wise folds.}
  candidate: {type: VARCHAR, description: "What the final model is: `linear`, `paper`, `weighted` or `blend`."}
  method: {type: VARCHAR, description: "That candidate in words, with any tuned values."}
  interval_pct: {type: DOUBLE, description: The coverage that prediction intervals aim for; NULL where there are none.}
  interval_note: {type: VARCHAR, description: "How wide the prediction intervals are, or why there are none."}
  file: {type: VARCHAR, description: "The stored model's name in warehouse/models."}
  fingerprint: {type: VARCHAR, description: "A hash of the training data, settings, code and library versions."}
  settings: {type: VARCHAR, description: "The model's settings with their defaults filled in, as JSON."}
  library_versions: {type: VARCHAR, description: "The libraries that trained it, as JSON."}
tests:
  key: [model]
