select
    site,
    count(*) as n_participants,
    count(*) filter (tasks_received = tasks_expected) as n_complete,
    sum(sessions_expected)::bigint as sessions_expected,
    sum(sessions_received)::bigint as sessions_received,
    sum(tasks_expected)::bigint as tasks_expected,
    sum(tasks_received)::bigint as tasks_received,
    sum(tasks_usable)::bigint as tasks_usable,
    100 * sum(tasks_received) / sum(tasks_expected) as received_pct
from completeness
group by site
order by site
