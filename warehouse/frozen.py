"""Frozen releases: folders that hold one release whole, and that no run touches."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from speechmart.problems import InputError
from speechmart.warehouse.connection import Connection, connect, table_names
from speechmart.warehouse.layout import Layout, make_read_only
from speechmart.warehouse.release import open_release, self_contained

DATABASE = "speechmart.duckdb"


def frozen_names(layout: Layout) -> list[str]:
    found = layout.frozen.glob(f"*/{DATABASE}")
    return sorted(path.parent.name for path in found if not path.parent.name.startswith("."))


def frozen_database(layout: Layout, name: str) -> Path:
    if name not in (known := frozen_names(layout)):
        others = f"There is only {', '.join(known)}." if known else "`speechmart freeze` makes one."
        raise InputError(f"{layout.study} has no frozen release `{name}`. {others}")
    return layout.frozen / name / DATABASE


def study_files(release: Connection) -> dict[str, str]:
    if "study_files" not in table_names(release):
        return {}
    return dict(release.execute("select path, content from study_files").fetchall())


def write_study_files(folder: Path, texts: Mapping[str, str]) -> None:
    for path, text in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).unlink(missing_ok=True)
        (folder / path).write_text(text, encoding="utf-8", newline="")
        make_read_only(folder / path)


def freeze(layout: Layout, name: str) -> Path:
    """Copies the latest release, with all that it needs, into a folder that appears whole."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise InputError(f"`{name}` cannot name a release. Use letters, digits, ., - and _ alone.")
    with layout.lock(wait=False), open_release(layout) as release:
        # Letter case is set aside, since a study may move to a disk that ignores it.
        if name.casefold() in (path.name.casefold() for path in layout.frozen.glob("*")):
            raise InputError(f"There is already a frozen release `{name}`. Choose another name.")
        texts = study_files(release)
        if not texts or layout.report_due.exists() or not layout.report.exists():
            raise InputError("The release lacks its report or its settings. Run the study first.")
        models = release.execute("select file from models where file is not null").fetchall()
        partial = layout.frozen / ".partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            self_contained(layout, partial / DATABASE)
            for source in [layout.report, *(layout.models / file for (file,) in models)]:
                copy = partial / source.relative_to(layout.root)
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(source, copy)
            write_study_files(partial, texts)
            for path in partial.rglob("*"):
                if path.is_file():
                    make_read_only(path, flush=True)
            return partial.rename(layout.frozen / name)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def open_frozen(layout: Layout, name: str) -> Connection:
    return connect(frozen_database(layout, name), read_only=True)
