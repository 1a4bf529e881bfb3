description: One row per recording whose pitch is far from that of its speaker's other recordings.
group: recordings
internal: true
columns: {path: , severity: , code: , message: }
