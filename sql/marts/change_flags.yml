description: >-
  One row per cohort, task and feature with follow-up: the changes flagged, beside the number that
  chance alone would flag. Filter by feature for speed.
group: repeatability
view: true
columns:
  cohort:
  task:
  feature_set:
  feature:
  n_changes: The changes that could be judged.
  n_flagged: Those that exceed measurement error.
  n_by_chance: "The number expected if everyone were stable: 5%."
  n_up: Flagged rises.
  n_down: Flagged falls.
  retest_kind:
