-- An important change is given only where the feature follows the anchor within a person.
select cohort, anchor, task, feature_set, feature
from important_changes
where important_change is not null and (status != 'ok' or abs(r_within) < 0.3)
