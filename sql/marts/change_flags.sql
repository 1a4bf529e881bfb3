select
    cohort,
    task,
    feature_set,
    feature,
    count(is_flagged) as n_changes,
    count(*) filter (is_flagged) as n_flagged,
    n_changes / 20 as n_by_chance,
    count(*) filter (is_flagged and value > baseline) as n_up,
    count(*) filter (is_flagged and value < baseline) as n_down,
    retest_kind
from changes
group by cohort, task, feature_set, feature, retest_kind
