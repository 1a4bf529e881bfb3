description: One row per recording's file and sheet that this release was made from.
group: study
columns:
  path:
  is_recording: {type: BOOLEAN, description: "True for audio, movement or a transcript, and false for a sheet."}
  size_bytes: {type: BIGINT, description: The file's size.}
  sha256:
tests:
  key: [path]
