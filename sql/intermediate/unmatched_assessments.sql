-- A score for all of a participant's sessions is listed only if no session uses it.
select
    participant_id, session_id, score_date, day, measure, value, label, reason, gap_days, path, cell
from stg_score_matches
qualify
    count(*) filter (reason is null) over (partition by score_id) = 0
    and row_number() over (partition by score_id order by matched_session_id) = 1
order by score_id
