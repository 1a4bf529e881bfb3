description: One row per model, protocol and recording that it was trained and tested on.
group: models
columns:
  model:
  protocol: {type: VARCHAR, description: "`speaker`: folds by participant. `paper`: three folds over recordings, not valid for new speakers."}
  recording_id:
  participant_id:
  session_id:
  target: {type: DOUBLE, description: "The score to predict, or the number of the class. Of two classes, the positive one is 1."}
  target_label: {type: VARCHAR, description: The class's name.}
  fold: {type: INTEGER, description: "The fold, from 1, in which the recording was held out. Participants who may be one person share a speaker-wise fold."}
tests:
  key: [model, protocol, recording_id]
  references: {models: [model], recordings: [recording_id]}
