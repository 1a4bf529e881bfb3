"""The endpoint tables as a study publishes them."""

import numpy as np
import pytest

from browser import assert_sound, chromium, open_report, texts
from speechmart import open_study
from speechmart.demo.cohort import plan_visits
from speechmart.endpoints import analyse
from speechmart.endpoints.composite import from_toml
from studies import command, query

DDK_RATE = "task = 'ddk' and feature = 'ddk_rate_per_s'"


def test_the_demo_s_planted_decline_is_found_in_patients_alone(demo):
    rows = f"select finding, slope_per_month from endpoints where {DDK_RATE} order by cohort"
    (control, _), (finding, slope) = query(demo, rows)
    assert (control, finding) == ("nothing_shown", "changes") and slope < 0
    visits = [visit for visit in plan_visits() if visit.arm]
    starts = {visit.participant: visit.stage for visit in visits if not visit.day}
    rates = [(v.stage - starts[v.participant]) / v.day for v in visits if v.day == 180]
    score = "select low, high from progression where feature = 'bulbar_score' and p is not null"
    low, high = query(demo, score)[0]
    assert low < -10 * 30.4375 * np.mean(rates) < high
    compared = "select distinct variable, level, reference from slope_differences order by all"
    assert query(demo, compared) == [
        ("arm", "active", "placebo"),
        ("cohort", "dysarthric", "control"),
    ]


def test_a_study_and_a_plain_table_agree(demo):
    with open_study(demo) as study:
        frame = study.sql(f"""
            select participant_id, cohort, age, sex, day, value from features
            join sessions using (participant_id, session_id)
            join participants using (participant_id, cohort) where {DDK_RATE}""")
        published = study.sql(f"from endpoints where {DDK_RATE} order by cohort")
        slopes = study.sql(f"from participant_slopes where {DDK_RATE}")
    plain = analyse(frame, "participant_id", "day", cohort="cohort").tables["endpoints"]
    for column in ("slope_per_month", "icc_adjusted", "mdc", "n_per_arm", "effect_size"):
        np.testing.assert_allclose(published[column], plain[column], rtol=1e-5)
    means = slopes.groupby("cohort").slope_per_month.mean().tolist()
    assert means == pytest.approx(published.slope_per_month, abs=1e-6)


def test_the_demo_s_composite_can_be_fixed(demo):
    (stored,) = from_toml(command("composite", demo, "--task", "DDK", "--name", "speech").stdout)
    weights = (
        "select feature_set || '.' || feature, weight from composite_weights where task = 'ddk'"
    )
    assert {term.feature: term.weight for term in stored.terms} == dict(query(demo, weights))
    assert (stored.name, stored.task) == ("speech", "ddk")


def test_the_report_leads_with_interpretable_measures_that_change(demo):
    with chromium() as page:
        open_report(page, demo / "warehouse" / "report.html")
        assert texts(page, "#findings dt")[0] == "Measures to use in dysarthric"
        best = texts(page, ".endpoints td code")[0]
        (shown, *_) = texts(page, ".endpoints")
        assert_sound(page)
    row = "select feature_set, verdict from endpoints where feature = ? and finding = 'changes'"
    feature_set, verdict = query(demo, row + " order by n_per_arm_high", best)[0]
    assert feature_set not in ("emo_large", "compare", "articulatory") and verdict in shown
    assert "interpretable measures and" in shown and "bulbar_score" in shown
