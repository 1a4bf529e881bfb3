"""One row a feature that joins every analysis, with a rank and a verdict in plain words."""

from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from speechmart.endpoints.block import SIGNIFICANT, Columns, first_reason
from speechmart.endpoints.sizes import SlopeTrial, least_slope
from speechmart.repeatability.intervals import GOOD
from speechmart.repeatability.layout import divide
from speechmart.repeatability.stacks import Flags, Floats
from speechmart.repeatability.statistics import DETECTABLE

SHARED_CHANGE = 0.5  # controls who change at this share of the patients' rate share the change
LARGEST_ARM = 5000  # a very large study can show a change that no trial could use
EXTRAPOLATED = 1.5  # a trial this many times as long as the follow-up rests on a guess


class Evidence(NamedTuple):
    """What is known about each feature in one cohort and task."""

    is_score: Flags
    progression: Columns
    error: Columns
    associations: dict[str, Columns]  # by score
    groups: str | None  # the two groups of `at_baseline`, in words
    at_baseline: Columns | None
    controls: Columns | None  # their own progression
    slope_difference: Columns | None  # from the controls
    trial: SlopeTrial
    follow_up_months: float


def endpoints(evidence: Evidence) -> Columns:
    """The columns of the `endpoints` table."""
    fit, error, trial = evidence.progression, evidence.error, evidence.trial
    slope = fit["slope_per_month"]
    unknown = np.full(len(slope), np.nan)
    baseline = evidence.at_baseline or dict.fromkeys(["effect_size", "auc", "q", "p"], unknown)
    controls = evidence.controls or dict.fromkeys(["slope_per_month", "p"], unknown)
    score = _closest_score(evidence.associations, unknown)
    changes = fit["q"] < SIGNIFICANT
    is_shared = divide(controls["slope_per_month"], slope) > SHARED_CHANGE
    is_shared &= changes & (controls["p"] < SIGNIFICANT)
    differs = baseline["q"] < SIGNIFICANT
    has_estimate = ~np.isnan([slope, baseline["p"], score["p"], error["icc_adjusted"]]).all(axis=0)
    clear_slope, least = (np.where(changes, part, np.nan) for part in (slope, least_slope(fit)))
    n_per_arm = trial.size(fit, clear_slope)
    tiers = {
        "changes": changes & ~is_shared & ~(n_per_arm > LARGEST_ARM),
        "follows_score": score["is_within"] & ~is_shared,
        "differs": differs | score["is_between"],
        "changes_in_controls": is_shared,
        "changes_too_little": changes,
        "nothing_shown": has_estimate,
    }
    mdc = DETECTABLE * error["error_sd"]
    columns = {
        "finding": first_reason(tiers, "no_estimate"),
        "scale": fit["scale"],
        "slope_per_month": slope,
        "q_slope": fit["q"],
        "icc_adjusted": error["icc_adjusted"],
        "mdc": mdc,
        "error_source": error["error_source"],
        "months_to_detect": mdc / np.abs(clear_slope),
        "n_per_arm": n_per_arm,
        "n_per_arm_high": trial.size(fit, least),
        "effect_size": baseline["effect_size"],
        "auc": baseline["auc"],
        "q_difference": baseline["q"],
        **{name: score[name] for name in ("measure", "r_between", "r_within")},
    }
    # Changing features are ordered by the trial that they need even if their slope was lucky.
    # The others are ordered by their strongest evidence, and then by their ICC. That one score
    # goes with another is no news, so there the scores come last.
    tier = np.select(list(tiers.values()), range(len(tiers)), len(tiers))
    noise = np.hypot(fit["sd_slope"], np.nan_to_num(trial.error(fit)))
    strongest = np.fmin.reduce([baseline["p"], score["p"], np.where(changes, np.nan, fit["p"])])
    merit = np.where(tier == 0, noise / least, strongest + evidence.is_score)
    order = np.lexsort((-error["icc_adjusted"], merit, tier))
    columns["rank"] = np.where(has_estimate, np.argsort(order) + 1, np.nan)

    control_q = (evidence.slope_difference or {"p": unknown})["p"]
    facts = columns | {
        **{name: fit[name] for name in ("status", "is_curved", "has_selective_dropout")},
        **{name: score[name] for name in ("is_within", "is_between")},
        "changes": changes,
        "is_shared": is_shared,
        "differs": differs,
        "is_like_controls": control_q >= SIGNIFICANT,
    }
    return columns | {
        "verdict": _verdicts(facts, evidence, tier < list(tiers).index("nothing_shown"))
    }


def _closest_score(associations: dict[str, Columns], unknown: Floats) -> Columns:
    """Each feature's most convincing score, allowing for the number of scores tried."""
    names = ("r_between", "r_within", "q_between", "q_within", "p_between", "p_within")
    found = {n: np.array([a[n] for a in associations.values()] or [unknown]) for n in names}
    limit = SIGNIFICANT / max(1, len(associations))
    p = np.fmin(found["p_between"], found["p_within"])
    is_within, is_between = found["q_within"] < limit, found["q_between"] < limit
    strengths = [1 + np.abs(found["r_within"]), np.abs(found["r_between"])]
    strength = np.select([is_within, is_between], strengths, -np.nan_to_num(p, nan=2))
    best = strength.argmax(axis=0), np.arange(len(unknown))
    measures = np.array([*associations, None], object)
    return {
        "measure": measures[np.where(np.isnan(p[best]), -1, best[0])],
        "r_between": found["r_between"][best],
        "r_within": found["r_within"][best],
        "p": p[best],
        "is_between": is_between[best],
        "is_within": is_within[best],
    }


def _verdicts(facts: Columns, evidence: Evidence, has_evidence: Any) -> Any:
    verdicts = np.empty(len(has_evidence), object)
    row = namedtuple("row", list(facts))  # type: ignore[misc]
    rows = zip(*(column[has_evidence].tolist() for column in facts.values()), strict=True)
    verdicts[has_evidence] = [_verdict(row._make(values), evidence) for values in rows]
    # The many features with nothing to show share a few sentences.
    is_trait = facts["icc_adjusted"] >= GOOD
    tried = [f"difference between {evidence.groups}"] if evidence.groups else []
    tried += ["link to a clinical score"] if evidence.associations else []
    nothing = f"No {' or '.join(tried)} was shown. " if tried else ""
    for status in set(facts["status"]):
        rest = ~has_evidence & (facts["status"] == status)
        verdicts[rest] = nothing + _no_change(status)
        verdicts[rest & is_trait] = f"It tells people apart reliably. {nothing}{_no_change(status)}"
    verdicts[facts["finding"] == "no_estimate"] = "It has too few values, or they never vary."
    return verdicts


def _no_change(status: str) -> str:
    if status == "no_follow_up":
        return "With no follow-up, the study cannot show whether it changes over time."
    if status == "constant":
        return "It never changes within a participant."
    if status in ("ok", "two_visits"):
        return "No change over time was shown."
    return "Its change over time could not be estimated."


def _verdict(row: Any, evidence: Evidence) -> str:
    parts = _change(row, evidence) if row.changes else []
    if row.is_within:
        parts.append(f"It follows {row.measure} within a person (r = {row.r_within:.2f}).")
    elif row.is_between:
        parts.append(f"It goes with {row.measure} between people (r = {row.r_between:.2f}).")
    if row.differs:
        parts.append(f"It differs between {evidence.groups} (d = {row.effect_size:.2f}).")
    if not row.changes:
        parts.append(_no_change(row.status))
    elif cautions := _cautions(row, evidence):
        parts.append(f"Caution: {'; '.join(cautions)}.")
    return " ".join(parts)


def _change(row: Any, evidence: Evidence) -> list[str]:
    slope, trial = row.slope_per_month, evidence.trial
    amount = f"{abs(100 * np.expm1(slope)):.2g}%" if row.scale == "log" else _amount(slope)
    change = f"{'Rises' if slope > 0 else 'Falls'} by {amount} a month"
    if row.is_shared:
        return [f"{change}, but controls change too, so the cause may not be the disease."]
    if not np.isnan(row.months_to_detect):
        change += f", which exceeds one person's error after {row.months_to_detect:.1f} months"
    if np.isnan(row.n_per_arm):
        return [f"{change}."]
    return [
        f"{change}. A {trial.length:g}-month trial needs {row.n_per_arm:,.0f} participants an "
        f"arm to show a {trial.slowing:.0%} slowing."
    ]


def _amount(slope: float) -> str:
    return f"{abs(slope):,.0f}" if 100 <= abs(slope) < 1e9 else f"{abs(slope):.3g}"


def _cautions(row: Any, evidence: Evidence) -> list[str]:
    is_longer = evidence.trial.length > EXTRAPOLATED * evidence.follow_up_months
    cautions = {
        "the change is not straight": row.is_curved,
        "who drops out depends on its level": row.has_selective_dropout,
        "it is not shown to change faster than in controls": row.is_like_controls
        and not row.is_shared,
        "the trial is longer than the study's follow-up": is_longer,
    }
    return [text for text, holds in cautions.items() if holds]
