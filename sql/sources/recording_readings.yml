description: One row per recording and file of it that was read.
group: feature_sets
internal: true
columns:
  recording_id:
  modality: {type: VARCHAR, description: "`audio`, `movement` or `transcript`."}
  content_key:
  path:
  settings: {type: VARCHAR, description: "How the file was read, as JSON."}
  is_usable: {type: BOOLEAN, description: Whether the file gave a signal.}
  is_finished: {type: BOOLEAN, description: False if the file changed while it was being read.}
