"""Differences, decline and the ranked list of endpoints."""

import dagster as dg
import pandas as pd

from speechmart.assets.repeatability import analysing
from speechmart.assets.step import Tables, table_asset
from speechmart.settings.endpoints import EndpointSettings
from speechmart.settings.repeatability import Trial
from speechmart.warehouse.build import Warehouse

RECORDINGS = """
select recording_id, participant_id, session_id, task, item
from recordings semi join recording_features using (recording_id)
order by recording_id
"""
# A participant's device is that of their first session that names one.
DEVICES = """
select participant_id, min_by(device, (occasion, device)) as device
from retest_sessions where device is not null group by all
"""
STUDY = ("assessments", "participants", "retest_sessions", "retest_tasks")
VALUES = (*STUDY, "feature_values", "recording_features", "recordings")
COMPARISONS = ("group_differences", "slope_differences")


@table_asset(
    dict.fromkeys(("progression", *COMPARISONS, "score_associations", "composite_scores"), VALUES)
    | {"covariate_balance": ("participants", "retest_sessions")}
    | {"endpoints": ("progression", *COMPARISONS, "score_associations")}
    | {"endpoint_designs": ("endpoints",), "important_changes": ("endpoints",)}
    | dict.fromkeys(("composites", "composite_weights"), ("progression", "feature_values"))
    | {"endpoint_problems": ("covariate_balance", "composite_scores", "group_differences")},
    settings=lambda study: study.endpoints,
)
def endpoints(
    context: dg.AssetExecutionContext, warehouse: Warehouse, settings: EndpointSettings
) -> Tables:
    """How each feature differs between groups, changes over time and follows clinical scores."""
    from speechmart.endpoints.study import analyse_study

    tables = {name: warehouse.query(f"from {name} order by all") for name in STUDY}
    tables["recordings"] = warehouse.query(RECORDINGS)
    if "device" not in tables["participants"].columns.str.lower():
        tables["participants"] = tables["participants"].merge(warehouse.query(DEVICES), "left")
    with analysing(warehouse, "endpoints") as (read, kept):
        found = analyse_study(tables, read, settings, kept=kept)
    findings = found["endpoints"].get("finding", pd.Series())
    context.log.info(
        f"Ranked {len(findings):,} features by cohort and task. "
        f"{findings.eq('changes').sum():,} change over time."
    )
    return found


@table_asset(
    {"trial_plans": ("retest_trial_plans", "progression")},
    settings=lambda study: study.repeatability.trials,
)
def trial_plans(warehouse: Warehouse, settings: list[Trial]) -> Tables:
    """Trial sizes from the retests' error or, where that cannot serve, from the mixed model."""
    from speechmart.endpoints.sizes import FITTED, KEY, plan_from_slopes

    plans = warehouse.query("from retest_trial_plans")
    fits = warehouse.query(f"select {', '.join([*KEY, *FITTED])} from progression")
    return {"trial_plans": plan_from_slopes(plans, fits, settings)}
