# Columns that mean the same in every table.
participant_id: {type: VARCHAR, description: The participant's ID.}
session_id: {type: VARCHAR, description: "The session's label, unique within a participant."}
recording_id: {type: VARCHAR, description: "Participant, session, task, item and take, joined by slashes."}
cohort: {type: VARCHAR, description: The participant's group; `all` where the study has none.}
task: {type: VARCHAR, description: What the participant was asked to do.}
item: {type: VARCHAR, description: Which sentence or picture of the task.}
take: {type: VARCHAR, description: Which attempt at the item.}
feature_set: {type: VARCHAR, description: The set that the feature belongs to.}
feature: {type: VARCHAR, description: "The feature's name, unique within its set."}
category: {type: VARCHAR, description: "The kind of feature, such as pitch or lexical."}
retest_kind: {type: VARCHAR, description: "What the error was measured over: `between_days`, `within_day` or `undated` sessions."}
model: {type: VARCHAR, description: The model's name in study.toml.}
content_key: {type: VARCHAR, description: "A hash of the content, settings and library versions behind a result."}
path: {type: VARCHAR, description: "The source file, as the study names it."}
severity: {type: VARCHAR, description: "`error`: left out. `warning`: used, but look at it. `info`: nothing to fix."}
code: {type: VARCHAR, description: A short name for the kind of problem.}
message: {type: VARCHAR, description: "The cause, and what to do."}
sha256: {type: VARCHAR, description: The SHA-256 hash of the source file.}
reader_settings: {type: VARCHAR, description: "How the file was read, as JSON."}
settings: {type: VARCHAR, description: "The feature set's settings for this recording, as JSON."}
software: {type: VARCHAR, description: "The versions of the code, libraries and resources used, as JSON."}
