"""Where a study's warehouse keeps things, its format version and its lock."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from speechmart.problems import InputError

FORMAT_VERSION = 2


class Layout:
    def __init__(self, study_folder: Path) -> None:
        self.study = study_folder.resolve()
        self.forgotten = self.study / "forgotten.txt"
        self.sharing_key = self.study / "deidentify-key.csv"
        self.root = self.study / "warehouse"
        self.published = self.root / "speechmart.duckdb"
        self.report = self.root / "report.html"
        self.releases = self.root / "releases"
        self.batches = self.root / "batches"
        self.models = self.root / "models"
        self.owners = self.root / "owners.json"  # of the batches that `forget` kept
        self.erasing = self.root / "erasing.json"  # what an unfinished `forget` has to do
        self.frozen = self.root / "frozen"
        self.dagster = self.root / "dagster"
        self.build = self.root / "build"  # all of it can be rebuilt without extracting
        self.inputs_read = self.build / "inputs-read.json"
        self.inputs_published = self.build / "inputs-published.json"
        self.unpublished = self.build / "unpublished"  # work is left; the text says whose
        self.report_due = self.build / "report-due"
        self._format = self.root / "format-version"
        # What `forget` deletes, in order, and what it keeps or rewrites.
        self.derived = [self.published, self.releases, self.report, self.models, self.build]
        self.derived += [self.dagster]
        self.lasting = [self.batches, self.frozen, self.owners, self.erasing, self._format]
        has_releases = self.published.exists() or self.frozen.exists()
        if not (self.study / "study.toml").is_file() and not has_releases:
            raise InputError(f"{self.study} has no study.toml. `speechmart init DIR` writes one.")
        if self._format.exists() and int(self._format.read_text()) > FORMAT_VERSION:
            raise InputError(
                f"{self.root} has format version {int(self._format.read_text())}, and this "
                f"speechmart reads up to {FORMAT_VERSION}. Upgrade speechmart."
            )

    @contextmanager
    def _holding(self, name: str, wait: bool, refusal: str) -> Iterator[None]:
        """The system frees a lock when its holder dies."""
        import filelock

        self.root.mkdir(exist_ok=True)
        lock = filelock.FileLock(self.root / name, is_singleton=True)
        try:
            lock.acquire(blocking=wait)
        except filelock.Timeout:
            raise InputError(refusal, "busy") from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def lock(self, wait: bool) -> Iterator[None]:
        """The right to write."""
        refusal = f"Another run is writing to {self.root}. Try again when it has finished."
        with self._holding("run.lock", wait, refusal):
            # Format 2 only adds to format 1, so nothing stored has to be rewritten.
            if not self._format.exists() or int(self._format.read_text()) < FORMAT_VERSION:
                write_text(self._format, f"{FORMAT_VERSION}\n")
            for folder in (self.releases, self.batches, self.build):
                folder.mkdir(exist_ok=True)
            yield

    def ui_lock(self) -> AbstractContextManager[None]:
        return self._holding(
            "ui.lock", False, "`speechmart ui` is open on this study. Stop it first."
        )

    def key_lock(self) -> AbstractContextManager[None]:
        return self._holding("key.lock", True, "")


def make_read_only(path: Path, flush: bool = False) -> None:
    """Takes away the right to write, and so leaves who may read it to the umask."""
    if flush:
        with path.open("rb") as written:
            os.fsync(written.fileno())
    path.chmod(path.stat().st_mode & 0o555)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write, which becomes `path` only once it is whole and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")
