-- Each correlation lies inside its interval, and a status of ok has both of them.
select cohort, measure, task, feature_set, feature
from score_associations
where
    r_between not between r_between_low - 1e-9 and r_between_high + 1e-9
    or r_within not between r_within_low - 1e-9 and r_within_high + 1e-9
    or (status = 'ok' and r_between + r_within is null)
