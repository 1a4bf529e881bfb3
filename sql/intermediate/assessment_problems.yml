description: One row per fault in the scores, or per sheet and reason for unmatched scores.
group: study
internal: true
columns:
  path:
  severity:
  code:
  message:
