description: One row per recording that the study lists, before any file is decoded.
group: study
internal: true
columns:
  recording_id:
  participant_id:
  session_id:
  task:
  item:
  take:
  path:
  start_s: {type: DOUBLE, description: Where a phrase starts in its file.}
  end_s: {type: DOUBLE, description: Where a phrase ends in its file.}
  device: {type: VARCHAR, description: "The recording device, where the study names it."}
  text: {type: VARCHAR, description: "The prompt: what should have been said."}
  language: {type: VARCHAR, description: "The task's or the participant's. NULL is taken for English."}
  contains: {type: VARCHAR, description: "The tasks in its file, one a line, if it has to be found among them."}
  excluded: {type: VARCHAR, description: "Why the study leaves it out, if it does."}
