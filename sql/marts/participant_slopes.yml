description: >-
  One row per participant, task and feature with a mixed model: their slope, shrunken towards the
  cohort's as far as their own data are uncertain. Filter by feature for speed.
group: endpoints
view: true
columns:
  participant_id:
  cohort:
  task:
  feature_set:
  feature:
  scale: "`raw`, or `log` for the natural logarithm."
  n_sessions: The participant's days with a value.
  slope_per_month: "The best linear unbiased prediction of their slope, as lme4's `coef` gives."
  slope_sd: "Its uncertainty, if the cohort's estimates are right."
