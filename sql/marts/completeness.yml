description: >-
  One row per participant, including those with no recordings yet: the sessions and tasks received,
  against those that [protocol] expects or else that are usual in their cohort.
group: study
columns:
  participant_id:
  cohort:
  site: The participant's site, where the study gives one.
  sessions_expected: The sessions expected, whether or not they are due yet.
  sessions_received: Those of them that have any recording.
  tasks_expected: The tasks expected, counting each once in each session.
  tasks_received: Those of them that have a recording.
  tasks_usable: Those of them that have a recording that is not left out.
  missing: What has not been received, in words; NULL if everything has.
tests:
  key: [participant_id]
