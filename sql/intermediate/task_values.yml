description: "One row per visit, task or group of tasks, and feature. A visit's first session names it."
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
  occasion: "1, 2, … for the participant's visits."
  occasion_level: The session's occasion in the mixed model.
  elapsed_days: Days since the participant's first usable session.
  is_used: Whether it counted as a retest.
  is_baseline: Whether it is part of the baseline.
  is_follow_up: Whether it comes after the window.
  is_device_change: Whether its device differs from that of the first retest.
  value: "The mean over takes, items, a group's tasks and the day's sessions. Never NULL."
