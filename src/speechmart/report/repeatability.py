"""The tables of Stegmann 2020, and the best features by the adjusted evidence."""

from duckdb import DuckDBPyConnection

from speechmart.repeatability.retests import DOUBTS
from speechmart.report.queries import BY_EVIDENCE, NUMBERED, Row, grouped, rows

FALSE_DISCOVERY_RATE = 0.05  # as in repeatability_shares
BEST_SHOWN = 5
BINS = 20

STRATA = f"""{NUMBERED}
select
    stratum, cohort, task, shares.* exclude (cohort, task), n_participants, n_sessions, percentiles,
    bins
from repeatability_shares as shares
inner join strata using (cohort, task)
inner join (
    select
        cohort, task, max(n_participants) as n_participants, max(n_sessions) as n_sessions,
        quantile_cont(icc, [0.05, 0.25, 0.5, 0.75, 0.95]) as percentiles,
        histogram(least(floor(icc * {BINS}), {BINS - 1})::int) as bins
    from repeatability where icc is not null group by cohort, task
) using (cohort, task)
order by task, cohort
"""

# The large sets would otherwise crowd out the features that a clinician can interpret.
# Estimates from day to day come first, since the others can flatter a feature.
BEST = f"""{NUMBERED},
leading_ranks as (
    select cohort, task, min(evidence_rank) as evidence_rank
    from repeatability group by cohort, task, feature_set
    union
    select cohort, task, evidence_rank from repeatability where evidence_rank <= {BEST_SHOWN}
)

select *, q_good < {FALSE_DISCOVERY_RATE} as is_credible
from repeatability
inner join leading_ranks using (cohort, task, evidence_rank)
inner join strata using (cohort, task)
inner join feature_catalog using (feature_set, feature)
order by retest_kind <> 'between_days', {BY_EVIDENCE}
"""

EXTREMES = f"""{NUMBERED}
select stratum, category, side, feature_set, feature, fidelity, description, icc
from repeatability_extremes
inner join strata using (cohort, task)
inner join feature_catalog using (feature_set, feature, category)
order by category, side, rank
"""

TABLES = {
    "by_task": "from repeatability_by_task order by statistic, task",
    "by_category": "from repeatability_by_category order by statistic, cohort, category",
    "designs": """
        from retest_designs
        where cohort in (select cohort from repeatability where icc is not null)
        order by cohort""",
    "task_groups": """
        select task, list(recorded_task order by recorded_task) as tasks
        from retest_tasks where is_group group by task order by task""",
    "not_retests": """
        select reason, count(distinct (participant_id, session_id)) as n
        from retest_sessions where not is_used group by reason order by n desc, reason""",
    "not_estimated": """
        select status, count(*) as n
        from repeatability where status <> 'ok' group by status order by n desc, status""",
}


def repeatability(release: DuckDBPyConnection) -> Row:
    """Only `not_retests` and `not_estimated` have rows where no feature has an ICC."""
    best = rows(release, BEST)
    leaders = [found[0] for found in grouped(best, "feature").values()]
    credible = [row for row in leaders if row["is_credible"]]
    clinical = [row for row in credible if row["feature_set"] == "clinical"]
    return {
        **{name: rows(release, query) for name, query in TABLES.items()},
        "doubts": DOUBTS,
        "strata": rows(release, STRATA),
        "median_icc": rows(release, "select median(icc) as icc from repeatability")[0]["icc"],
        "leaders": (credible or leaders)[:3],
        "clinical_leader": next((row for row in clinical[:1] if row not in credible[:3]), None),
        "best": grouped(best, "stratum"),
        "extremes": grouped(rows(release, EXTREMES), "stratum"),
    }
