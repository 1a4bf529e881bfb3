description: One row per session and score. Scores that reach no session are in unmatched_assessments.
group: study
columns:
  participant_id:
  session_id:
  measure: The score's name in study.toml, or the derived `intelligible_rate_wpm`.
  value: The score, if it is a number.
  label: The score, if it is text, or else its code's label.
  gap_days: Days between the score and the session; NULL for a score that applies to every session.
tests:
  key: [participant_id, session_id, measure]
  references: {sessions: [participant_id, session_id]}
