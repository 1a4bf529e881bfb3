description: "One row per task or group of tasks, and recorded task in it."
group: repeatability
columns:
  task: {type: VARCHAR, description: "The task, or the group's name."}
  recorded_task: {type: VARCHAR, description: A task that is averaged into it.}
  is_group: {type: BOOLEAN, description: "Whether `task` names a group."}
tests:
  key: [task, recorded_task]
