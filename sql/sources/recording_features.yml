description: >-
  One row per recording and feature set. It traces each value to its file, settings and software.
group: features
columns:
  recording_id:
  feature_set:
  content_key:
  n_features: {type: INTEGER, description: How many features the set gives this recording.}
  path:
  sha256:
  reader_settings:
  settings:
  software:
tests:
  key: [recording_id, feature_set]
  references: {recordings: [recording_id]}
