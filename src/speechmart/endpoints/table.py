"""The endpoint tables of a plain table, with no study."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import pandas as pd

from speechmart.endpoints.covariates import USUAL_COVARIATES, find_column
from speechmart.endpoints.study import SESSION, analyse_study
from speechmart.problems import InputError
from speechmart.repeatability.retests import choose_retests
from speechmart.repeatability.table import Analysis, as_recordings
from speechmart.settings.endpoints import EndpointSettings
from speechmart.settings.repeatability import RepeatabilitySettings

ONE_SESSION = "(session)"


def analyse(
    frame: pd.DataFrame,
    participant: str,
    day: str | None = None,
    *,
    cohort: str | None = None,
    task: str | None = None,
    item: str | None = None,
    scores: Collection[str] = (),
    ignore: Collection[str] = (),
    settings: EndpointSettings | None = None,
) -> Analysis:
    """Run a study's whole endpoint analysis on a plain table.

    Parameters
    ----------
    frame
        A row for each recording. Every numeric column is a feature, apart from age, sex and those
        named below or in `settings`. A participant's rows of one day are averaged.
    participant
        The column that says who was recorded.
    day
        The column of dates or day numbers. Without it, each participant has one session.
    cohort, task
        Columns whose levels are analysed apart. Cohorts are also compared with each other.
    item
        A column of sentences or pictures, within which takes are averaged first.
    scores
        Columns of clinical scores, with which the features are correlated.
    ignore
        Numeric columns that are not features.
    settings
        As `[endpoints]` in study.toml.

    Returns
    -------
    An `Analysis`, whose `tables` hold `progression`, `endpoints` and the others as DataFrames.

    References
    ----------
    The model is that of lmerTest's `lmer(y ~ month + (month | participant))`.

    Examples
    --------
    >>> frame = pd.DataFrame({"who": list("AAABBBCCCDDD"), "day": [0, 91, 183] * 4,
    ...     "rate": [5.0, 4.6, 4.4, 6.1, 5.9, 5.3, 4.2, 3.6, 3.3, 5.5, 5.3, 4.9]})
    >>> found = analyse(frame, "who", "day").tables["progression"]
    >>> found[["feature", "slope_per_month", "status"]].round(2)
      feature  slope_per_month status
    0    rate            -0.12     ok
    """
    settings = settings or EndpointSettings()
    names = [str(name) for name in frame.columns]
    compared = _columns(names, settings.compare or {})
    usual = [found for name in USUAL_COVARIATES if (found := find_column(names, name))]
    covariates = [n for n in [*_columns(names, settings.adjust or []), *usual] if n not in ignore]
    measures = _columns(names, [*scores, *settings.anchors, *(settings.scores or [])])
    if words := [name for name in measures if not pd.api.types.is_numeric_dtype(frame[name])]:
        raise InputError(f"the score {words[0]!r} must hold numbers")
    frame = frame.reset_index(drop=True)
    keyed = (
        frame if day else pd.concat([frame, pd.Series(1, frame.index, name=ONE_SESSION)], axis=1)
    )
    others = [*compared, *covariates, *measures, *ignore]
    table = as_recordings(
        keyed, participant, day or ONE_SESSION, cohort, task, item, None, day, others
    )

    recordings = table.recordings
    people = table.participants(frame[[name for name in compared if name != cohort]])
    # Age may rise during a study, so a covariate is taken from the first session that has it.
    people = people.assign(**{name: frame[name] for name in covariates if name not in people})
    people = people.iloc[recordings.occasion.argsort()].groupby("participant_id").first()
    by_session = frame[measures].groupby([recordings[key] for key in SESSION]).mean()
    assessments = by_session.melt(var_name="measure", ignore_index=False).reset_index()
    retests = choose_retests(recordings, RepeatabilitySettings())
    tables = {
        "participants": people.reset_index(),
        "assessments": assessments.astype({"measure": "str", "value": float}),
        "retest_tasks": retests.tasks,
        "retest_sessions": retests.sessions,
    }
    changes: dict[str, object] = {"scores": measures}
    if settings.compare:
        variables = ("cohort" if name == cohort else name for name in compared)
        changes["compare"] = dict(zip(variables, settings.compare.values(), strict=False))
    if not task:
        changes["composites"] = [c.model_copy(update={"task": None}) for c in settings.composites]
    settings = settings.model_copy(update=changes)
    results = analyse_study(tables | {"recordings": recordings}, table.read, settings, always=True)
    return replace(table, tables=tables | results)


def _columns(names: list[str], wanted: Iterable[str]) -> list[str]:
    """The table's own spelling of some columns."""
    found = {name: find_column(names, name) for name in wanted}
    if missing := [name for name, column in found.items() if column is None]:
        raise InputError(f"the table has no column {missing[0]!r}", "missing_column")
    return list(dict.fromkeys(map(str, found.values())))
