-- Every session's scores. intelligible_rate_wpm is derived wherever both its parts are known,
-- and then replaces a supplied value; assessment_problems lists those that differ.
with scores as (
    select
        participant_id,
        session_id,
        'intelligible_rate_wpm' as measure,
        derived_wpm as value,
        null::varchar as label,
        gap_days,
        true as is_derived
    from stg_intelligible_rates
    where session_id is not null and derived_wpm is not null

    union all

    select participant_id, matched_session_id, measure, value, label, gap_days, false
    from stg_score_matches
    where reason is null
)

select participant_id, session_id, measure, value, label, gap_days
from scores
qualify
    row_number() over (partition by participant_id, session_id, measure order by is_derived desc) = 1
order by participant_id, session_id, measure
