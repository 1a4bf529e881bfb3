"""Which groups are compared, what they are adjusted for, and whether they are alike."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from speechmart.endpoints.block import SIGNIFICANT
from speechmart.endpoints.linear import fit_linear
from speechmart.keys import DEFAULTS, canonical_id, natural_order
from speechmart.problems import InputError, Problem
from speechmart.repeatability.stacks import Floats
from speechmart.settings.endpoints import EndpointSettings

USUAL_COVARIATES = ("age", "sex")
MIN_KNOWN = 0.75  # of each cohort, for age or sex to be used unasked
CONTROL_WORDS = {"control", "controls", "ctrl", "ctl", "con", "healthy", "normal", "typical"}
CONTROL_WORDS |= {"cn", "hc", "hv", "nc"}
ARM_WORDS = {"placebo", "sham"}
CATEGORY_NAMES = {"sex", "site", "centre", "center", "clinic", "device"}
MAX_CODES = 5  # a column of so few whole numbers holds codes, not amounts
MAX_LEVELS = 30
LARGE_GAP = 0.5  # standard deviations


class Comparison(NamedTuple):
    variable: str
    reference: str
    levels: list[str]  # without the reference
    members: "pd.Series[str]"  # each participant's level, where it is known


def find_column(names: Iterable[str], wanted: str) -> str | None:
    return next((n for n in names if n.strip().casefold() == wanted.strip().casefold()), None)


def _require(participants: pd.DataFrame, wanted: str, setting: str) -> str:
    if name := find_column(participants.columns, wanted):
        return name
    has = ", ".join(participants.columns)
    message = f"[endpoints] {setting}: no participant column {wanted!r}; there are {has}"
    raise InputError(message, "bad_setting")


def _labels(column: "pd.Series[Any]") -> "pd.Series[str]":
    return column.dropna().astype("str").str.removesuffix(".0")


def _has_word(label: str, words: set[str]) -> bool:
    return not words.isdisjoint("".join(c if c.isalpha() else " " for c in label.lower()).split())


def choose_comparisons(
    participants: pd.DataFrame, settings: EndpointSettings, problems: list[Problem]
) -> list[Comparison]:
    """Only cohorts are compared unasked, and not even those if they are a trial's arms."""
    wanted = settings.compare
    if wanted is None:
        cohorts = sorted(set(participants.cohort) - {DEFAULTS["cohort"]}, key=natural_order)
        is_open = len(cohorts) > 1 and not any(_has_word(name, ARM_WORDS) for name in cohorts)
        wanted = {"cohort": next(filter(is_control, cohorts), cohorts[0])} if is_open else {}
    comparisons = []
    for column, level in wanted.items():
        variable = _require(participants, column, "compare")
        members = _labels(participants[variable])
        if variable == "cohort":
            members = members[members != DEFAULTS["cohort"]]
        levels = sorted(set(members), key=natural_order)
        reference = next((n for n in levels if canonical_id(n) == canonical_id(level)), None)
        if reference is None or not 2 <= len(levels) <= MAX_LEVELS:
            has = ", ".join(levels[:8]) + ", …" * (len(levels) > 8) or "no values"
            message = (
                f"{variable} cannot be compared with {level!r}. That needs from 2 to "
                f"{MAX_LEVELS} levels, with the reference among them, and it has {has}."
            )
            problems.append(Problem("error", "not_compared", message))
            continue
        levels.remove(reference)
        comparisons.append(Comparison(variable, reference, levels, members))
    return comparisons


def is_control(cohort: str) -> bool:
    return _has_word(cohort, CONTROL_WORDS)


def choose_covariates(
    participants: pd.DataFrame, settings: EndpointSettings, problems: list[Problem]
) -> list[str]:
    if settings.adjust is not None:
        chosen = list(dict.fromkeys(_require(participants, n, "adjust") for n in settings.adjust))
    else:
        chosen = []
        for name in _usual(participants):
            known = participants[name].notna().groupby(participants.cohort).mean()
            if (
                known.drop(DEFAULTS["cohort"] if len(known) > 1 else [], errors="ignore").min()
                >= MIN_KNOWN
            ):
                chosen.append(name)
            elif known.any():
                message = f"Too many participants lack {name}, so nothing is adjusted for it."
                problems.append(Problem("info", "not_adjusted", message))
    for name in chosen:
        column = participants[name]
        if _is_category(column) and column.nunique() > MAX_LEVELS:
            message = f"[endpoints] adjust: {name} has over {MAX_LEVELS} different labels"
            raise InputError(message, "bad_setting")
        if lacking := list(participants.index[column.isna()]):
            who = ", ".join(lacking[:5]) + ", …" * (len(lacking) > 5)
            message = f"No {name} for {who}: left out of comparisons and of the adjusted ICC."
            problems.append(Problem("info", "no_covariate", message))
    return chosen


def _usual(participants: pd.DataFrame) -> list[str]:
    return [n for name in USUAL_COVARIATES if (n := find_column(participants.columns, name))]


def _is_category(column: "pd.Series[Any]") -> bool:
    name = str(column.name).casefold()
    if not pd.api.types.is_numeric_dtype(column) or name in CATEGORY_NAMES:
        return True
    known = column.dropna().astype(float)
    return name != "age" and known.nunique() <= MAX_CODES and bool((known % 1 == 0).all())


def design_of(
    participants: pd.DataFrame, covariates: Sequence[str], who: "pd.Index[str]"
) -> Floats:
    """A row of covariates for each of `who`, with NaN where one is not known."""
    parts = [np.empty((len(who), 0))]
    for name in covariates:
        column = participants[name].reindex(who)
        if _is_category(participants[name]):
            part = pd.get_dummies(column, drop_first=True).to_numpy(float)
        else:
            part = ((column - column.mean()) / (column.std(ddof=0) or 1)).to_numpy(float)[:, None]
        parts.append(np.where(column.isna().to_numpy()[:, None], np.nan, part))
    return np.hstack(parts)


def covariate_balance(
    participants: pd.DataFrame, comparison: Comparison, covariates: list[str]
) -> Iterator[dict[str, Any]]:
    """The rows of `covariate_balance`. Age and sex are always checked."""
    variable, reference, levels, members = comparison
    for name in dict.fromkeys([*covariates, *_usual(participants)]):
        for level in levels if name != variable else []:
            pair = (
                participants[name].reindex(members.index[members.isin([level, reference])]).dropna()
            )
            is_level = (members[pair.index] == level).to_numpy()
            if min(is_level.sum(), (~is_level).sum()) < 2 or pair.nunique() < 2:
                continue
            measure = _shares if _is_category(participants[name]) else _means
            gap, p, ours, theirs = measure(pair, is_level)
            is_adjusted = name in covariates
            prefix = "" if variable == "cohort" else f"{variable} "
            outcome = "are adjusted for it" if is_adjusted else "are not adjusted for it"
            yield {
                "variable": variable,
                "level": level,
                "reference": reference,
                "covariate": name,
                "standardised_difference": gap,
                "p": p,
                "is_imbalanced": p < SIGNIFICANT and abs(gap) >= LARGE_GAP,
                "is_adjusted": is_adjusted,
                "summary": f"{name}: {ours} in {prefix}{level}, against {theirs} in "
                f"{prefix}{reference}. The comparisons {outcome}.",
            }


def _means(column: "pd.Series[Any]", is_level: Any) -> tuple[float, float, str, str]:
    values = column.to_numpy(float)
    fit = fit_linear(values[:, None], np.column_stack([np.ones(len(values)), is_level]))
    gap = fit.effects.term(1)
    ours, theirs = (f"a mean of {values[side].mean():.3g}" for side in (is_level, ~is_level))
    return gap.value[0] / max(fit.sd[0], 1e-6 * values.std()), gap.p[0], ours, theirs


def _shares(column: "pd.Series[Any]", is_level: Any) -> tuple[float, float, str, str]:
    """Pearson's test, and Cohen's h for the category whose share differs most."""
    table = pd.crosstab(_labels(column), is_level)
    counts = table.to_numpy(float)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    p = special.chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum())
    shares = counts / counts.sum(axis=0)
    gaps = np.diff(2 * np.arcsin(np.sqrt(shares)))[:, 0]
    most = int(np.abs(gaps).round(9).argmax())
    theirs, ours = (f"{share:.0%} {table.index[most]}" for share in shares[most])
    return gaps[most], p, ours, theirs
