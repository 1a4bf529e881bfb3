"""Notices changed inputs from file sizes and times alone, so that asking is nearly free."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from stat import S_ISDIR
from typing import NamedTuple

from speechmart.clutter import is_clutter
from speechmart.problems import first_few
from speechmart.recipe import code_versions
from speechmart.warehouse.layout import Layout, write_text

SETUP = ("study.toml", "sql", "expectations")
_scans = ContextVar[dict[tuple[str, ...], dict[str, str]]]("scans")


class Changes(NamedTuple):
    added: list[str]
    changed: list[str]
    removed: int
    other: list[str]  # reasons that are not files

    def __bool__(self) -> bool:
        return any(self)

    def in_words(self, examples: int = 3) -> list[str]:
        files = (("new", self.added), ("changed", self.changed))
        lines = [
            f"{len(paths):,} {how}: {first_few(paths, examples)}" for how, paths in files if paths
        ]
        return lines + [f"{self.removed:,} removed"] * bool(self.removed) + self.other


def signature(stat: os.stat_result) -> str:
    # ctime too, because copying tools put the old mtime on new content.
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def scan(layout: Layout, watched: Iterable[str]) -> dict[str, str]:
    """The signature of each file at or below these paths."""
    signatures, prefix = {}, f"{layout.study}/"

    def visit(path: str, skip: set[tuple[int, int]]) -> None:
        """`skip` has the folders that are not entered, so that a link cannot lead in a circle."""
        try:
            stat = os.stat(path)  # noqa: PTH116 - pathlib triples the time
            if not S_ISDIR(stat.st_mode):
                signatures[path.removeprefix(prefix)] = signature(stat)
            elif (folder := (stat.st_dev, stat.st_ino)) not in skip:
                skip = skip | {folder}
                for name in os.listdir(path):  # noqa: PTH208
                    if not is_clutter(name):
                        visit(f"{path}/{name}", skip)
        except OSError:
            pass  # gone or unreadable: the run says which

    own = [layout.root.stat()] if layout.root.exists() else []
    for path in watched:
        visit(str(layout.study / path), {(stat.st_dev, stat.st_ino) for stat in own})
    return signatures


def scan_setup(layout: Layout) -> dict[str, str]:
    """The signatures of the files that the Dagster definitions are made from."""
    return scan(layout, SETUP)


@contextmanager
def scanning_once() -> Iterator[None]:
    """Lets a run record the scan that showed it was needed. A later change still counts as one."""
    token = _scans.set({})
    try:
        yield
    finally:
        _scans.reset(token)


def _scan_sources(layout: Layout, watched: list[str]) -> dict[str, str]:
    scans, key = _scans.get({}), tuple(watched)
    if key not in scans or not layout.inputs_published.exists():  # or `forget` came between
        scans[key] = scan(layout, watched)
    return scans[key]


def _anonymous(path: str) -> str:
    """Paths name participants, and those who were forgotten must leave no trace."""
    encoded = os.fsencode(path)
    return f"{zlib.crc32(encoded):08x}{zlib.adler32(encoded):08x}"


def record_read(layout: Layout, watched: Iterable[Path]) -> dict[str, str]:
    """Called before a run reads anything, so that later changes still count as changes.

    Returns the signature of each file, by its path.
    """
    names = sorted(
        str(path.relative_to(layout.study) if path.is_relative_to(layout.study) else path)
        for path in [layout.forgotten, *watched]
    )
    signatures = _scan_sources(layout, names)
    files = {_anonymous(path): found for path, found in signatures.items()}
    write_text(layout.inputs_read, json.dumps({"watched": names, "files": files}))
    return signatures


def record_published(layout: Layout, setup: Mapping[str, str], stored: Iterable[Path]) -> None:
    """`stored` are the batches and models that the release needs."""
    state = json.loads(layout.inputs_read.read_text()) | {"software": code_versions()}
    state["place"] = _anonymous(str(layout.study))
    state["files"] |= {_anonymous(path): found for path, found in setup.items()}
    state["stored"] = [str(path.relative_to(layout.root)) for path in stored]
    write_text(layout.inputs_published, json.dumps(state))
    layout.unpublished.unlink(missing_ok=True)


def changes_since_release(layout: Layout) -> Changes:
    """Empty, and false, when a run would publish what is already there."""
    if not (layout.inputs_published.exists() and layout.published.exists()):
        return Changes([], [], 0, ["no run has finished"])
    state = json.loads(layout.inputs_published.read_text())
    if state["software"] != code_versions():  # the rest of the record may differ in shape
        return Changes([], [], 0, ["speechmart or a library has changed"])
    before, added, changed, copied = state["files"], [], [], 0
    has_moved = state["place"] != _anonymous(str(layout.study))
    for path, found in sorted(
        (scan_setup(layout) | _scan_sources(layout, state["watched"])).items()
    ):
        known = before.pop(_anonymous(path), None)
        if known is None:
            added.append(path)
        elif has_moved and known != found and known.split()[:2] == found.split()[:2]:
            copied += 1  # a copy has the same size and mtime, but its own ctime
        elif known != found:
            changed.append(path)
    other = {
        "the study was moved or copied, and no run has checked its files since": copied > 0,
        "a stored batch or model is missing": not all(
            (layout.root / name).exists() for name in state["stored"]
        ),
        "a step was rerun or has work left": layout.unpublished.exists(),
        "the report is not written": layout.report_due.exists() or not layout.report.exists(),
    }
    return Changes(added, changed, len(before), [why for why, holds in other.items() if holds])
