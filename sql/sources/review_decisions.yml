description: One row per recording that review.csv decides about, from its last row there.
group: study
columns:
  recording_id:
  is_applied: {type: BOOLEAN, description: False if the file has changed since the decision.}
  decision: {type: VARCHAR, description: "`keep` or `exclude`."}
  start_s: {type: DOUBLE, description: Where the reviewer started the recording in its file.}
  end_s: {type: DOUBLE, description: Where the reviewer ended it.}
  pitch_floor_hz: {type: DOUBLE, description: The lowest pitch to look for.}
  pitch_ceiling_hz: {type: DOUBLE, description: The highest pitch to look for.}
  channel: {type: INTEGER, description: "The channel to analyse, from 1."}
  reason: {type: VARCHAR, description: The reviewer's reason.}
  reviewer: {type: VARCHAR, description: Who decided.}
  decided_at: {type: VARCHAR, description: "When, as the sheet spells it."}
tests:
  key: [recording_id]
