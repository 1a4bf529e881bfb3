description: One row per recording and feature set, with who and when.
group: features
internal: true
columns:
  content_key:
  recording_id:
  participant_id:
  session_id:
  cohort:
  task:
  item:
  take:
  averaging_rounds: "The rounds of averaging that its session and task need: 0, 1 or 2."
