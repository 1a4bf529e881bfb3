-- Sensor positions after head correction, bridging and the low-pass filter, at 100 Hz.
select
    recording_id,
    participant_id,
    session_id,
    task,
    item,
    take,
    sensor,
    time_s,
    lateral_mm,
    vertical_mm,
    forward_mm
from movement_samples
inner join recording_readings using (content_key)
inner join recordings using (recording_id)
where modality = 'movement' and status = 'ok'
