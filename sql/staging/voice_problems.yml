description: One row per recording with a prompt whose voice is unlike its participant's others.
group: recordings
internal: true
columns: {path: , severity: , code: , message: }
