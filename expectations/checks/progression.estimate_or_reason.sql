-- A feature has a slope, inside its interval, exactly when its status says that it was fitted.
select cohort, task, feature_set, feature, status
from progression
where
    (status in ('ok', 'two_visits')) = (slope_per_month is null)
    or slope_per_month not between low and high
    or q < p * (1 - 1e-9)
