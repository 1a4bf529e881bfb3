description: One row per task that a participant is expected to record in a session.
group: study
internal: true
columns:
  participant_id:
  cohort:
  site: {type: VARCHAR, description: "The participant's site, where the study gives one."}
  session_number: {type: INTEGER, description: "1, 2, … for the participant's expected sessions."}
  session_id: {type: VARCHAR, description: The session's label; NULL if only a count says that it is due.}
  task:
tests:
  key: [participant_id, session_number, task]
