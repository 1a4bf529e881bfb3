-- Audio and movement that differ in length may be out of step, or from different takes.
-- An NDI Wave's own pairs differ by up to about 55 ms, so the limit is 0.1 s.
select distinct
    recording_readings.path,
    'warning' as severity,
    'length_mismatch' as code,
    format(
        'The movement lasts {:.2f} s and its audio {:.2f} s. Check that they belong together.',
        movement_file_s,
        audio_file_s
    ) as message
from recordings
inner join recording_readings using (recording_id)
where modality = 'movement' and abs(audio_file_s - movement_file_s) > 0.1
