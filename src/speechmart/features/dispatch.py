"""Shares extraction jobs out among workers, so that a crash costs one recording."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import groupby
from pathlib import Path
from queue import SimpleQueue
from typing import Protocol

from speechmart.features.extract import Parcel, crashed
from speechmart.features.plan import Job, Plan, hash_bytes
from speechmart.features.results import Result
from speechmart.features.worker import Worker
from speechmart.settings.study import ExtractionSettings

PARCEL_RECORDINGS = 32  # enough to hide Dask's cost a task, and few enough to share out evenly
PARCEL_BYTES = 8_000_000
# Work that repays the start of one more local process.
WORKER_RECORDINGS, WORKER_BYTES = 16, 500_000
RECOUNT_S = 1  # how soon a worker that joins a cluster is noticed

# The results of a parcel's jobs, up to one that crashed. None if a cluster lost the whole worker.
Outcome = list[dict[str, Result]] | None


class Pool(Protocol):
    def size(self) -> int:
        """How many parcels can be worked on at once, just now."""

    def submit(self, parcel: Parcel) -> futures.Future[Outcome]: ...


class _LocalPool:
    def __init__(self, count: int) -> None:
        self.workers = [Worker() for _ in range(count)]
        self.threads = futures.ThreadPoolExecutor(count)
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self.workers:
            self._idle.put(worker)

    def size(self) -> int:
        return len(self.workers)

    def submit(self, parcel: Parcel) -> futures.Future[Outcome]:
        return self.threads.submit(self._extract, parcel)

    def _extract(self, parcel: Parcel) -> Outcome:
        worker = self._idle.get()
        try:
            return worker.extract(parcel)
        finally:
            self._idle.put(worker)


@contextmanager
def _local_pool(count: int) -> Iterator[Pool]:
    pool = _LocalPool(count)
    try:
        yield pool
    finally:
        for worker in pool.workers:
            worker.stop()
        pool.threads.shutdown(cancel_futures=True)
        for worker in pool.workers:
            worker.close()


def _open_pool(
    plan: Plan, sizes: Mapping[str, int], settings: ExtractionSettings
) -> AbstractContextManager[Pool]:
    if settings.scheduler:
        from speechmart.features.cluster import cluster_pool

        return cluster_pool(settings.scheduler, list(plan.attachments))
    size = sum(sizes[path] for path in _paths(plan.jobs))
    count = min(len(plan.jobs), math.ceil(len(plan.jobs) / WORKER_RECORDINGS + size / WORKER_BYTES))
    if count > 1:
        from joblib import cpu_count  # which heeds a container's limit

        count = min(count, settings.workers or cpu_count())
    return _local_pool(count)


def _paths(jobs: Sequence[Job]) -> list[str]:
    return sorted({job.recording.files[m].path for job in jobs for m in job.readings})


def _share_out(jobs: Sequence[Job], sizes: Mapping[str, int], pool: Pool) -> Iterator[list[Job]]:
    """Phrases of one file stay together. Parcels shrink towards the end, so all finish at once."""
    parcel: list[Job] = []
    left, size = len(jobs), 0
    for paths, same in groupby(sorted(jobs, key=lambda j: _paths([j])), lambda j: _paths([j])):
        parcel += same
        size += sum(sizes[path] for path in paths)
        if len(parcel) >= min(PARCEL_RECORDINGS, left / (4 * pool.size())) or size >= PARCEL_BYTES:
            yield parcel
            left, size, parcel = left - len(parcel), 0, []
    if parcel:
        yield parcel


def extract_on_workers(
    plan: Plan,
    folder: Path,
    files: Mapping[str, tuple[str, int]],
    settings: ExtractionSettings,
    keep: Callable[[Sequence[Job], dict[str, Result]], None],
) -> None:
    """Calls `keep` as jobs finish. `files` gives each path's hash and size.

    A job whose file no longer has its hash gets no results.
    """

    def pack(jobs: list[Job]) -> Parcel:
        contents = {}
        for path in _paths(jobs):
            with suppress(OSError):
                if hash_bytes(data := (folder / path).read_bytes()) == files[path][0]:
                    contents[path] = data
        ready = [job for job in jobs if contents.keys() >= set(_paths([job]))]
        if len(ready) < len(jobs):
            keep([job for job in jobs if job not in ready], {})
        attachments = {name: plan.attachments[name] for job in ready for name in job.sets}
        return Parcel(ready, contents, attachments, settings.time_limit_s)

    sizes = {path: size for path, (_, size) in files.items()}
    with _open_pool(plan, sizes, settings) as pool:
        for job, results in dispatch(pool, _share_out(plan.jobs, sizes, pool), pack):
            keep([job], results)


def dispatch(
    pool: Pool, waiting: Iterator[list[Job]], pack: Callable[[list[Job]], Parcel]
) -> Iterator[tuple[Job, dict[str, Result]]]:
    """Each job with its results. Two parcels a worker are out at once, so memory stays level."""
    sent: dict[futures.Future[Outcome], list[Job]] = {}
    again: deque[list[Job]] = deque()
    suspects: list[Job] = []
    while True:
        room = 2 * pool.size()
        while len(sent) < room and (jobs := again.popleft() if again else next(waiting, None)):
            parcel = pack(jobs)
            sent[pool.submit(parcel)] = parcel.jobs
        if not sent:
            break
        for future in futures.wait(sent, RECOUNT_S, futures.FIRST_COMPLETED).done:
            jobs, finished = sent.pop(future), future.result()
            if finished is None and len(jobs) > 1:
                again += [jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]]
                continue
            yield from zip(jobs, finished or [], strict=False)
            left = jobs[len(finished or []) :]
            suspects += left[:1]
            if left[1:]:
                again.append(left[1:])
    # A neighbour may have used up the memory, so a recording is blamed only if it fails alone.
    for job in suspects:
        parcel = pack([job])
        future = pool.submit(parcel)
        while not futures.wait([future], RECOUNT_S).done:
            pool.size()  # raises if no worker is left
        if parcel.jobs:
            yield job, (future.result() or [crashed(job)])[0]
