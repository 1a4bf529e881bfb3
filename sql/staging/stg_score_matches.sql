-- Each listed score beside its session: the one it names, else the nearest within match_days,
-- else, if it holds at all times, every session of its participant.
-- Where several scores reach one session, the most particular and then the nearest is used.
with pairs as (
    select
        scores.score_id,
        scores.match_days,
        sessions.session_id,
        sessions.occasion,
        abs(coalesce(scores.score_date - sessions.session_date, scores.day - sessions.day)) as gap,
        case
            when scores.session_id = sessions.session_id then 1
            when scores.score_date is not null or scores.day is not null then 2
            when scores.for_every_session then 3
        end as precedence
    from listed_scores as scores
    inner join sessions on scores.participant_id = sessions.participant_id
),

best as (
    select score_id, session_id, precedence, gap, precedence != 2 or gap <= match_days as is_near
    from pairs
    where precedence in (1, 3) or gap is not null
    qualify
        precedence = 3
        or row_number() over (partition by score_id order by precedence, gap, occasion) = 1
),

ranked as (
    select
        scores.*,
        case when best.is_near then best.session_id end as matched_session_id,
        case when best.precedence = 1 then coalesce(best.gap, 0) else best.gap end as gap_days,
        row_number() over (
            partition by scores.participant_id, scores.measure, matched_session_id
            order by best.precedence, best.gap, scores.score_date, scores.day, scores.score_id
        ) as place
    from listed_scores as scores
    left join best on scores.score_id = best.score_id
)

select
    score_id,
    participant_id,
    session_id,
    score_date,
    day,
    matched_session_id,
    measure,
    value,
    label,
    gap_days::double as gap_days,
    case
        when matched_session_id is not null then case when place > 1 then 'closer_score' end
        when participant_id not in (select participant_id from sessions) then 'no_recordings'
        when gap_days is not null then 'too_far'
        when session_id is not null then 'no_such_session'
        when score_date is null and day is null then 'no_date'
        else 'undated_sessions'
    end as reason,
    path,
    cell
from ranked
