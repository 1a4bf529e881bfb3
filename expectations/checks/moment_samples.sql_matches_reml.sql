-- The values that SQL publishes give the variances in repeatability, and some were compared.
select cohort, task, feature_set, feature, method
from moment_samples as sampled
inner join repeatability as reml using (cohort, task, feature_set, feature)
where
    sampled.var_residual is null
    or greatest(
        abs(sampled.var_participant - reml.var_participant),
        abs(sampled.var_occasion - reml.var_occasion),
        abs(sampled.var_residual - reml.var_residual)
    ) > 1e-4 * (reml.var_participant + reml.var_occasion + reml.var_residual)
union all
select cohort, task, feature_set, feature, 'nothing was compared'
from repeatability
where
    icc_low is not null and sem > 1e-8 * abs(mean) and sem between 1e-100 and 1e100
    and not exists (from moment_samples)
