description: One row per score as a sheet lists it, before it is matched to a session.
group: study
internal: true
columns:
  score_id: {type: BIGINT, description: The score's place in the study's sheets.}
  participant_id:
  session_id: {type: VARCHAR, description: "The session that the sheet names, if any."}
  score_date: {type: DATE, description: "The date that the sheet gives, if any."}
  day: {type: DOUBLE, description: "The whole study day that the sheet gives, if any."}
  measure: {type: VARCHAR, description: The score's name in study.toml.}
  value: {type: DOUBLE, description: "The score, if it is a number."}
  label: {type: VARCHAR, description: "The score, if it is text, or else its code's label."}
  for_every_session: {type: BOOLEAN, description: Whether the score holds at all times.}
  match_days: {type: DOUBLE, description: How far from the score its session may be.}
  path:
  cell: {type: VARCHAR, description: "The score's cell, such as B7."}
tests:
  key: [score_id]
