description: One row per thing that weakens a comparison, or that kept an analysis from being made.
group: endpoints
internal: true
columns: {path: , severity: , code: , message: }
