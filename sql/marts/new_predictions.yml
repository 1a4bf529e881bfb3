description: One row per model and recording with no score, predicted by the stored model.
group: models
columns:
  model:
  recording_id:
  participant_id:
  session_id:
  inputs: {type: VARCHAR, description: "`all`, or the subset that the recording has, such as `acoustic`."}
  predicted: {type: DOUBLE, description: "The predicted score, or the number of the predicted class. Of two classes, the positive one is 1."}
  probability: {type: DOUBLE, description: "Of the positive class, or with more than two, of the predicted one; as if all classes were equally common."}
  low: {type: DOUBLE, description: "The lower end of the prediction interval for a new speaker. `models.interval_note` says when there is none."}
  high: {type: DOUBLE, description: The upper end of that interval.}
  predicted_label: {type: VARCHAR, description: The predicted class's name.}
  warning: {type: VARCHAR, description: "How the recording is unlike the training data, or why it has no prediction."}
  predicted_from: {type: VARCHAR, description: "`session` where the prediction is made from all of the session's recordings, and shared by them; otherwise `recording`."}
  predicted_alone: {type: DOUBLE, description: "`predicted` from this recording by itself. NULL under `join_tasks = true`."}
  probability_alone: {type: DOUBLE, description: "`probability` from this recording by itself."}
tests:
  key: [model, recording_id]
  references: {models: [model], recordings: [recording_id]}
