description: "One row per visit, task and feature, on the feature's scale for tracking."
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
  elapsed_days: Days since the participant's first usable session.
  is_baseline: Whether it is part of the baseline.
  is_follow_up: Whether it comes after the window.
  is_device_change: Whether its device differs from that of the first retest.
  value: The session's value.
  scale: "`raw`, or `log` for the natural logarithm."
  scaled: The value on that scale; NULL where it has no logarithm.
  change_limit: "On that scale, how far 95% of stable sessions lie from their true level."
  retest_kind:
  error_source: "Where the error comes from: `retests`, or the `residual` of `progression`."
