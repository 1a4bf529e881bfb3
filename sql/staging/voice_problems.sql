-- A recording filed under the wrong participant has a timbre far from that person's usual one.
-- Rough voices and home recordings vary more, so the limit also follows each person's own spread.
with coefficients as (
    select
        recording_id,
        unnest(cast(value as double[])) as coefficient,
        generate_subscripts(cast(value as double[]), 1) as number
    from extraction_facts
    where feature_set = 'aligned' and fact = 'timbre'
),

differences as (
    select
        recording_id,
        coefficient - median(coefficient) over (partition by participant_id, device, number)
            as difference
    from coefficients
    inner join recordings using (recording_id)
),

distances as (
    select recording_id, sqrt(avg(difference * difference)) as distance
    from differences
    group by recording_id
)

select
    path,
    'warning' as severity,
    'unlike_voice' as code,
    format(
        'The voice in {}, at {:.1f}-{:.1f} s, is unlike that in the other recordings of {}. '
        || 'It may be another person, or another microphone.',
        recording_id,
        coalesce(start_s, 0),
        coalesce(end_s, duration_s),
        participant_id
    ) as message
from distances
inner join recordings using (recording_id)
window own as (partition by participant_id, device)
qualify count(*) over own >= 3 and distance > greatest(1.6, 1.75 * median(distance) over own)
