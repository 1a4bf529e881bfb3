-- Each recording has exactly the features of its sets.
-- The Parquet footers give the total. The values are read only if it is wrong, to say where.
with wrong_total as (
    from (
        select coalesce(sum(n_features), 0) as n_expected
        from (select distinct content_key, n_features from recording_features)
    )
    where n_expected != (select count(*) from feature_values)
),

stored as (
    select content_key, count(*) as n_stored from feature_values cross join wrong_total group by all
)

select recording_id, feature_set, n_features, n_stored
from recording_features
cross join wrong_total
left join stored using (content_key)
where n_stored is distinct from n_features
