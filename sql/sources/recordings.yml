description: One row per recording, whether it was used or left out.
group: recordings
columns:
  recording_id:
  participant_id:
  session_id:
  task:
  item:
  take:
  path:
  duration_s: {type: DOUBLE, description: "The length of the audio, or else of the movement."}
  sample_rate_hz: {type: INTEGER, description: "The audio's own rate, before resampling."}
  status: {type: VARCHAR, description: "`ok` if at least one of its files is used, else `excluded`."}
  excluded_reason: {type: VARCHAR, description: Why it was left out.}
  device: {type: VARCHAR, description: "The recording device, where the study names it."}
  start_s: {type: DOUBLE, description: "Where it starts in its file, if it was cut out by given times, found in a visit or trimmed."}
  end_s: {type: DOUBLE, description: Where it ends in its file.}
  audio_duration_s: {type: DOUBLE, description: The length of the audio.}
  channels: {type: INTEGER, description: The number of audio channels in the file.}
  channel: {type: INTEGER, description: "The channel analysed, from 1, counted on across a file's audio tracks."}
  audio_hash: {type: VARCHAR, description: "A hash of the analysed samples, which exact copies share. `same_takes` also finds inexact ones."}
  clipped_pct: {type: DOUBLE, description: The share of samples at full scale.}
  level_dbfs: {type: DOUBLE, description: "The level of the speech, relative to full scale."}
  snr_db: {type: DOUBLE, description: The estimated signal-to-noise ratio.}
  speech_pct: {type: DOUBLE, description: The share of the recording that holds speech.}
  bandwidth_hz: {type: DOUBLE, description: The highest frequency that the audio really holds.}
  movement_duration_s: {type: DOUBLE, description: The length of the articulograph data.}
  audio_file_s: {type: DOUBLE, description: "The length of the whole audio file, for a phrase too."}
  movement_file_s: {type: DOUBLE, description: "The length of the whole articulograph file, for a phrase too."}
  movement_rate_hz: {type: DOUBLE, description: The articulograph's own rate.}
  word_count: {type: INTEGER, description: The participant's words in the transcript.}
  text: {type: VARCHAR, description: "The prompt: what should have been said."}
  language: {type: VARCHAR, description: "The task's or the participant's. NULL is taken for English."}
tests:
  key: [recording_id]
  references: {sessions: [participant_id, session_id]}
