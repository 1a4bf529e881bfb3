description: "One row per session and task: whether it counted as a retest and, if not, why."
group: repeatability
columns:
  participant_id:
  session_id:
  cohort:
  task:
  occasion: {type: INTEGER, description: "1, 2, … for the participant's sessions."}
  visit:
    type: INTEGER
    description: >-
      1, 2, … for the participant's days, whose sessions are averaged. It counts sessions where the
      retests are within one day or undated.
  occasion_level: {type: VARCHAR, description: The session's occasion in the mixed model.}
  elapsed_days:
    type: DOUBLE
    description: Days since the participant's first session with a usable recording.
  is_used: {type: BOOLEAN, description: Whether it counted as a retest.}
  reason:
    type: VARCHAR
    description: >-
      Why not: `excluded`, `lacks_task` (of a group), `copied_audio`, `no_date`, `after_window`,
      `beyond_max_sessions` or `too_few_sessions`.
  is_baseline:
    type: BOOLEAN
    description: >-
      Whether it is part of the baseline for changes: used, or left out only as one of too few.
  is_follow_up: {type: BOOLEAN, description: Whether it comes after the window.}
  n_recordings: {type: INTEGER, description: Its usable recordings.}
  n_items: {type: INTEGER, description: Its distinct items.}
  lacks_items:
    type: BOOLEAN
    description: Whether it has fewer items than is usual for the participant or cohort.
  device: {type: VARCHAR, description: "Its recording device, where the study names it."}
  is_device_change:
    type: BOOLEAN
    description: Whether it used a device other than that of the participant's first retest.
  retest_kind:
tests:
  key: [participant_id, session_id, task]
  references: {sessions: [participant_id, session_id]}
