-- People who share a code, and copies of one take, are on one side of each speaker-wise fold.
with folds as (
    select * from training_rows
    where protocol = 'speaker'
)

select
    folds.model,
    min(folds.participant_id) as participant_id
from folds
inner join participants on folds.participant_id = participants.participant_id
where participants.shared_code is not null
group by folds.model, participants.shared_code
having count(distinct folds.fold) > 1
union
select
    folds.model,
    folds.participant_id
from same_takes
inner join folds on same_takes.recording_id = folds.recording_id
inner join folds as copies
    on same_takes.other_recording_id = copies.recording_id and folds.model = copies.model
where folds.fold != copies.fold
