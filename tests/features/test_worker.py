"""How a worker starts and ends, and the rows that it sends back."""

import os
import pickle
import subprocess
import sys
from contextlib import closing

import numpy as np
import psutil
import pyarrow as pa
import pytest

from speechmart.demo.synthesis import in_room, speak, wav_bytes
from speechmart.features.extract import Parcel
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.features.results import Result
from speechmart.features.worker import Worker
from speechmart.inventory.scan import take_inventory
from speechmart.readers.columns import arrow_table
from speechmart.settings.load import load_study
from studies import in_workers, wait_for

SETTINGS = """
recordings = [{ path = "{participant}_{task}.wav" }]
tasks.sentence = { kind = "sentence", text = "We eat eggs." }
"""
RUN = """
import pickle, signal, sys
from speechmart.features.worker import Worker
signal.signal(signal.SIGIO, signal.SIG_IGN)
Worker().extract(pickle.load(sys.stdin.buffer))
"""
REPORT_ON_ITSELF = """
if "speechmart.features.worker" in sys.orig_argv:
    def run_job(job, *rest, real=extract._run_job):
        results = real(job, *rest)
        found = {"pandas", "pydantic"} & set(sys.modules), len(os.listdir("/proc/self/task"))
        return results | {"itself": extract.Result({"facts": found})}
    extract._run_job = run_job
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It rests on how Linux behaves")


@pytest.fixture(scope="module")
def parcel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    files = {"p1_sentence.wav": wav_bytes(in_room(speak("We eat eggs."), 40, margin_s=0.3))}
    (folder / "p1_sentence.wav").write_bytes(files["p1_sentence.wav"])
    (folder / "study.toml").write_text(SETTINGS)
    study, hashes = load_study(folder), {path: hash_bytes(data) for path, data in files.items()}
    sets = ["egemaps", "emo_large", "praat", "compare", "clinical", "aligned"]
    plan = make_plan(study, take_inventory(study).recordings, hashes, sets)
    return Parcel(plan.jobs, files, plan.attachments)


@on_linux
def test_the_sets_for_audio_need_no_pandas_pydantic_or_thread(parcel, tmp_path, monkeypatch):
    in_workers(tmp_path, "", REPORT_ON_ITSELF)
    monkeypatch.syspath_prepend(tmp_path / "hooks")
    for library in ("OMP", "MKL", "OPENBLAS"):
        monkeypatch.delenv(f"{library}_NUM_THREADS", raising=False)
    with closing(Worker()) as worker:
        (results,) = worker.extract(parcel)
    assert sum(len(result.rows) for result in results.values()) == 3
    assert results["itself"].note["facts"] == (set(), 1)


@on_linux
def test_a_hung_worker_ends_with_its_killed_run(parcel, tmp_path):
    env = os.environ | in_workers(tmp_path, "print(os.getpid(), file=sys.stderr); hang()")
    pipes = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", RUN], env=env, **pipes) as run:
        with run.stdin:
            pickle.dump(parcel, run.stdin)
        worker = psutil.Process(int(run.stderr.readline()))
        run.kill()

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, 20)


@pytest.mark.parametrize(("last", "size"), [(-np.inf, 4), (0.1, 8), (1e300, 8), (1e-300, 8)])
def test_values_travel_in_single_precision_only_if_that_changes_none(last, size):
    values = np.array([0.5, np.nan, last])
    sent = Result({}, values).narrowed().values
    assert sent.itemsize == size
    assert np.array_equal(sent, values, equal_nan=True)


def test_a_table_of_arrays_equals_arrows_own():
    columns = {
        "label": np.array(["café", "", "日本語"]),
        "position": np.arange(6, dtype=np.int32)[::2],
        "hash": np.array([0, 1, 2**64 - 1], np.uint64),
        "start_s": np.array([0.5, -1, np.inf]),
    }
    for count in (3, 0):
        part = {name: values[:count] for name, values in columns.items()}
        arrow_table(**part).validate(full=True)
        assert arrow_table(**part) == pa.table(part)
