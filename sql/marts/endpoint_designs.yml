description: >-
  One row per cohort and task that has endpoints: what its design can show, and the trial that
  `n_per_arm` is for.
group: endpoints
columns:
  cohort:
  task:
  is_control:
    type: BOOLEAN
    description: Whether the cohort's name says that it is a control group.
  n_participants: {type: INTEGER, description: Its participants.}
  n_followed: {type: INTEGER, description: Those who came back after the retest window.}
  follow_up_months: {type: DOUBLE, description: Their median follow-up.}
  trial_months: {type: DOUBLE, description: The length of the planned trial.}
  trial_visits: {type: INTEGER, description: Its number of visits.}
  slowing: {type: DOUBLE, description: The share of the mean slope that the treatment prevents.}
  alpha: {type: DOUBLE, description: The two-sided significance level.}
  power: {type: DOUBLE, description: The chance of detecting that slowing.}
  dropout: {type: DOUBLE, description: The share expected to leave.}
  cannot_show: {type: VARCHAR, description: "What the design leaves open, in words."}
tests:
  key: [cohort, task]
