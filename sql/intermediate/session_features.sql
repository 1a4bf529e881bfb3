-- Takes are averaged before items, so that an item with more takes weighs no more.
-- Grouping is most of the cost, so each session gets only the rounds of averaging that it needs.
-- The join is written out each time, because a stored view would materialise a shared CTE.
with items as (
    select participant_id, session_id, cohort, task, item, feature_set, feature, avg(value) as value
    from feature_values inner join stg_identities using (content_key)
    where averaging_rounds = 2
    group by all
),

parts as (
    from feature_values inner join stg_identities using (content_key)
    where averaging_rounds = 1
    union all by name
    from items
)

select participant_id, session_id, cohort, task, feature_set, feature, value
from feature_values inner join stg_identities using (content_key)
where averaging_rounds = 0
union all
select participant_id, session_id, cohort, task, feature_set, feature, avg(value) as value
from parts
group by all
