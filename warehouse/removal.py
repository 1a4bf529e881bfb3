"""Tells files that were deleted on purpose from a disk that is only half there."""

import os
from collections.abc import Collection, Mapping

from speechmart.problems import InputError, first_few
from speechmart.warehouse.connection import connect
from speechmart.warehouse.layout import Layout

# A run stops when more than this share of the files have gone, and at least this many.
GONE_SHARE, GONE_COUNT = 1 / 5, 10


def refuse_mass_removal(layout: Layout, hashes: Mapping[str, str]) -> None:
    """Raises if many of the last release's files have gone. `hashes` are today's, by path."""
    if not layout.published.exists():
        return
    with connect(layout.published.resolve(), read_only=True) as release:
        before = release.execute("""
            select path, max(sha256) from (
                select path, sha256 from recording_features
                union all by name select path from recording_readings
            ) where path is not null group by path order by path
        """).fetchall()
    gone = _gone(layout, [pair for pair in before if pair[0] not in hashes], set(hashes.values()))
    if len(gone) >= GONE_COUNT and len(gone) > GONE_SHARE * len(before):
        raise InputError(
            f"{len(gone):,} of the {len(before):,} files in the last release have gone: "
            f"{first_few(gone)}. Nothing was changed. If a disk is not mounted or a copy has not "
            "finished, run again when it has. If they were removed on purpose, use `speechmart run "
            "--allow-removal`, or `allow_removal` in Dagster's launchpad.",
            "files_gone",
        )


def _gone(layout: Layout, unused: list[tuple[str, str]], contents: Collection[str]) -> list[str]:
    """A file that was renamed has not gone, and nor has one that the study now leaves out."""
    return [
        path
        for path, sha256 in unused
        if sha256 not in contents and not os.access(layout.study / path, os.R_OK)
    ]
