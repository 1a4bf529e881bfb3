-- Stegmann 2020, Table 4.
select
    cohort,
    task,
    category,
    side,
    row_number() over (
        partition by cohort, task, category, side order by sign * icc, feature_set, feature
    ) as rank,
    feature_set,
    feature,
    icc,
    icc_low,
    icc_high,
    retest_kind
from repeatability
inner join feature_catalog using (feature_set, feature)
cross join (values ('highest', -1), ('lowest', 1)) as sides (side, sign)
where icc is not null
qualify rank <= 3
order by all
