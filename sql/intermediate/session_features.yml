description: "One row per session, task and feature: the mean over takes, then over items."
group: features
view: true
columns:
  participant_id:
  session_id:
  cohort:
  task:
  feature_set:
  feature:
  value: The mean of the values that are not NULL.
