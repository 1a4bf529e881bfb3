description: "One row per day, task and composite that is fixed in study.toml."
group: endpoints
columns:
  participant_id:
  session_id: {type: VARCHAR, description: The first of the participant's sessions that day.}
  cohort:
  task:
  composite: {type: VARCHAR, description: Its name in study.toml.}
  month: {type: DOUBLE, description: Months since the participant's first usable session.}
  value:
    type: DOUBLE
    description: The score; NULL where more than half of its features are missing.
tests:
  key: [participant_id, session_id, task, composite]
