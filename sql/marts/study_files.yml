description: >-
  One row per file of settings, SQL, checks or review decisions that this release was made with.
  What they say of forgotten participants is left out.
group: release
columns:
  path: {description: The file's path in the study.}
  content: {type: VARCHAR, description: Its text.}
tests:
  key: [path]
