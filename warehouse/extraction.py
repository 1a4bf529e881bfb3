"""Brings the batch store up to date with an extraction plan."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from speechmart.digest import digest
from speechmart.features.dispatch import extract_on_workers
from speechmart.features.plan import Job, Plan, unfinished
from speechmart.features.registry import feature_set
from speechmart.features.results import Result
from speechmart.readers.base import Options
from speechmart.settings.study import ExtractionSettings
from speechmart.warehouse.batches import BATCH_RECORDINGS, BatchStore

LOG_EVERY_S = 10
WRITERS = 3  # threads that write Parquet, a feature set each, while the workers are fed
SAVE_EVERY_S = 20  # the most work that a kill can lose


class _Pending:
    """Results that wait until a batch is full, or time is up."""

    def __init__(self, store: BatchStore) -> None:
        self.store = store
        self.writers = ThreadPoolExecutor(WRITERS)
        self.writing: list[Future[None]] = []
        self.saved_at = time.monotonic()
        # By set and list of features, so that recordings with prompts of their own share a batch.
        self.results: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
        self.features: dict[tuple[str, str], list[str]] = {}
        self.groups: dict[str, tuple[str, str]] = {}

    def add(self, jobs: Sequence[Job], results: Mapping[str, Result]) -> None:
        for job in jobs:
            for modality, key in job.readings.items():
                if key in results:
                    self.results[modality, ""][key] = results[key]
            for name, (key, options, _) in job.sets.items():
                if key in results:
                    self.results[self._group(name, options)][key] = results[key]
        is_full = any(len(waiting) >= BATCH_RECORDINGS for waiting in self.results.values())
        if is_full or time.monotonic() - self.saved_at > SAVE_EVERY_S:
            self.save()

    def _group(self, name: str, options: Options) -> tuple[str, str]:
        if (key := f"{name} {options!r}") not in self.groups:
            features = [feature.name for feature in feature_set(name).catalog(options)]
            self.groups[key] = name, digest(features)
            self.features[self.groups[key]] = features
        return self.groups[key]

    def save(self) -> None:
        self._await_writers()  # so that memory stays level
        while self.results:
            group, results = self.results.popitem()
            features = self.features.get(group)
            self.writing.append(self.writers.submit(self.store.add, group[0], features, results))
        self.saved_at = time.monotonic()

    def _await_writers(self) -> None:
        while self.writing:
            self.writing.pop().result()

    def close(self) -> None:
        with self.writers:
            self.save()
            self._await_writers()


def extract_missing(
    folder: Path,
    settings: ExtractionSettings,
    plan: Plan,
    files: Mapping[str, tuple[str, int]],
    store: BatchStore,
    log: Callable[[str], None],
    total: int | None = None,
) -> list[Job]:
    """Extracts what the store lacks, and returns the jobs that this took.

    `total` counts the study's recordings, where the plan has only some.
    """
    unusable = {key for key, note in store.notes.items() if note.get("is_unusable")}
    jobs = unfinished(plan.jobs, store.notes, unusable)
    if not jobs:
        return []
    pending, console = _Pending(store), Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    bar = progress.add_task("Extracting", total=len(jobs))

    names = ", ".join(dict.fromkeys(name for job in jobs for name in job.sets))
    total = total or len(plan.jobs)
    log(f"Extracting {len(jobs):,} of {total:,} recordings: {names or 'reading only'}.")
    count, logged_at = 0, time.monotonic()

    def keep(done: Sequence[Job], results: dict[str, Result]) -> None:
        nonlocal count, logged_at
        pending.add(done, results)
        progress.advance(bar, len(done))
        count += len(done)
        if count == len(jobs) or time.monotonic() - logged_at > LOG_EVERY_S:
            log(f"Extracted {count:,} of {len(jobs):,}.")
            logged_at = time.monotonic()

    with progress:
        try:
            extract_on_workers(replace(plan, jobs=jobs), folder, files, settings, keep)
        finally:
            pending.close()  # on Ctrl-C too
    return jobs
