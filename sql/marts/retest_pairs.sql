-- Stegmann 2020, Figure 1.
select
    participant_id,
    cohort,
    task,
    feature_set,
    feature,
    session_id,
    lead(session_id) over in_turn as next_session_id,
    value,
    lead(value) over in_turn as next_value
from task_values
where is_used
window in_turn as (partition by cohort, task, feature_set, feature, participant_id order by occasion)
qualify next_value is not null
