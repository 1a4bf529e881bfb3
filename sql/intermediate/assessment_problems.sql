with unmatched as (
    select
        path,
        reason,
        count(*) as n_scores,
        min(participant_id || ' in cell ' || cell) as example
    from unmatched_assessments
    group by path, reason
)

select
    path,
    case when reason = 'closer_score' then 'info' else 'warning' end as severity,
    'unmatched_scores' as code,
    format(
        '{} not used, such as that of {}: {}. See unmatched_assessments',
        case when n_scores = 1 then '1 score is' else n_scores || ' scores are' end,
        example,
        case reason
            when 'too_far' then 'no session lies within match_days'
            when 'closer_score' then 'the nearest session has a closer score, or an earlier one of that day'
            when 'no_such_session' then 'no recording has that session'
            when 'no_date' then 'the row gives no session, date or day'
            when 'undated_sessions' then 'the sessions lack a date or day; add [[sessions]]'
            else 'the participant has no recordings'
        end
    ) as message
from unmatched

union all

select
    path,
    'warning',
    'intelligible_rate_disagrees',
    format(
        'cell {} gives {} an intelligible rate of {:g}, but {:g}% of {:g} is {:.2f}, which is used',
        cell,
        concat_ws(', session ', participant_id, coalesce(session_id, listed_session_id)),
        supplied_wpm,
        intelligibility_pct,
        speaking_rate_wpm,
        derived_wpm
    )
from stg_intelligible_rates
-- The most that rounding the rates and the percentage to whole numbers can explain.
where abs(supplied_wpm - derived_wpm) > 1 + 0.005 * speaking_rate_wpm

union all

select distinct
    path,
    'error',
    'intelligibility_out_of_range',
    case
        when is_fraction
            then 'intelligibility_pct never exceeds 1, so no intelligible rate is derived; '
                || 'write 95 for 95%, in cells that are not formatted as percentages'
        else format(
            '{} has {:g}% at {:g} words a minute (the row of cell {}), so no rate is derived',
            participant_id, intelligibility_pct, speaking_rate_wpm, cell
        )
    end
from stg_intelligible_rates
where derived_wpm is null
