"""A study's release, from Python."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from speechmart.warehouse.frozen import open_frozen
from speechmart.warehouse.layout import Layout
from speechmart.warehouse.release import open_release

if TYPE_CHECKING:
    import pandas as pd


class PublishedStudy:
    """A read-only snapshot. Runs go on beside it; open the study again to see their results."""

    def __init__(self, folder: str | PathLike[str], release: str | None = None) -> None:
        self.layout = layout = Layout(Path(folder))
        if layout.erasing.exists():
            from speechmart.warehouse.forget import finish_erasure

            finish_erasure(layout)
        self.connection = open_release(layout) if release is None else open_frozen(layout, release)

    def sql(self, query: str, parameters: Sequence[Any] = ()) -> "pd.DataFrame":
        """The result of a SQL `query`, in which each `?` stands for one of the `parameters`.

        Examples
        --------
        >>> with PublishedStudy("speechmart-demo") as study:
        ...     study.sql("select kind from tasks where task = ?", ["vowel"]).kind[0]
        'phonation'
        """
        return self.connection.execute(query, parameters).df()

    def wide(
        self,
        feature_sets: Sequence[str] | None = None,
        level: Literal["recording", "session"] = "recording",
        participants: bool = False,
        scores: bool = False,
    ) -> "pd.DataFrame":
        """The values as one table, with columns named `set.feature`.

        Parameters
        ----------
        feature_sets
            The sets to include; by default all.
        level
            A row for each recording, or the mean for each session and task.
        participants, scores
            Add the participants' columns, or the sessions' scores as `assessments.MEASURE`. Either
            also adds each session's date and day.

        Examples
        --------
        >>> with PublishedStudy("speechmart-demo") as study:
        ...     "praat.pitch_mean_hz" in study.wide(["praat"], level="session")
        True
        """
        from speechmart.warehouse.export import wide, with_context

        values = wide(self.connection, level, feature_sets)
        return with_context(self.connection, values, participants, scores)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
