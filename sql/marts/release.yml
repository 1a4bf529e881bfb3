description: One row, about this release.
group: release
columns:
  study: {type: VARCHAR, description: The study's name.}
  published_at: {type: TIMESTAMP, description: "When it was published, in UTC."}
  format_version: {type: INTEGER, description: The version of the warehouse's format.}
  speechmart_version: {type: VARCHAR, description: The version of speechmart that wrote it.}
  root: {type: VARCHAR, description: The folder whose Parquet its views read.}
