description: One row per listed recording and file of it.
group: study
internal: true
columns:
  recording_id:
  modality: {type: VARCHAR, description: "`audio`, `movement` or `transcript`."}
  path:
  settings: {type: VARCHAR, description: "How the file is to be read, as JSON."}
