-- Joined once here, and not in every query on `features`.
select
    recording_features.content_key,
    recordings.recording_id,
    recordings.participant_id,
    recordings.session_id,
    participants.cohort,
    recordings.task,
    recordings.item,
    recordings.take,
    -- Takes need a round of averaging if any item has several, and items if there are several.
    (count(distinct recordings.item) over task_session > 1)::integer + (
        count(distinct recording_id) over task_session
        > count(distinct recordings.item) over task_session
    )::integer as averaging_rounds
from recording_features
inner join recordings using (recording_id)
inner join participants using (participant_id)
window task_session as (partition by participant_id, recordings.session_id, recordings.task)
