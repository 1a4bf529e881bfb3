description: One row per site, with the totals of its participants' rows in completeness.
group: study
columns:
  site: The site; NULL for the participants who have none, who may be the whole study.
  n_participants: The site's participants, including those with no recordings yet.
  n_complete: Those from whom every expected task has been received.
  sessions_expected: The sessions expected, whether or not they are due yet.
  sessions_received: Those of them that have any recording.
  tasks_expected: The tasks expected, counting each once in each session.
  tasks_received: Those of them that have a recording.
  tasks_usable: Those of them that have a recording that is not left out.
  received_pct: The share of the expected tasks that have been received.
