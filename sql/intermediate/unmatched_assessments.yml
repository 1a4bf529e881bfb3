description: One row per score that is not in assessments, with the reason.
group: study
columns:
  participant_id:
  session_id: The session that the sheet names, if any.
  score_date: The date that the sheet gives, if any.
  day: The whole study day that the sheet gives, if any.
  measure: The score's name in study.toml.
  value: The score, if it is a number.
  label: The score, if it is text, or else its code's label.
  reason: >-
    `too_far`: no session within match_days. `closer_score`: its nearest session has a closer score.
    `no_such_session`: no recording has that session. `undated_sessions`: the sessions have no date
    or day to compare with. `no_date`: the score's row does not say when it was taken.
    `no_recordings`: the participant has none.
  gap_days: Days to the nearest session.
  path:
  cell: The score's cell, such as B7.
