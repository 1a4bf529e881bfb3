-- Takes are averaged before items, so that an item with more takes weighs no more.
-- Grouping is most of the cost, so each session gets only the rounds of averaging that it needs.
with takes as not materialized (
    from feature_values inner join stg_identities using (content_key)
),

items as (
    select participant_id, session_id, cohort, task, item, feature_set, feature, avg(value) as value
    from takes
    where averaging_rounds = 2
    group by all
)

select participant_id, session_id, cohort, task, feature_set, feature, value
from takes
where averaging_rounds = 0
union all
select participant_id, session_id, cohort, task, feature_set, feature, avg(value) as value
from (from takes where averaging_rounds = 1 union all by name from items)
group by all
