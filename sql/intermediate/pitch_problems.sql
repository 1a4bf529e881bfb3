-- Over 0.75 octave from the speaker's others: creak, falsetto, another speaker or a tracking error.
with pitches as (
    select
        recording_id,
        value as pitch_hz,
        median(value) over others as usual_hz,
        count(*) over others as n_others,
        median(value) over (partition by participant_id) as overall_hz
    from features
    where feature_set = 'clinical' and feature = 'f0_mean_hz' and value > 0
    window others as (
        partition by participant_id
        rows between unbounded preceding and unbounded following exclude current row
    )
)

select
    path,
    'warning' as severity,
    'unusual_pitch' as code,
    format(
        'The pitch of {} is {:.0f} Hz, and that of the speaker''s other recordings {:.0f} Hz. '
        || 'Listen for creak, falsetto or another speaker.',
        recording_id,
        pitch_hz,
        usual_hz
    ) as message
from pitches
inner join recordings using (recording_id)
-- Of three recordings, the odd one must not make the other two look odd.
where abs(log2(pitch_hz / if(n_others = 2, overall_hz, usual_hz))) > 0.75
