description: One row per recording and feature.
group: features
view: true
columns:
  recording_id:
  participant_id:
  session_id:
  cohort:
  task:
  item:
  take:
  feature_set:
  feature:
  value: The value; NULL where it is undefined.
  null_reason: Why the value is NULL.
