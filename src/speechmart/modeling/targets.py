"""Finding each recording's score or class."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from speechmart.modeling.columns import SESSION
from speechmart.problems import InputError
from speechmart.settings.models import ModelSettings

NEGATIVE_LABEL = re.compile(
    r"(healthy|normal)?[ _-]*(controls?)?|c|cn|co|cont|ctl|ctrl|h|hc|n|nc|typical"
    r"|false|negative|no|none|no[nt]?[ _-].*",
    re.IGNORECASE,
)


def _match_name(name: str, known: list[str]) -> str | None:
    return name if name in known else {k.casefold(): k for k in known}.get(name.strip().casefold())


def find_scores(
    target: str, recordings: pd.DataFrame, participants: pd.DataFrame, assessments: pd.DataFrame
) -> "pd.Series[str]":
    """Each recording's score as the study gives it: a number, text or nothing."""
    measures = sorted(assessments["measure"].unique())
    traits = [str(column) for column in participants.columns if column != "participant_id"]
    if measure := _match_name(target, measures):
        given = assessments[assessments["measure"] == measure]
        given = given.assign(score=given["value"].astype(object).fillna(given["label"]))
        keys = SESSION
    elif trait := _match_name(target, traits):
        given = participants.assign(score=participants[trait])
        if trait == "cohort":
            given = given[given["score"] != "all"]  # stands for a cohort that is not known
        keys = ["participant_id"]
    else:
        known = [*measures, *traits]
        near = get_close_matches(target, known, n=1)
        hint = f"Did you mean `{near[0]}`?" if near else f"The study has: {', '.join(known)}."
        raise InputError(f"No assessment or participant column is called `{target}`. {hint}")
    scores = given.dropna(subset="score").drop_duplicates(keys)[[*keys, "score"]]
    return recordings[keys].astype(object).merge(scores, how="left")["score"].astype(object)


def as_numbers(scores: "pd.Series[str]") -> "pd.Series[float]":
    numbers = pd.to_numeric(scores, errors="coerce").astype(float)
    return numbers.where(np.isfinite(numbers))


def is_classification(scores: "pd.Series[str]", settings: ModelSettings) -> bool:
    """Text classifies, as do cohorts, sexes and scores that are only ever 0 or 1."""
    if settings.kind:
        return settings.kind == "classification"
    numbers = as_numbers(scores).dropna()
    return (
        settings.positive is not None
        or settings.target.casefold() in ("cohort", "sex")
        or len(numbers) <= scores.count() / 2
        or set(numbers) == {0, 1}
    )


def as_labels(scores: "pd.Series[str]") -> "pd.Series[str]":
    """Class names, with one spelling for those that differ in case or spacing."""
    text = scores.dropna().map(lambda score: f"{score:g}" if isinstance(score, float) else score)
    text = text.astype(str).str.strip()
    text = text[text != ""]
    usual = text.groupby(text.str.casefold()).transform(lambda spellings: spellings.mode().iloc[0])
    return usual.reindex(scores.index)


def order_classes(labels: list[str], positive: str | None) -> list[str]:
    """Controls first, so that of two classes the second is the positive one."""
    ordered = sorted(labels, key=lambda label: (not NEGATIVE_LABEL.fullmatch(label), label))
    if positive is None:
        return ordered
    named = _match_name(positive, ordered)
    if named is None or len(ordered) != 2:
        raise InputError(
            f'`positive = "{positive}"` must name one of two classes, and the classes are: '
            f"{', '.join(ordered)}."
        )
    return [*(label for label in ordered if label != named), named]
