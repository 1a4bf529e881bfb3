"""The leading finding: which measures to use, and why."""

from duckdb import DuckDBPyConnection

from speechmart.report.queries import IS_INTERPRETABLE, Row, grouped, rows

LEADERS = 5

FOUND = f"""
with found as (
    select
        endpoints.*,
        description,
        fidelity,
        if(modality = 'external' or category is null, feature, category) as category,
        feature_set = 'assessments' as is_score,
        {IS_INTERPRETABLE} as is_interpretable,
        list_position(['changes', 'follows_score', 'differs'], finding) as tier,
        row_number() over (
            order by tier, n_per_arm_high, n_per_arm, rank, task, feature_set, feature, cohort
        ) as place
    from endpoints
    left join feature_catalog using (feature_set, feature)
    where tier is not null
)
"""
# Measures of one kind say much the same, so each task's best of a kind stands for the rest.
BEST = f"""{FOUND},
kinds as (
    from found where not is_score
    qualify row_number() over (
        partition by cohort, is_interpretable, task, category
        order by place
    ) = 1
)
from kinds
qualify is_interpretable = max(is_interpretable) over (partition by cohort)
    and row_number() over (partition by cohort, is_interpretable order by place) <= {LEADERS}
order by place
"""
SCORES = f"""{FOUND}
from found where is_score and finding = 'changes'
qualify row_number() over (partition by cohort, feature order by place) = 1 order by place
"""
COUNTS = f"""{FOUND}
select
    cohort, finding, count(*) filter (is_interpretable) as n_interpretable,
    count(*) filter (not is_interpretable) as n_others
from found where not is_score group by cohort, finding, tier order by tier
"""
DESIGNS = """
select
    cohort, max(n_followed) as n_followed, max(trial_months) as trial_months,
    min(slowing) as slowing, min(power) as power, arg_min(cannot_show, length(cannot_show)) as gaps,
    count(cannot_show) = count(*) as has_gaps
from endpoint_designs
group by cohort, is_control
qualify is_control = min(is_control) over ()
order by cohort
"""
COMPOSITES = """
from composites inner join endpoint_designs using (cohort, task)
where status = 'ok' order by n_per_arm_high, task
"""
SLOPE_DIFFERENCES = """
select variable, level, reference, count(q) as n_tested, count(*) filter (q < 0.05) as n_found
from slope_differences where feature_set != 'assessments'
group by all having n_tested > 0 order by all
"""


def endpoints(release: DuckDBPyConnection) -> Row:
    """Each cohort's best measures. Controls are left out unless there is nobody else."""
    queries = {"best": BEST, "scores": SCORES, "counts": COUNTS, "composites": COMPOSITES}
    parts = {name: grouped(rows(release, query), "cohort") for name, query in queries.items()}
    return {
        "cohorts": [
            design | {name: found.get(design["cohort"], []) for name, found in parts.items()}
            for design in rows(release, DESIGNS)
        ],
        "slope_differences": rows(release, SLOPE_DIFFERENCES),
        "imbalances": rows(release, "from covariate_balance where is_imbalanced order by all"),
    }
