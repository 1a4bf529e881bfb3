description: >-
  One row per pair of recordings that hold the same take, in both orders: exact copies, and copies that
  were trimmed, scaled or re-encoded. Where a take has over 20 copies, each is paired with the first
  20 and with its own participant's.
group: recordings
columns:
  recording_id:
  other_recording_id: The recording that holds the same take.
  is_exact: Whether the two have the very same samples.
tests:
  key: [recording_id, other_recording_id]
