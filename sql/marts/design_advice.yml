description: >-
  One row per cohort, task and feature with an ICC: how many takes and sessions must be averaged to
  reach the target ICC. It takes the estimated variances as true.
group: repeatability
view: true
columns:
  cohort:
  task:
  feature_set:
  feature:
  target_icc: The ICC to reach.
  icc: "The ICC of one session, as recorded."
  n_takes: The takes in a session now; NULL where they were not repeated.
  sessions_needed: Sessions like the present ones to average; NULL if no number is enough.
  takes_needed: "Takes in a single session; NULL if no number is enough, or takes were not repeated."
  icc_ceiling: The ICC of one session with endless takes.
  advice: "`reached`, `more_takes`, `more_sessions` (takes alone cannot, or were not repeated) or `cannot`."
  retest_kind:
