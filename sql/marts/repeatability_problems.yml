description: "One row per thing that makes retests less comparable, or rules them out."
group: repeatability
internal: true
columns:
  path:
  severity:
  code:
  message:
