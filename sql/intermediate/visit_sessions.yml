description: One row per session and recorded task that is averaged into a visit's value of a task.
group: repeatability
view: true
internal: true
columns:
  participant_id:
  session_id:
  cohort:
  task:
  recorded_task: The task itself, or a member of the group.
  first_session_id: "The visit's first session, which names it."
  visit: "1, 2, … for the participant's visits."
  occasion_level: The visit's occasion in the mixed model.
  elapsed_days: Days since the participant's first usable session.
  is_used: Whether it counted as a retest.
  is_baseline: Whether it is part of the baseline.
  is_follow_up: Whether it comes after the window.
  is_device_change: Whether any of the visit's devices differs from that of the first retest.
  is_whole_visit: Whether there is nothing else to average with it.
