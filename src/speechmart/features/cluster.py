"""Runs extraction jobs on Dask workers, where a crash costs one recording."""

import logging
import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from itertools import groupby, islice
from multiprocessing import resource_tracker
from pathlib import Path

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster, wait
from distributed.comm import CommClosedError

from speechmart.features.extract import Parcel, crashed, extract_parcel
from speechmart.features.plan import Job, Plan, hash_bytes, software
from speechmart.features.results import Result
from speechmart.problems import InputError
from speechmart.settings.study import ExtractionSettings

PARCEL_RECORDINGS = 12  # enough to hide Dask's cost a task, and few enough to share out evenly
PARCEL_BYTES = 8_000_000
CONNECT_S = 30
DASK_SETTINGS = {
    "distributed.admin.large-graph-warning-threshold": "100GB",
    "distributed.admin.tick.limit": "1h",  # openSMILE and Praat hold the interpreter lock
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask's default hands every freed array back to the system, which costs a sixth of the time.
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**28,
    "distributed.scheduler.allowed-failures": 0,
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """Workers inherit the blocked signal, so the run alone hears it and stops them in order."""
    resource_tracker.ensure_running()  # starting it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _connect(settings: ExtractionSettings, jobs: Sequence[Job]) -> Iterator[Client]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set(DASK_SETTINGS))
        if settings.scheduler:
            try:
                client = Client(settings.scheduler, timeout=CONNECT_S, set_as_default=False)
            except (OSError, ValueError) as error:
                message = f"No Dask scheduler answers at {settings.scheduler}: {error}"
                raise InputError(message, "no_workers") from None
            _await_a_worker(stack.enter_context(client))
        else:
            with _children_deaf_to_ctrl_c():
                cluster = LocalCluster(
                    n_workers=min(settings.workers or CPU_COUNT, len(jobs)),
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # it always listens
                    memory_limit=None,
                    silence_logs=logging.CRITICAL,
                )
                stack.enter_context(cluster)
            client = stack.enter_context(Client(cluster, set_as_default=False))
        try:
            yield client
        except (CancelledError, CommClosedError):
            raise InputError("The Dask scheduler has gone away.", "no_workers") from None


def _check_versions(client: Client, expected: Mapping[str, object]) -> None:
    """Values are stored under the coordinator's versions, so the workers' must be the same."""

    def versions() -> dict[str, object] | str:  # nested, so that it travels as code
        try:
            from speechmart.features.plan import software

            return {name: software(name) for name in expected}
        except ImportError as error:
            return str(error)

    for worker, found in client.run(versions).items():
        if found != expected:
            if isinstance(found, dict):
                name = next(name for name in expected if found[name] != expected[name])
                found = f"{found[name]}, where this machine has {expected[name]}"
            raise InputError(f"Worker {worker} has other software: {found}", "worker_versions")


def _extract_checked(parcel: Parcel, expected: Mapping[str, object]) -> dict[str, Result]:
    if any(software(name) != versions for name, versions in expected.items()):
        raise InputError("A worker with other library versions has joined the cluster.")
    return extract_parcel(parcel)


def _paths(jobs: Sequence[Job]) -> list[str]:
    return sorted({job.recording.files[m].path for job in jobs for m in job.readings})


def _share_out(jobs: Sequence[Job], sizes: Mapping[str, int], workers: int) -> Iterator[list[Job]]:
    """Phrases of one file stay together. Parcels shrink towards the end, so all finish at once."""
    parcel: list[Job] = []
    left = len(jobs)
    for _, same_files in groupby(sorted(jobs, key=lambda j: _paths([j])), lambda j: _paths([j])):
        parcel += same_files
        enough = min(PARCEL_RECORDINGS, left / (3 * workers))
        if len(parcel) >= enough or sum(sizes[path] for path in _paths(parcel)) >= PARCEL_BYTES:
            yield parcel
            left, parcel = left - len(parcel), []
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
    expected = {name: software(name) for name in plan.attachments}

    def submit(jobs: list[Job]) -> Future:
        contents = {}
        for path in _paths(jobs):
            try:
                data = (folder / path).read_bytes()
            except OSError:
                continue
            if hash_bytes(data) == files[path][0]:
                contents[path] = data
        ready = [job for job in jobs if contents.keys() >= set(_paths([job]))]
        attachments = {name: plan.attachments[name] for job in ready for name in job.sets}
        parcel = Parcel(ready, contents, attachments, settings.time_limit_s)
        return client.submit(_extract_checked, parcel, expected, pure=False)

    with _connect(settings, plan.jobs) as client:
        if settings.scheduler:
            _check_versions(client, expected)
        workers = len(client.nthreads())
        waiting = _share_out(plan.jobs, {path: size for path, (_, size) in files.items()}, workers)
        suspects = []
        for jobs, results in _as_finished(client, submit, waiting, at_once=2 * workers):
            if results is None:
                suspects.append(jobs)
            else:
                keep(jobs, results)
        # Alone on the cluster, and halved each time, until the guilty recording is found.
        while suspects:
            ((jobs, results),) = _as_finished(client, submit, iter([suspects.pop()]), at_once=1)
            if results is None and len(jobs) > 1:
                suspects += [jobs[: len(jobs) // 2], jobs[len(jobs) // 2 :]]
            else:
                keep(jobs, crashed(jobs[0]) if results is None else results)


def _as_finished(
    client: Client,
    submit: Callable[[list[Job]], Future],
    waiting: Iterator[list[Job]],
    at_once: int,
) -> Iterator[tuple[list[Job], dict[str, Result] | None]]:
    """None for a parcel whose worker died. Few are sent at once, so that memory stays level."""
    sent = {submit(jobs): jobs for jobs in islice(waiting, at_once)}
    while sent:
        try:
            with client.as_current():
                done = wait(list(sent), CONNECT_S, "FIRST_COMPLETED").done
        except TimeoutError:
            _await_a_worker(client)
            continue
        for future in done:
            sent |= {submit(jobs): jobs for jobs in islice(waiting, 1)}
            try:
                results = future.result()
            except KilledWorker:
                results = None
            yield sent.pop(future), results


def _await_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_S)
    except TimeoutError:
        raise InputError("The Dask cluster has no workers.", "no_workers") from None
