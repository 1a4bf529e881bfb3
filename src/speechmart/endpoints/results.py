"""From a task's results for every feature to its tables: false discoveries, flags and joins."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from speechmart.endpoints.block import ASSESSMENTS, COMPOSITES, SIGNIFICANT, Columns, first_reason
from speechmart.endpoints.cohort import Cohort
from speechmart.endpoints.covariates import Comparison, is_control
from speechmart.endpoints.progression import CLEAR_BEND
from speechmart.endpoints.ranking import Evidence, endpoints
from speechmart.repeatability.intervals import q_values
from speechmart.repeatability.stacks import Floats
from speechmart.settings.endpoints import EndpointSettings

MIN_ANCHOR_R = 0.3
FLAGS = ("is_singular", "is_curved", "has_selective_dropout", "exceeds_mdc")


class Results:
    """`found` holds columns over all of a task's features, by kind of result and its labels."""

    def __init__(
        self,
        found: dict[tuple[str, ...], Columns],
        cohorts: dict[str, Cohort],
        comparisons: list[Comparison],
        settings: EndpointSettings,
    ) -> None:
        self.found, self.cohorts, self.settings = found, cohorts, settings
        self.comparisons = {comparison.variable: comparison for comparison in comparisons}
        self.features = found["features",]
        self.keys = pd.DataFrame(self.features)
        is_score, is_composite = (
            self.features["feature_set"] == n for n in (ASSESSMENTS, COMPOSITES)
        )
        self.is_score, self.is_feature = is_score, ~is_score & ~is_composite
        # Scores and composites were named beforehand, so thousands of features do not dilute them.
        self.families = [self.is_feature, is_score, is_composite]
        for (kind, *labels), columns in found.items():
            self._adjust(kind, labels, columns)

    def _q(self, p: Floats) -> Floats:
        q = np.empty(len(p))
        for family in self.families:
            q[family] = q_values(p[family])
        return q

    def _adjust(self, kind: str, labels: list[str], columns: Columns) -> None:
        if kind == "progression":
            is_curved = (self._q(columns["p_curved"]) < SIGNIFICANT) & (
                columns["bend"] > CLEAR_BEND
            )
            is_selective = self._q(columns["p_dropout"]) < SIGNIFICANT
            # People who leave after a bad day make a straight decline look bent.
            tested = np.where(is_selective, np.nan, columns["p_curved"])
            columns["is_curved"] = _flag(is_curved, tested)
            columns["has_selective_dropout"] = _flag(is_selective, columns["p_dropout"])
            columns["scale"] = self.features["scale"]
        if kind == "association":
            is_itself = self.is_score & (self.features["feature"] == labels[1])
            for side in ("between", "within"):
                columns[f"p_{side}"][is_itself] = np.nan
                columns[f"q_{side}"] = self._q(columns[f"p_{side}"])
        elif "p" in columns:
            # A difference counts only if the ranks show it too, so an outlier cannot fake it.
            columns["q"] = self._q(np.maximum(columns["p"], columns.get("p_ranks", 0)))

    def _frame(self, columns: Columns, **labels: str) -> pd.DataFrame:
        keys = {name: self.keys[name] for name in self.keys}
        flags = {n: pd.array(c, "boolean") for n, c in columns.items() if n in FLAGS}
        return pd.DataFrame(labels | keys | columns | keys | flags)

    def tables(self) -> dict[str, pd.DataFrame]:
        parts = defaultdict(list)
        for (kind, *labels), columns in self.found.items():
            if kind.endswith("_differences"):
                variable, level = labels
                reference = self.comparisons[variable].reference
                frame = self._frame(columns, variable=variable, level=level, reference=reference)
                parts[kind].append(frame)
        for name in self.cohorts:
            for table, frame in self._of_cohort(name):
                parts[table].append(frame)
        return {table: pd.concat(frames, ignore_index=True) for table, frames in parts.items()}

    def _of_cohort(self, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
        cohort, evidence = self.cohorts[name], self._evidence(name)
        fit, ranked = evidence.progression, endpoints(evidence)
        progression = self._frame(fit, cohort=name).drop(columns=["bend", "p_curved", "p_dropout"])
        parts = ["sd_start", "sd_slope", "correlation", "sd_residual"]
        progression.loc[fit["status"] == "two_visits", parts] = np.nan
        yield "progression", progression
        frame = self._frame(ranked, cohort=name).astype({"rank": "Int64"})
        yield "endpoints", frame.sort_values("rank", kind="stable")
        for measure, columns in evidence.associations.items():
            is_other = ~(self.is_score & (self.features["feature"] == measure))
            shown = {n: c for n, c in columns.items() if not n.startswith("per_point")}
            yield "score_associations", self._frame(shown, cohort=name, measure=measure)[is_other]
            if change := self.settings.anchors.get(measure):
                important = _important_changes(columns, change, ranked)
                yield (
                    "important_changes",
                    self._frame(important, cohort=name, anchor=measure)[is_other],
                )
        if cohort.timeline.has_follow_up:
            row, weights = cohort.composite(fit["q"][self.is_feature])
            yield "composites", pd.DataFrame([{"cohort": name} | row])
            if weights:
                yield "composite_weights", pd.DataFrame([{"cohort": name} | w for w in weights])
        yield "endpoint_designs", pd.DataFrame([self._design(name, evidence)])

    def _evidence(self, name: str) -> Evidence:
        cohort, found = self.cohorts[name], self.found
        variable, level = "cohort", name
        if len(self.cohorts) == 1 and self.comparisons and not cohort.timeline.has_follow_up:
            # With nothing else to go on, the study's first comparison stands for the disease.
            variable, _, (level, *_), _ = next(iter(self.comparisons.values()))
        at_baseline = found.get(("group_differences", variable, level))
        reference = self.comparisons[variable].reference if at_baseline else ""
        controls = reference if is_control(reference) else ""
        return Evidence(
            is_score=self.is_score,
            progression=found["progression", name, ""],
            error=found["error", name, ""],
            associations={m: found["association", name, m] for m in cohort.associations.by_measure},
            groups=f"{variable} {level} and {reference}".removeprefix("cohort ")
            if at_baseline
            else None,
            at_baseline=at_baseline,
            controls=found.get(("progression", controls, "")),
            slope_difference=found.get(("slope_differences", "cohort", name)) if controls else None,
            trial=cohort.trial,
            follow_up_months=cohort.timeline.length,
        )

    def _design(self, name: str, evidence: Evidence) -> dict[str, Any]:
        cohort, trial = self.cohorts[name], evidence.trial
        has_follow_up = cohort.timeline.has_follow_up
        sources = set(evidence.error["error_source"])
        gaps = {
            "change over time (no follow-up)": not has_follow_up,
            "whether healthy people change too (no controls were followed)": has_follow_up
            and not is_control(name)
            and not evidence.slope_difference,
            "differences from another group (none was compared)": not evidence.at_baseline
            and not is_control(name),
            "links to a clinical score (no numeric assessments)": not evidence.associations,
            "day-to-day error (no retests on other days)": not sources & {"retests", "residual"},
        }
        return {
            "cohort": name,
            "is_control": is_control(name),
            "n_participants": cohort.n_participants,
            "n_followed": cohort.n_followed,
            "follow_up_months": cohort.timeline.length or np.nan,
            "trial_months": trial.length,
            "trial_visits": len(trial.months) or None,
            **{term: getattr(trial, term) for term in ("slowing", "alpha", "power", "dropout")},
            "cannot_show": "; ".join(gap for gap, holds in gaps.items() if holds) or None,
        }


def _flag(holds: Any, p: Floats) -> Any:
    """True or false, or None where there was no test."""
    return np.where(np.isnan(p), None, holds)


def _important_changes(association: Columns, change: float, ranked: Columns) -> Columns:
    r = association["r_within"]
    weakest = np.maximum(association["r_within_low"], -association["r_within_high"])
    is_credible = (association["q_within"] < SIGNIFICANT) | (weakest >= MIN_ANCHOR_R)
    reasons = {
        "too_little_data": np.isnan(r),
        "barely_related": np.abs(r) < MIN_ANCHOR_R,
        "uncertain": ~is_credible,
    }
    status = first_reason(reasons)
    value, *limits = (
        np.where(status == "ok", change * association[name], np.nan)
        for name in ("per_point", "per_point_low", "per_point_high")
    )
    return {
        "anchor_change": np.full(len(r), change),
        "r_within": r,
        "important_change": value,
        "low": np.minimum(*limits),
        "high": np.maximum(*limits),
        "mdc": ranked["mdc"],
        "exceeds_mdc": _flag(np.abs(value) > ranked["mdc"], value + ranked["mdc"]),
        "status": status,
    }
