"""The analysis of a plain table, with no study."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from speechmart.keys import DEFAULTS, natural_order, number_sessions
from speechmart.problems import InputError
from speechmart.repeatability.reml import as_matrix
from speechmart.repeatability.retests import SESSION
from speechmart.repeatability.stacks import Floats
from speechmart.repeatability.strata import analyse_recordings
from speechmart.settings.repeatability import RepeatabilitySettings, Trial

FEATURE_SET = "table"


@dataclass(frozen=True)
class Analysis:
    """A row of `recordings` and of `values` for each row of the table."""

    recordings: pd.DataFrame
    features: list[str]
    values: Floats
    tables: dict[str, pd.DataFrame]
    trials: Sequence[Trial] = ()

    def read(self, rows: Sequence[str]) -> Iterator[tuple[str, list[str], Floats]]:
        yield FEATURE_SET, self.features, self.values[np.array(rows, int)]

    def participants(self, traits: pd.DataFrame) -> pd.DataFrame:
        """Each row's participant and cohort, beside columns that must not vary within a person."""
        people = self.recordings[["participant_id", "cohort"]]
        people = people.assign(**{str(name): column.array for name, column in traits.items()})
        for column in people.columns[1:]:
            counts = people.groupby("participant_id")[column].nunique()
            if counts.max() > 1:
                raise InputError(f"participant {counts.idxmax()} has more than one {column}")
        return people


def estimate(frame: pd.DataFrame, participant: str, occasion: str | None = None) -> pd.DataFrame:
    """The test-retest statistics of each numeric column of a table. Every row is used.

    Parameters
    ----------
    frame
        A row for each recording. Every numeric column but the two keys is a feature.
    participant
        The column that says who was recorded.
    occasion
        The column of visits or dates. Leave it out where a participant's rows are simply repeats.

    Returns
    -------
    A row for each feature, with the columns of the `repeatability` table.

    References
    ----------
    Stegmann et al. (2020). Repeatability of commonly used speech and language features for
    clinical applications. Digit Biomark, doi:10.1159/000511671.

    Examples
    --------
    >>> frame = pd.DataFrame({"who": list("AABBCC"), "pitch": [110, 114, 205, 199, 150, 158]})
    >>> estimate(frame, "who")[["feature", "icc"]].round(2)
      feature   icc
    0   pitch  0.99
    """
    found = analyse(frame, participant, occasion).tables["repeatability"]
    return found.drop(columns=["cohort", "task", "feature_set", "retest_window"])


def analyse(
    frame: pd.DataFrame,
    participant: str,
    occasion: str | None = None,
    *,
    cohort: str | None = None,
    task: str | None = None,
    item: str | None = None,
    device: str | None = None,
    day: str | None = None,
    ignore: Collection[str] = (),
    settings: RepeatabilitySettings | None = None,
) -> Analysis:
    """Run a study's whole repeatability analysis on a plain table.

    Parameters
    ----------
    frame
        A row for each recording. Every numeric column not named below is a feature, and rows that
        share all their keys are takes.
    participant
        The column that says who was recorded.
    occasion
        The column of visits or dates. Without it each day is an occasion, or else each
        participant's rows are their first, second and later repeats.
    cohort, task
        Columns whose levels are analysed apart.
    item
        A column of sentences or pictures, within which takes are averaged first.
    device
        A column whose changes are flagged.
    day
        A column of dates or day numbers. It is read as a study reads it: a day is one occasion,
        and the first 14 days are the retests unless `settings` has another window.
    ignore
        Numeric columns that are not features.
    settings
        As `[repeatability]` in study.toml. Without `day`, no limit applies unless it is set here.

    Returns
    -------
    An `Analysis`. Its `tables` hold `repeatability` and others, and `table_of` gives any of them.

    References
    ----------
    Stegmann et al. (2020), as for `estimate`.

    Examples
    --------
    >>> frame = pd.DataFrame({"who": list("AAABBBCCC"), "day": [0, 3, 90] * 3,
    ...                       "pitch": [110, 114, 99, 205, 199, 180, 150, 158, 151]})
    >>> found = analyse(frame, "who", day="day").tables["repeatability"]
    >>> found[["n_sessions", "retest_kind", "retest_window"]]
       n_sessions   retest_kind  retest_window
    0           6  between_days  first 14 days
    """
    settings = settings or RepeatabilitySettings()
    is_by_day = day is not None and occasion in (None, day)
    if "occasion" not in settings.model_fields_set and not is_by_day:
        settings = settings.model_copy(update={"occasion": "label"})
    designs = [settings, *settings.cohorts.values()]
    traits = list(dict.fromkeys(design.within for design in designs if design.within))
    table = as_recordings(
        frame, participant, occasion, cohort, task, item, device, day, [*traits, *ignore]
    )
    people = table.participants(frame[traits])
    tables = analyse_recordings(
        table.recordings, people, table.read, settings, default_limits=bool(day)
    )
    return replace(table, tables=tables, trials=settings.trials)


def as_recordings(
    frame: pd.DataFrame,
    participant: str,
    occasion: str | None,
    cohort: str | None,
    task: str | None,
    item: str | None,
    device: str | None,
    day: str | None,
    others: Collection[str],
) -> Analysis:
    """A table as a study's recordings, with no results yet. `others` are not features."""
    keys = [participant, occasion, cohort, task, item, device, day, *others]
    for name in keys:
        if name is not None and name not in frame.columns:
            raise InputError(f"the table has no column {name!r}", "missing_column")
    if frame.columns.has_duplicates:
        raise InputError(f"two columns are named {frame.columns[frame.columns.duplicated()][0]!r}")
    if participant == occasion:
        raise InputError("the participant and the occasion must be different columns")
    frame = frame.reset_index(drop=True)
    numbers = frame.drop(columns=[name for name in keys if name]).select_dtypes("number")
    if numbers.empty:
        raise InputError("the table has no rows, or no numeric column apart from its keys")
    features = [str(name) for name in numbers.columns]
    values = as_matrix(numbers.to_numpy(float, na_value=np.nan))

    def labels(column: str | None, key: str) -> "pd.Series[str] | str":
        if column and frame[column].isna().any():
            raise InputError(f"row {frame[column].isna().argmax() + 1} has no {column}", "bad_cell")
        return frame[column].astype("str") if column else DEFAULTS[key]

    recordings = pd.DataFrame(
        {
            "recording_id": frame.index.astype("str"),
            "participant_id": labels(participant, "participant"),
            "cohort": labels(cohort, "cohort"),
            "task": labels(task, "task"),
            "item": labels(item, "item"),
            "device": frame[device].astype("str") if device else None,
            "is_usable": True,
        }
    )
    if day and occasion in (None, day):
        sessions = _whole_days(frame[day])
        recordings["session_id"] = sessions.astype("str").fillna("undated")
    elif occasion:
        sessions = frame[occasion]
        recordings["session_id"] = labels(occasion, "session")
    else:
        sessions = recordings.groupby(["participant_id", "task", "item"]).cumcount() + 1
        recordings["session_id"] = sessions.astype("str")
    recordings = _in_time(recordings, sessions, frame[day] if day else None)
    return Analysis(recordings, features, values, {})


def _whole_days(days: "pd.Series[Any]") -> "pd.Series[Any]":
    """Day numbers rounded down, or dates as written, whatever their time and time zone."""
    if pd.api.types.is_numeric_dtype(days):
        return (days.astype(float) // 1).astype("Int64")
    return days.astype("str").str[:10]


def _in_time(
    recordings: pd.DataFrame, occasions: "pd.Series[float]", days: "pd.Series[float] | None"
) -> pd.DataFrame:
    """Add each session's date, day and number."""
    is_numeric = pd.api.types.is_numeric_dtype
    dates = pd.Series(pd.NaT, recordings.index, "datetime64[s]")
    when = occasions if days is None else days
    if not is_numeric(when):
        dates = pd.to_datetime(_whole_days(when), format="%Y-%m-%d", errors="coerce")
        if days is not None and (dates.isna() & days.notna()).any():
            raise InputError(f"{days.name} must hold day numbers, or dates such as 2024-03-31")
        is_calendar = days is not None or dates.notna().all()
        dates = dates.where(np.full(len(dates), is_calendar))
    day = (
        _whole_days(days)
        if days is not None and is_numeric(days)
        else (dates - dates.min()).dt.days
    )
    session = [recordings.participant_id, recordings.session_id]
    timed = recordings.assign(
        session_date=dates.groupby(session).transform("min"),
        day=pd.Series(day, dtype=float).groupby(session).transform("min"),
    )
    levels = list(occasions.dropna().unique())
    levels.sort(key=lambda level: level if is_numeric(occasions) else natural_order(str(level)))
    number = occasions.map({level: n for n, level in enumerate(levels, 1)})
    number = number.fillna(len(levels) + 1).astype(int)
    ordered = timed.iloc[number.argsort()].drop_duplicates(SESSION)
    seen: dict[str, dict[str, float]] = defaultdict(dict)
    for person, label, time in zip(
        ordered.participant_id, ordered.session_id, ordered.day, strict=True
    ):
        seen[person][label] = time
    places = {person: number_sessions(times) for person, times in seen.items()}
    own = pd.Series([places[person][label] for person, label in zip(*session, strict=True)])
    is_by_day = occasions.name == days.name if days is not None else dates.notna().any()
    # Visit 3 is the third for everyone, even after a missed one; a date's place says nothing.
    is_visit = len(levels) <= 2 * own.max() and not is_by_day
    is_in_order = own.eq(number.groupby(session[0]).rank("dense")).all()
    return timed.assign(occasion=(number if is_visit and is_in_order else own).astype(int))
