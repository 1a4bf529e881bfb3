description: One row per library that speechmart uses, and for Python and speechmart's own source.
group: release
columns:
  name: {type: VARCHAR, description: The library's name.}
  version: {type: VARCHAR, description: "The version that made this release; for the source, a hash of it."}
tests:
  key: [name]
