description: One row per participant who has recordings.
group: study
extra_columns: A column that the study maps in [[participants]], a placeholder, or a REDCap field.
columns:
  participant_id:
  cohort:
  age: {type: DOUBLE, description: Age at the first session; NULL where sheets disagree.}
  sex: {type: VARCHAR, description: "`F` or `M`, or the sheet's own code; NULL where sheets disagree."}
  shared_code:
    type: VARCHAR
    description: >-
      The code that this person shares with someone in another cohort or site, without leading zeros
      and in lower case; else NULL. Those who share one may be one person.
tests:
  key: [participant_id]
