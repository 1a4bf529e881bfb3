"""A child process that extracts recordings, so that a crash or a hang ends nothing else.

It is reached through its pipes alone. Nothing listens, so no other account can send it work.
It starts no thread: in a process that has ever had two, the C library's locks slow openSMILE down.
"""

import fcntl
import gc
import os
import pickle
import signal
import subprocess
import sys
import traceback
from contextlib import suppress
from typing import BinaryIO

from speechmart.features.extract import Parcel, extract_parcel
from speechmart.features.results import Result

ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")},
    "JE_ARROW_MALLOC_CONF": "background_thread:false",  # or importing PyArrow starts a thread
    # By default every large array that is freed goes back to the system, which costs time.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}


class Worker:
    """Starts its process when it is first needed, and again after each crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lifeline: BinaryIO | None = None  # a pipe that nothing is written to
        self._is_stopped = False

    def _start(self) -> "subprocess.Popen[bytes]":
        its_end, our_end = os.pipe()
        self._lifeline = os.fdopen(our_end, "wb")
        with os.fdopen(its_end, "rb"):
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(its_end)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[its_end],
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
        if self._lifeline:
            self._lifeline.close()


def _portable(error: Exception) -> Exception:
    """The error in a form that reaches the run, with the traceback that it has here."""
    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(trace)
    copy.add_note(f"In the worker process:\n{trace}")
    return copy


def _end_with(lifeline: int) -> None:
    """Has the system end this process when the pipe closes, so it cannot outlive a killed run.

    Linux does so at once, whatever the process is doing. Elsewhere it ends at its next answer.
    """
    fatal = signal.SIGIO, signal.SIGALRM  # the second is a recording's time limit
    for each in fatal:  # the run may have been started with them ignored or blocked
        signal.signal(each, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    with suppress(OSError):  # some sandboxes send no signals for pipes
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _serve(lifeline: int) -> None:
    _end_with(lifeline)
    gc.set_threshold(100_000)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the answers

    def send(data: bytes) -> None:
        try:
            answers.write(data)
            answers.flush()
        except BrokenPipeError:
            os._exit(0)

    send(b"!")  # it has started
    while True:
        try:
            parcel = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):  # the run has ended
            os._exit(0)
        try:
            for results in extract_parcel(parcel):
                send(pickle.dumps(results))
        except Exception as error:
            send(pickle.dumps(_portable(error)))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
