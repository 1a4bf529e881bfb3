"""The data behind each of the app's pages, from the latest release."""

from typing import Any

from speechmart.inventory.decisions import DETAILS
from speechmart.problems import InputError
from speechmart.report.features import FAMILIAR
from speechmart.report.page import SYNTHETIC_NAMES
from speechmart.review.queue import MAIN_SETS
from speechmart.review.study import ReviewedStudy, Rows

PEOPLE = "from participants order by participant_id"
SESSION_VALUES = """
select
    participant_id as participant, session_id as session, value, occasion, elapsed_days as day,
    is_used as "isRetest", device, recording
from (from session_features where feature_set = ? and feature = ? and task = ?)
inner join retest_sessions using (participant_id, session_id, task)
inner join (
    select participant_id, session_id, min(recording_id) as recording
    from recordings where task = $3 and status = 'ok' group by all
) using (participant_id, session_id)
where value is not null
order by participant, occasion
"""
SESSIONS = """
select
    session_id as session, session_date::varchar as date, day, occasion,
    (
        select list({'id': recording_id, 'task': task, 'item': item, 'take': take,
            'left_out': excluded_reason} order by task, item, take)
        from recordings where participant_id = $1 and recordings.session_id = sessions.session_id
    ) as recordings,
    (
        select list([measure, coalesce(label, format('{:.4g}', value))] order by measure)
        from assessments where participant_id = $1 and assessments.session_id = sessions.session_id
    ) as scores
from sessions where participant_id = $1 order by occasion
"""
PREDICTIONS = """
select
    model, session_id as session, avg(predicted) as predicted, avg(low) as low, avg(high) as high,
    avg(probability) as probability, mode(predicted_label) as label, avg(actual) as actual,
    any_value(actual_label) as actual_label, any_value(beats_baselines) as beats_baselines
from (
    from predictions where protocol = 'speaker' union all by name from new_predictions
)
inner join (select model, beats_baselines from models) using (model)
inner join sessions using (participant_id, session_id)
where participant_id = ? and inputs = 'all'
group by model, session_id, occasion order by model, occasion
"""
MAIN_MEASURES = f"""
select
    feature_set as "set", feature as name, task, unit, description,
    list({{'recording': recording_id, 'session': session_id, 'item': item, 'occasion': occasion,
        'day': day, 'value': value}} order by occasion, recording_id) as points
from main_values
inner join sessions using (participant_id, session_id)
inner join feature_catalog using (feature_set, feature)
where participant_id = ? and coalesce(task = ?, true)
group by feature_set, feature, task, unit, description
order by
    task, list_position({FAMILIAR}, feature), list_position({list(MAIN_SETS)}, feature_set), feature
"""


def overview(study: ReviewedStudy) -> dict[str, Any]:
    people = {
        row["participant_id"]: {key: row.get(key) for key in ("cohort", "sex", "site", "age")}
        for row in study.rows(PEOPLE)
    }
    return {
        "name": study.settings.name,
        "is_synthetic": study.settings.name in SYNTHETIC_NAMES,
        "release": study.release_name,
        "people": people,
        "queue": study.queue,
    }


def decisions(study: ReviewedStudy) -> dict[str, Any]:
    """The sheet as it is now, and how many recordings it treats otherwise than the release did."""
    current = {name: vars(decision) for name, decision in study.review().current.items()}
    compared = [name for name in DETAILS if name not in ("reviewer", "decided_at", "file_hash")]
    applied = {
        row["recording_id"]: row for row in study.rows("from review_decisions where is_applied")
    }
    waiting = sum(
        any(current.get(name, {}).get(key) != applied.get(name, {}).get(key) for key in compared)
        for name in current.keys() | applied.keys()
    )
    return {"decisions": current, "waiting": waiting, "release": study.release_name}


def catalog(study: ReviewedStudy) -> Rows:
    return study.rows("""
        select feature_set as "set", feature as name, category, unit, description, sensor,
            articulator, paper_name as "paperName", tasks
        from feature_catalog
        left join (
            select feature_set, feature, string_agg(distinct task, ' ') as tasks
            from repeatability where status != 'no_values' group by all
        ) using (feature_set, feature)
        order by feature_set, feature
    """)


def feature(study: ReviewedStudy, feature_set: str, name: str, task: str | None) -> dict[str, Any]:
    """A feature's session values in one task: by default, the one where it repeats best."""
    estimates = study.rows(
        "select task, cohort, icc, icc_low, icc_high, grade_range, status, retest_kind "
        "from repeatability where feature_set = ? and feature = ? and status != 'no_values' "
        "order by icc_low desc nulls last, task, cohort",
        [feature_set, name],
    )
    recorded = {row["task"] for row in study.rows("select task from tasks")}
    tasks = list(dict.fromkeys(row["task"] for row in estimates if row["task"] in recorded))
    about = "select unit, description from feature_catalog where feature_set = ? and feature = ?"
    if not (found := study.rows(about, [feature_set, name], memory=True)):
        raise InputError(f"The study has no feature {name} in {feature_set}.", "not_found")
    task = task if task in tasks else next(iter(tasks), None)
    scores = (
        "select participant_id, session_id, measure, value from assessments where value notnull"
    )
    return {
        "feature": {"set": feature_set, "name": name, **found[0]},
        "task": task,
        "tasks": sorted(tasks),
        "estimates": [row for row in estimates if row["task"] == task],
        "points": study.rows(SESSION_VALUES, [feature_set, name, task]),
        "scores": [list(row.values()) for row in study.rows(scores)],
    }


def main_measures(study: ReviewedStudy, participant: str, task: str | None = None) -> Rows:
    return study.rows(MAIN_MEASURES, [participant, task], memory=True)


def participant(study: ReviewedStudy, name: str) -> dict[str, Any]:
    if not (sessions := study.rows(SESSIONS, [name])):
        raise InputError(f"The study has no participant {name}.", "not_found")
    missing = study.rows("select missing from completeness where participant_id = ?", [name])
    return {
        "sessions": sessions,
        "missing": missing[0]["missing"] if missing else None,
        "measures": main_measures(study, name),
        "predictions": study.rows(PREDICTIONS, [name]),
    }
