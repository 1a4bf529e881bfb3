description: One row per thing that a model left out, or that kept it from being trained.
group: models
internal: true
columns:
  path:
  severity:
  code:
  message:
