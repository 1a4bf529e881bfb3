-- Every value, with who and when joined on, so that a rename rewrites no Parquet.
select
    recording_id,
    participant_id,
    session_id,
    cohort,
    task,
    item,
    take,
    feature_set,
    feature,
    value,
    null_reason
from feature_values
inner join stg_identities using (content_key)
