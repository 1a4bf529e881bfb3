"""Each model's scores beside its baselines, its held-out predictions and its top features."""

import json

from duckdb import DuckDBPyConnection

from speechmart.report.queries import Row, grouped, rows
from speechmart.report.wording import LABELS

DRAWN = ("model", "target", "level", "positive_label", "metrics", "protocols", "scores", "points")
TOP_FEATURES = 15
MOST_POINTS = 2000  # in one figure; more only hide each other

SCORES = """
select * from (
    select model, inputs as name, false as is_baseline, protocol, level, metric, value, low, high
    from model_scores
    union all
    select model, baseline, true, protocol, level, metric, value, low, high from baseline_scores
)
order by is_baseline, name <> 'all', len(string_split(name, '+')) desc, name, protocol desc
"""

PARTS = {
    "scores": SCORES,
    "differences": """
        select score_differences.* from score_differences
        semi join models using (model, level, metric)
        where inputs = 'all' and protocol = 'speaker'
        order by is_baseline, len(string_split(against, '+')) desc, against""",
    # What each input adds to sound, or else to the lips. `voice` is all but the covariates.
    "additions": """
        select score_differences.* from score_differences
        semi join models using (model, level, metric)
        where protocol = 'speaker' and not is_baseline and against in ('acoustic', 'lips')
            and (inputs in ('all', 'voice') or list_contains(string_split(inputs, '+'), against))
        window one_model as (partition by model)
        qualify against = min(against) over one_model
            and not (inputs = 'all' and bool_or(inputs = 'voice') over one_model)
        order by inputs in ('all', 'voice'), inputs""",
    "points": f"""
        select *, count(*) over (partition by model, protocol) as n_points
        from (
            select distinct
                model, protocol, actual, predicted, probability, actual_label, predicted_from,
                case when predicted_from = 'session' then participant_id || '/' || session_id
                    else recording_id end as recording_id
            from predictions where inputs = 'all'
        )
        qualify row_number() over (partition by model, protocol order by md5(recording_id))
            <= {MOST_POINTS}
        order by recording_id, protocol""",
    "confusion": """
        select model, actual_label, histogram(predicted_label) as predicted
        from predictions where inputs = 'all' and protocol = 'speaker' and actual_label is not null
        group by model, actual_label order by min(actual)""",
    "top_features": f"""
        select selected_features.*, fidelity, count(*) over (partition by model) as n_selected
        from selected_features inner join feature_catalog using (feature_set, feature)
        where inputs = 'all' qualify rank <= {TOP_FEATURES} order by rank""",
}

MODELS = """
select
    *, (select count(predicted) from new_predictions where model = models.model) as n_new
from models order by model
"""


def _name(name: str, is_baseline: bool, is_class: bool) -> str:
    if is_baseline:
        mean = "chance" if is_class else "the mean"
        return f"Baseline: {mean if name == 'mean' else name.replace('_', ' and ')}"
    special = {"all": "All inputs", "voice": "Voice, without covariates"}
    return special.get(name, name.replace("+", " + ").capitalize())


def models(release: DuckDBPyConnection) -> list[Row]:
    found = rows(release, MODELS)
    parts = {name: grouped(rows(release, query), "model") for name, query in PARTS.items()}
    for model in found:
        model |= {name: part.get(model["model"], []) for name, part in parts.items()}
        is_class = model["kind"] == "classification"
        for row in model["scores"]:
            row["label"] = _name(row["name"], row["is_baseline"], is_class)
        for row in model["differences"]:
            row["label"] = _name(row["against"], row["is_baseline"], is_class)
        model["baselines"] = sorted({row["name"] for row in model["scores"] if row["is_baseline"]})
        counts = [point.pop("n_points") for point in model["points"]]
        model["has_more_points"] = max(counts, default=0) > MOST_POINTS
        model["pools_sessions"] = "session" in {p.pop("predicted_from") for p in model["points"]}
        metrics = {row["metric"] for row in model["scores"]}
        model["metrics"] = {name: label for name, label in LABELS.items() if name in metrics}
        model["protocols"] = sorted({row["protocol"] for row in model["scores"]}, reverse=True)
        for column in ("settings", "library_versions"):
            model[column] = json.loads(model[column] or "{}")
    return found
