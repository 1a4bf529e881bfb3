"""The analysis of a plain table, with no study."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from speechmart.keys import DEFAULTS, natural_order, number_sessions
from speechmart.problems import InputError
from speechmart.repeatability.reml import as_matrix
from speechmart.repeatability.stacks import Floats
from speechmart.repeatability.strata import analyse_recordings
from speechmart.settings.repeatability import RepeatabilitySettings

FEATURE_SET = "table"


@dataclass(frozen=True)
class Analysis:
    """A row of `recordings` and of `values` for each row of the table."""

    recordings: pd.DataFrame
    features: list[str]
    values: Floats
    tables: dict[str, pd.DataFrame]


def estimate(frame: pd.DataFrame, participant: str, occasion: str) -> pd.DataFrame:
    """A row of statistics for each other numeric column. Every row is used."""
    found = analyse(frame, participant, occasion).tables["repeatability"]
    return found.drop(columns=["cohort", "task", "feature_set", "retest_window"])


def analyse(
    frame: pd.DataFrame,
    participant: str,
    occasion: str,
    *,
    cohort: str | None = None,
    task: str | None = None,
    item: str | None = None,
    device: str | None = None,
    day: str | None = None,
    ignore: Collection[str] = (),
    settings: RepeatabilitySettings | None = None,
) -> Analysis:
    """The arguments name columns; `day` holds dates or day numbers. Rows that share all their
    keys are takes. No window or other limit applies unless `settings` has one."""
    settings = settings or RepeatabilitySettings()
    if "occasion" not in settings.model_fields_set:
        settings = settings.model_copy(update={"occasion": "label"})
    designs = [settings, *settings.cohorts.values()]
    traits = list(dict.fromkeys(design.within for design in designs if design.within))
    keys = [participant, occasion, cohort, task, item, device, day, *traits, *ignore]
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
            "session_id": labels(occasion, "session"),
            "cohort": labels(cohort, "cohort"),
            "task": labels(task, "task"),
            "item": labels(item, "item"),
            "device": frame[device].astype("str") if device else None,
            "is_usable": True,
        }
    )
    recordings = _in_time(recordings, frame[occasion], frame[day] if day else None)
    people = recordings[["participant_id", "cohort"]].assign(**{t: frame[t] for t in traits})
    for column in people.columns[1:]:
        counts = people.groupby("participant_id")[column].nunique()
        if counts.max() > 1:
            raise InputError(f"participant {counts.idxmax()} has more than one {column}")

    def read(rows: Sequence[str]) -> Iterator[tuple[str, list[str], Floats]]:
        yield FEATURE_SET, features, values[np.array(rows, int)]

    tables = analyse_recordings(recordings, people, read, settings, is_study=False)
    return Analysis(recordings, features, values, tables)


def _in_time(
    recordings: pd.DataFrame, occasions: "pd.Series[float]", days: "pd.Series[float] | None"
) -> pd.DataFrame:
    """Adds each session's date, day and number."""
    is_numeric = pd.api.types.is_numeric_dtype
    dates = pd.Series(pd.NaT, recordings.index, "datetime64[s]")
    when = occasions if days is None else days
    if not is_numeric(when):
        # The date as written, whatever the time zone.
        dates = pd.to_datetime(when.astype("str").str[:10], format="%Y-%m-%d", errors="coerce")
        if days is not None and (dates.isna() & days.notna()).any():
            raise InputError(f"{days.name} must hold day numbers, or dates such as 2024-03-31")
        is_calendar = days is not None or dates.notna().all()
        dates = dates.where(np.full(len(dates), is_calendar))
    day = np.floor(days) if days is not None and is_numeric(days) else (dates - dates.min()).dt.days
    session = [recordings.participant_id, recordings.session_id]
    timed = recordings.assign(
        session_date=dates.groupby(session).transform("min"),
        day=pd.Series(day, dtype=float).groupby(session).transform("min"),
    )
    levels = list(occasions.unique())
    levels.sort(key=lambda level: level if is_numeric(occasions) else natural_order(str(level)))
    number = occasions.map({level: n for n, level in enumerate(levels, 1)}).astype(int)
    own = number.copy()
    for _, rows in timed.iloc[number.argsort()].groupby("participant_id"):
        known = rows.dropna(subset="day").set_index("session_id").day.to_dict()
        own[rows.index] = rows.session_id.map(number_sessions(rows.session_id.unique(), known))
    # Visit 3 is the third for everyone, even after a missed one; a date's place says nothing.
    is_visit = len(levels) <= 2 * own.max() and (days is not None or dates.isna().all())
    is_in_order = own.eq(number.groupby(session[0]).rank("dense")).all()
    return timed.assign(occasion=(number if is_visit and is_in_order else own).astype(int))
