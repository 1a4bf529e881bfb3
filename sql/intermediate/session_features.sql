-- Takes are averaged before items, so that an item with more takes weighs no more.
with items as (
    select participant_id, session_id, cohort, task, item, feature_set, feature, avg(value) as value
    from features
    group by all
)

select participant_id, session_id, cohort, task, feature_set, feature, avg(value) as value
from items
group by all
