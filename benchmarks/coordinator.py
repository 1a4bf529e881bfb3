"""The coordinator's CPU time a recording, while it feeds a Dask cluster of two workers.

python benchmarks/coordinator.py [RECORDINGS]

The recordings are digits from ../shared/data. So that the benchmark is quick, each worker measures
one of them and answers for the rest with those values times noise: the coordinator's work, which
is hashing, sending, receiving and writing Parquet, is the same. A worker's time is taken
from real extraction of a sample of the same digits.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from distributed import Client

from speechmart.features.extract import Parcel
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.features.registry import feature_set
from speechmart.features.worker import Worker
from speechmart.inventory.scan import take_inventory
from speechmart.settings.load import load_study
from speechmart.settings.study import ExtractionSettings
from speechmart.warehouse.batches import BatchStore
from speechmart.warehouse.extraction import extract_missing

DIGITS = Path(__file__).resolve().parents[2] / "shared/data/fsdd/recordings"
SETS = ["egemaps", "emo_large", "praat", "compare"]
PRETEND = """
import sys
if "speechmart.features.worker" in sys.orig_argv or "worker" in sys.orig_argv:
    import dataclasses, numpy as np
    from speechmart.features import extract
    first, noise = [], np.random.default_rng(0)
    def run_job(job, *rest, real=extract._run_job):
        first[:] = first or real(job, *rest).values()
        keys = [*job.readings.values(), *(wanted.key for wanted in job.sets.values())]
        return {
            key: r if r.values is None else dataclasses.replace(r, values=(
                r.values * noise.lognormal(0, 0.3, len(r.values))).astype("f4").astype("f8"))
            for key, r in zip(keys, first)
        }
    extract._run_job = run_job
"""


def start_cluster(folder, stack):
    (folder / "sitecustomize.py").write_text(PRETEND)
    paths = os.pathsep.join([str(folder), *sys.path])
    options = ["--scheduler-file", str(folder / "address"), "--host", "127.0.0.1"]
    options += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    for part in (["scheduler", "--port", "0"], worker, worker):
        line, env = [sys.executable, "-m", "dask", *part, *options], {"PYTHONPATH": paths}
        started = subprocess.Popen(line, env=os.environ | env, stderr=subprocess.DEVNULL)
        stack.enter_context(started)
        stack.callback(started.kill)
    with Client(scheduler_file=str(folder / "address"), timeout=120) as client:
        client.wait_for_workers(2)
        return client.scheduler.address


def worker_ms(folder, plan, jobs):
    """A worker's CPU time for a recording, less that of starting."""
    files = {job.recording.path: (folder / job.recording.path).read_bytes() for job in jobs}

    def cpu_s(count):
        before = sum(os.times()[2:4])  # of the child processes that have ended
        with closing(Worker()) as worker:
            worker.extract(Parcel(jobs[:count], files, plan.attachments))
        return sum(os.times()[2:4]) - before

    return 1e3 * (cpu_s(len(jobs)) - cpu_s(10)) / (len(jobs) - 10)


def main(count=4000):
    gc.set_threshold(100_000)  # as the command line does
    with ExitStack() as stack:
        folder, files = Path(stack.enter_context(tempfile.TemporaryDirectory())), {}
        clips = sorted(DIGITS.glob("*.wav"))
        for n in range(count):
            data = clips[n % len(clips)].read_bytes()[:-2] + n.to_bytes(2, "little")
            (folder / f"{n}.wav").write_bytes(data)
            files[f"{n}.wav"] = hash_bytes(data), len(data)
        (folder / "study.toml").write_text('[[recordings]]\npath = "{participant}.wav"\n')
        study, hashes = load_study(folder), {path: found[0] for path, found in files.items()}
        plan = make_plan(study, take_inventory(study).recordings, hashes, SETS)
        settings = ExtractionSettings(scheduler=start_cluster(folder, stack))
        (folder / "batches").mkdir()
        for name, wanted in plan.jobs[0].sets.items():
            feature_set(name).catalog(wanted.options)  # paid once, however long the run
        start, main_start = time.process_time(), time.thread_time()
        extract_missing(folder, settings, plan, files, BatchStore(folder / "batches"), str)
        spent_ms = (time.process_time() - start) * 1e3 / count
        main_ms = (time.thread_time() - main_start) * 1e3 / count
        size_kb = sum(path.stat().st_size for path in folder.glob("batches/*")) / 1e3 / count
        work_ms = worker_ms(folder, plan, plan.jobs[:: max(1, count // 130)])
    print(f"{spent_ms:.2f} ms of the coordinator's CPU and {size_kb:.1f} kB a recording")
    print(f"{main_ms:.2f} ms of it in the thread that feeds the workers")
    print(
        f"A worker takes {work_ms:.1f} ms, so one core keeps {work_ms / spent_ms:.0f} workers busy"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
