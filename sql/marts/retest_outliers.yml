description: >-
  One row per task and participant, or session of theirs, that many ICCs hang on: an outlier whose
  absence moves at least 5% of a feature set's ICCs by 0.2 or more. Check these recordings first.
group: repeatability
columns:
  participant_id:
  session_id:
    type: VARCHAR
    description: The session at fault. NULL where it is the participant as a whole.
  cohort:
  task:
  n_features: {type: INTEGER, description: The ICCs that hang on it.}
  n_estimated: {type: INTEGER, description: The ICCs of this cohort and task.}
  feature_set: {type: VARCHAR, description: The set of `feature`.}
  feature: {type: VARCHAR, description: "An example, whose ICC moves most."}
  icc: {type: DOUBLE, description: That feature's ICC.}
  icc_without_influential: {type: DOUBLE, description: Its ICC without the participant.}
tests:
  references: {participants: [participant_id]}
