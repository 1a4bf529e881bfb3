-- The same audio under two identities looks like perfect repeatability, or leaks across folds.
select
    path,
    'warning' as severity,
    'duplicate_audio' as code,
    format(
        'Recording {} has the same audio as {}{}. Exclude the one that is wrong.',
        recording_id,
        min((not is_exact, other_recording_id))[2],
        if(bool_or(is_exact), '', ', though it was trimmed or saved differently')
    ) as message
from same_takes
inner join recording_readings using (recording_id)
where modality = 'audio'
group by path, recording_id
