description: "One row per session, task or group of tasks, and feature, with the session's role."
group: repeatability
view: true
internal: true
columns:
  participant_id:
  session_id:
  cohort:
  task:
  feature_set:
  feature:
  occasion: "1, 2, … for the participant's sessions."
  occasion_level: The session's occasion in the mixed model.
  elapsed_days: Days since the participant's first usable session.
  is_used: Whether it counted as a retest.
  is_baseline: Whether it is part of the baseline.
  is_follow_up: Whether it comes after the window.
  is_device_change: Whether its device differs from that of the first retest.
  value: "The mean over takes, items and a group's tasks. Never NULL."
