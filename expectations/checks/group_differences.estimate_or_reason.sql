-- A feature has a difference, inside its interval, exactly when its status is ok.
select variable, level, task, feature_set, feature, status
from group_differences
where (status = 'ok') = (difference is null) or difference not between low and high
