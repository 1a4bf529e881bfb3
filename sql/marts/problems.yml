description: One row per thing that a person should look at, from every step.
group: release
columns: {path: , severity: , code: , message: }
