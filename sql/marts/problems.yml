description: >-
  One row per thing that a person should look at, from every step. A warning that holds for most of
  the study's files has one row, with no path.
group: release
columns: {path: , severity: , code: , message: }
