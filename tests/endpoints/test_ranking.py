"""The ranked list, and the trial sizes in it."""

import numpy as np
import pytest

import simulated_trials as trials
from simulated_trials import PRECISION, Truth, simulate, table, tables
from speechmart import repeatability
from speechmart.settings.repeatability import RepeatabilitySettings, Trial
from speechmart.warehouse.plain_table import table_of

MONTHS = [0, 3, 6, 9, 12]


def mixed_bag(months):
    """Forty patients and twenty controls. Five features drift in everyone."""
    rng = np.random.default_rng(0)
    visits = trials.scheduled(60, months)
    is_ill, is_male = (np.arange(60) < 40)[:, None], (np.arange(60) % 2)[:, None]
    who = visits.who.to_numpy()
    labels = visits.assign(group=np.where(who < 40, "als", "control"), sex=is_male[who, 0])
    return table(
        labels,
        disease=simulate(rng, visits, Truth(slope=-0.08 * is_ill), 10) - 1.8 * is_ill[who],
        by_sex=simulate(rng, visits, Truth(0, 0, 0.1, 0, 0, 0.3), 50) + 10 * is_male[who],
        trait=simulate(rng, visits, Truth(0, 0, 5, 0, 0, 0.2), 50),
        drift=simulate(rng, visits, Truth(slope=0.2), 5),
        noise=simulate(rng, visits, Truth(0, 0, 0.3, 0, 0, 1), 1885),
    )


def ranked(found):
    rows = found["endpoints"].query("cohort == 'als'")
    return rows.assign(kind=rows.feature.str.rstrip("0123456789"))


def test_features_that_follow_the_disease_lead_two_thousand():
    rows = ranked(tables(mixed_bag([0, 0.1, 0.2, 3, 6, 12]), "group"))
    assert rows["rank"].tolist() == list(range(1, 2001))
    assert set(rows.kind[:10]) == {"disease"}
    icc = rows.groupby("kind").icc_adjusted.median()
    assert icc["by_sex"] == pytest.approx(0.1, abs=0.05) and icc["trait"] > 0.99
    assert set(rows[rows.kind == "drift"].finding) == {"changes_in_controls"}
    months = 1.96 * np.sqrt(2) * 0.4 / 0.08
    assert rows.months_to_detect[:10].mean() == pytest.approx(months, rel=0.1)
    assert set(rows.error_source[:10]) == {"retests"}


def test_with_no_follow_up_differences_lead_and_the_verdict_says_what_is_unknown():
    found = tables(mixed_bag([0, 0.1]), "group")
    rows = ranked(found)
    assert set(rows.kind[:10]) == {"disease"}
    assert rows.verdict.str.contains("no follow-up").all() and rows.n_per_arm.isna().all()
    assert found["endpoint_designs"].cannot_show.str.contains("change over time").all()


def test_a_trial_of_the_planned_size_has_its_power():
    rng = np.random.default_rng(1)
    visits = trials.irregular(rng)
    pilots = tables(table(visits, f=simulate(rng, visits, PRECISION, 200)), visit_months=MONTHS)
    size = int(pilots["endpoints"].n_per_arm.median())
    assert set(pilots["endpoints"].error_source) == {"residual"}
    visits = trials.scheduled(2 * size, MONTHS)
    slopes = PRECISION.slope * np.repeat([1, 0.5], size)[:, None]
    values = simulate(rng, visits, PRECISION._replace(slope=slopes), 1500)
    frame = table(visits.assign(arm=visits.who // size), f=values)
    found = tables(frame, scale="raw", compare={"arm": "0"})["slope_differences"]
    assert (found.p < 0.05).mean() == pytest.approx(0.8, abs=0.04)


def test_monthly_visits_alone_give_change_flags_and_trial_plans():
    rng = np.random.default_rng(2)
    visits = trials.scheduled(60, range(13))
    stable = simulate(rng, visits, Truth(sd_slope=0), 20)
    frame = table(visits, stable=stable, ill=simulate(rng, visits, Truth(slope=-0.2), 1))
    plans = [Trial(name="ends"), Trial(name="slopes", visit_months=MONTHS, slowing=0.3)]
    found = repeatability.analyse(
        frame, "who", day="day", settings=RepeatabilitySettings(trials=plans)
    )
    assert set(found.tables["repeatability"].status) == {"no_retest"}
    changes = table_of(found, "changes")
    assert changes[changes.feature != "ill0"].is_flagged.mean() == pytest.approx(0.05, abs=0.012)
    assert set(changes.error_source) == {"residual"}
    sizes = table_of(found, "trial_plans").query("feature == 'ill0'").set_index("trial")
    ends = sizes.loc["ends"]
    assert ends.n_per_arm == repeatability.participants_per_arm(
        *ends[["sem", "sd_change", "difference"]]
    )
    listed = tables(frame, visit_months=MONTHS, slowing=0.3)["endpoints"].iloc[0]
    assert sizes.n_per_arm["slopes"] == listed.n_per_arm


def test_a_change_that_no_trial_could_use_is_not_called_the_best():
    rng = np.random.default_rng(2)
    visits = trials.scheduled(4000, MONTHS)
    faint = simulate(rng, visits, Truth(0, 0.01, 1, 0, 0, 1), 1)
    (row,) = tables(table(visits, f=faint), slowing=0.3)["endpoints"].itertuples()
    assert row.q_slope < 0.05 and row.n_per_arm > 5000
    assert row.finding == "changes_too_little"
