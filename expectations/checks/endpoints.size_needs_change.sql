-- Every feature has a verdict, and only one that was shown to change has a trial size.
select cohort, task, feature_set, feature
from endpoints
where verdict is null or (n_per_arm is not null and not coalesce(q_slope < 0.05, false))
