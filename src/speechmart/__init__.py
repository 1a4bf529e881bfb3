"""A warehouse for clinical speech studies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from speechmart.api import PublishedStudy


def open_study(folder: "str | PathLike[str]" = ".", release: str | None = None) -> "PublishedStudy":
    """Open a study's latest release, or a frozen one, read-only.

    Parameters
    ----------
    folder
        The folder that holds study.toml.
    release
        The name that `speechmart freeze` was given.

    Examples
    --------
    >>> with open_study("speechmart-demo") as study:
    ...     sorted(study.sql("select distinct status from recordings").status)
    ['ok']
    """
    from speechmart.api import PublishedStudy

    return PublishedStudy(folder, release)
