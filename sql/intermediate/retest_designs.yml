description: "One row per cohort: the retest design in force, after defaults and overrides."
group: repeatability
columns:
  cohort:
  retest_window:
    type: VARCHAR
    description: >-
      Which sessions counted as retests. It starts with `no window` where no limit in days applied.
  window_days:
    type: DOUBLE
    description: Retests fall fewer than this many days after the first session.
  min_sessions: {type: INTEGER, description: Participants with fewer retest sessions are left out.}
  max_sessions:
    type: INTEGER
    description: Only this many of a participant's first sessions count.
  occasion:
    type: VARCHAR
    description: "What sessions must share to be one occasion: `visit`, `date` or `label`."
  trust_retests:
    type: BOOLEAN
    description: Whether a within-day or undated error is used for change flags and trial sizes.
  within: {type: VARCHAR, description: The participant column for repeatability_within.}
  target_icc: {type: DOUBLE, description: The ICC that design_advice aims for.}
tests:
  key: [cohort]
