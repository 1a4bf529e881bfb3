"""A child process that extracts recordings, so that a crash or a hang ends nothing else.

It is reached through its pipes alone. Nothing listens, so no other account can send it work.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from queue import SimpleQueue

from speechmart.features.extract import Parcel, extract_parcel
from speechmart.features.results import Result

ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")},
    # By default every large array that is freed goes back to the system, which costs time.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class Worker:
    """Starts its process when it is first needed, and again after each crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._is_stopped = False

    def _start(self) -> "subprocess.Popen[bytes]":
        process = self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=ENVIRONMENT | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(sys.path)},
            process_group=0,  # Ctrl-C is the run's to handle
        )
        assert process.stdout
        if self._is_stopped or not process.stdout.read(1):
            self.close()
            raise RuntimeError("A worker process could not start.")
        return process

    def extract(self, parcel: Parcel) -> list[dict[str, Result]]:
        """Each job's results, in order. If the process dies, those that it had finished."""
        process = self._process or self._start()
        assert process.stdin and process.stdout
        finished: list[dict[str, Result]] = []
        try:
            pickle.dump(parcel, process.stdin)
            process.stdin.flush()
            while len(finished) < len(parcel.jobs):
                answer = pickle.load(process.stdout)
                if isinstance(answer, Exception):
                    break
                finished.append(answer)
            else:
                return finished
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            self.close()
            return finished
        raise answer

    def stop(self) -> None:
        """Ends the work in hand for good. Any thread may call it."""
        self._is_stopped = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _portable(error: Exception) -> Exception:
    """The error in a form that reaches the run, with the traceback that it has here."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(trace)
    copy.add_note(f"In the worker process:\n{trace}")
    return copy


def _serve() -> None:
    gc.set_threshold(100_000)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the answers
    parcels: SimpleQueue[Parcel] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                parcels.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # the pipe has closed, so this process cannot outlive even a killed run

    def send(data: bytes) -> None:
        try:
            answers.write(data)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    send(b"!")  # it has started
    while True:
        try:
            for results in extract_parcel(parcels.get()):
                send(pickle.dumps(results))
        except Exception as error:
            send(pickle.dumps(_portable(error)))


if __name__ == "__main__":
    _serve()
