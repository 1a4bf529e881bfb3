"""A warehouse for clinical speech studies."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from speechmart.api import PublishedStudy


def open_study(folder: "str | PathLike[str]" = ".") -> "PublishedStudy":
    """Open a study's latest release, read-only.

    Parameters
    ----------
    folder
        The folder that holds study.toml.

    Examples
    --------
    >>> with open_study("speechmart-demo") as study:
    ...     sorted(study.sql("select distinct status from recordings").status)
    ['ok']
    """
    from speechmart.api import PublishedStudy

    return PublishedStudy(folder)
