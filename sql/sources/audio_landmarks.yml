description: One row per stored reading and landmark, a moment by which a take is known again. `same_takes` compares them.
group: recordings
view: true
internal: true
columns:
  content_key:
  time_ms: {type: INTEGER, description: "When it is, from the start of the recording."}
  hash: {type: UBIGINT, description: 64 bits that describe how the spectrum changes around it.}
