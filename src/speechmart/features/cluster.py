"""Extraction on a Dask cluster that somebody else has started.

Each Dask worker hands its parcels to a child process. So a recording that crashes or hangs takes
no Dask worker with it, and a long one does not stop the heartbeat, whatever failure limit and
time to live the scheduler has.
"""

import pickle
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent import futures
from contextlib import contextmanager

import dask.config
from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from speechmart.features.extract import Parcel
from speechmart.features.plan import software
from speechmart.features.results import Result
from speechmart.features.worker import Worker
from speechmart.problems import InputError

CONNECT_S = 30  # how long to wait for the scheduler, and for a cluster with no workers
COUNT_EVERY_S = 0.5
DASK_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "100GB"}
_of_this_thread = threading.local()


def _extract_there(parcel: bytes, expected: Mapping[str, object]) -> bytes:
    """Runs on a Dask worker. Bytes travel both ways, since Dask would search any other object."""
    if any(software(name) != versions for name, versions in expected.items()):
        raise InputError("A worker with other library versions has joined the cluster.")
    if not hasattr(_of_this_thread, "worker"):
        _of_this_thread.worker = Worker()
    return pickle.dumps(_of_this_thread.worker.extract(pickle.loads(parcel)))


class ClusterPool:
    def __init__(self, client: Client, set_names: Sequence[str]) -> None:
        self._client = client
        self._expected = {name: software(name) for name in set_names}
        self._size, self._counted_at = 0, -COUNT_EVERY_S
        self.size()
        _check_versions(client, self._expected)

    def size(self) -> int:
        """The threads that the cluster has now. It waits a while for a cluster that has none."""
        if time.monotonic() - self._counted_at >= COUNT_EVERY_S:
            deadline = time.monotonic() + CONNECT_S
            while not (size := self._count()):
                if time.monotonic() > deadline:
                    raise InputError("The Dask cluster has no workers.", "no_workers")
                time.sleep(COUNT_EVERY_S)
            self._size, self._counted_at = size, time.monotonic()
        return self._size

    def _count(self) -> int:
        if self._client.status != "running":
            raise CommClosedError
        return sum(self._client.nthreads().values())

    def submit(self, parcel: Parcel) -> futures.Future[list[dict[str, Result]] | None]:
        outcome: futures.Future[list[dict[str, Result]] | None] = futures.Future()

        def fetch(task: Future) -> None:
            try:
                if task.cancelled():
                    raise futures.CancelledError
                outcome.set_result(pickle.loads(task.result()))
            except KilledWorker:
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)

        task = self._client.submit(_extract_there, pickle.dumps(parcel), self._expected, pure=False)
        task.add_done_callback(fetch)
        return outcome


@contextmanager
def cluster_pool(address: str, set_names: Sequence[str]) -> Iterator[ClusterPool]:
    with dask.config.set(DASK_SETTINGS):
        try:
            client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            message = f"No Dask scheduler answers at {address}: {error}"
            raise InputError(message, "no_workers") from None
        with client:
            try:
                yield ClusterPool(client, set_names)
            except (futures.CancelledError, CommClosedError):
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
