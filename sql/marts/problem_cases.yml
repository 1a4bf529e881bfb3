description: >-
  One row per thing that a step found wrong. Unlike `problems`, it lists each file of a warning that
  holds for most of the study.
group: release
columns: {path: , severity: , code: , message: }
