description: One row per check that this release went through.
group: release
columns:
  table_name: {type: VARCHAR, description: The table checked.}
  check_name: {type: VARCHAR, description: The check's name in Dagster.}
  description: {type: VARCHAR, description: What must hold.}
  is_blocking: {type: BOOLEAN, description: Whether a failure stops a release.}
  failure: {type: VARCHAR, description: What failed; NULL if it passed.}
