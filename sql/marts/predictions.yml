description: One row per model, inputs, protocol and scored recording, predicted while it was held out.
group: models
columns:
  model:
  inputs: {type: VARCHAR, description: "`all`, a subset such as `acoustic+lips`, or `voice` for all but the covariates."}
  protocol: {type: VARCHAR, description: "`speaker`: folds by participant. `paper`: three folds over recordings, not valid for new speakers."}
  recording_id:
  participant_id:
  session_id:
  actual: {type: DOUBLE, description: "The score, or the number of the class."}
  predicted: {type: DOUBLE, description: "The predicted score, or the number of the predicted class. Of two classes, the positive one is 1."}
  probability: {type: DOUBLE, description: "Of the positive class, or with more than two, of the predicted one; as if all classes were equally common."}
  low: {type: DOUBLE, description: "The lower end of the prediction interval for a new speaker. `models.interval_note` says when there is none."}
  high: {type: DOUBLE, description: The upper end of that interval.}
  actual_label: {type: VARCHAR, description: The class's name.}
  predicted_label: {type: VARCHAR, description: The predicted class's name.}
  is_valid_for_new_speakers: {type: BOOLEAN, description: "False under the `paper` protocol, which tests on speakers that it trained on."}
  predicted_from: {type: VARCHAR, description: "`session` where the prediction is made from all of the session's recordings, and shared by them; otherwise `recording`."}
  predicted_alone: {type: DOUBLE, description: "`predicted` from this recording by itself. NULL under `join_tasks = true`."}
  probability_alone: {type: DOUBLE, description: "`probability` from this recording by itself."}
tests:
  key: [model, inputs, protocol, recording_id]
  references: {training_rows: [model, protocol, recording_id]}
