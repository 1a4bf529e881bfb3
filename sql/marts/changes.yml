description: >-
  One row per day's sessions after the retest window, task and feature: the change from the participant's
  baseline, and whether it exceeds measurement error. Filter by feature for speed.
group: repeatability
view: true
columns:
  participant_id:
  session_id:
  cohort:
  task:
  feature_set:
  feature:
  elapsed_days: Days since the participant's first usable session.
  scale: "`raw`, or `log` for the natural logarithm."
  n_baseline: The visits in the baseline.
  baseline: "Their mean, in the feature's unit; geometric on the log scale."
  value: The mean of the day's sessions. `session_id` is the first of them.
  change: "Value minus baseline, on the scale. NULL with no baseline, or a value that has no logarithm."
  change_pct: "The change in percent, on the log scale only."
  threshold: "The size of change, on the scale, that a stable participant exceeds 5% of the time."
  is_flagged: Whether the change exceeds it; true for a fall to zero on the log scale. NULL with no threshold.
  is_device_change: "Whether the device differs from the baseline's, which could explain a change."
  retest_kind:
  error_source: "Where the error comes from: `retests`, or the `residual` of `progression`."
