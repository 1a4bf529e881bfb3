-- What each participant has handed in, against [protocol] or else their cohort's usual schedule.
-- A task counts once in a session, however many items and takes it has.
with received as (
    select participant_id, session_id, task, bool_or(status = 'ok') as is_usable
    from recordings
    group by all
),

by_session as (
    select
        participant_id,
        expected.cohort,
        expected.site,
        session_id,
        expected.session_number,
        sessions.occasion is not null as is_received,
        count(*) as tasks_expected,
        count(received.is_usable) as tasks_received,
        count(*) filter (received.is_usable) as tasks_usable,
        string_agg(task, ', ' order by task) filter (received.is_usable is null) as missing_tasks
    from expected_recordings as expected
    left join sessions using (participant_id, session_id)
    left join received using (participant_id, session_id, task)
    group by all
)

select
    participant_id,
    cohort,
    site,
    count(*) as sessions_expected,
    count(*) filter (is_received) as sessions_received,
    sum(tasks_expected)::bigint as tasks_expected,
    sum(tasks_received)::bigint as tasks_received,
    sum(tasks_usable)::bigint as tasks_usable,
    nullif(
        concat_ws(
            '; ',
            string_agg(
                if(is_received, missing_tasks || ' in session ', 'session ') || session_id,
                '; ' order by session_number
            ),
            case count(*) filter (session_id is null)
                when 0 then null
                when 1 then '1 session'
                else count(*) filter (session_id is null) || ' sessions'
            end
        ),
        ''
    ) as missing
from by_session
group by participant_id, cohort, site
order by min(site), participant_id
