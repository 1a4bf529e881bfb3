-- A composite has weights, for as many features as it says, exactly when it is offered.
select cohort, task, status
from composites
full join (select cohort, task, count(*) as n from composite_weights group by all) using (cohort, task)
where n is distinct from n_features or (status = 'ok') = (n is null)
