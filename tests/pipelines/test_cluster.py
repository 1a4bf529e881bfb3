"""Extraction on a real scheduler and two workers, which cannot see the study's folder."""

import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from distributed import Client

from speechmart.pipelines.definitions import JOB, build_definitions
from speechmart.pipelines.run import run_study
from speechmart.problems import InputError
from studies import all_tables, assert_same_tables, free_port

PRELOAD = """
import os, sys
from speechmart.features import extract

def blind(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".wav"):
        raise PermissionError("this worker has another disk")

def run_job(job, *rest, real=extract._run_job):
    if "CHARLIE" in job.recording.path and not os.path.exists("died"):
        open("died", "w").close()
        os.kill(os.getpid(), 9)
    return real(job, *rest)

sys.addaudithook(blind)
extract._run_job = run_job
"""


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "preload.py").write_text(PRELOAD)
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--no-nanny", "--preload", "preload.py"]
    processes = [
        psutil.Popen(
            [sys.executable, "-m", "dask", *arguments, *local],
            cwd=tmp_path,
            stderr=subprocess.DEVNULL,
        )
        for arguments in (["scheduler", "--port", str(port)], worker, worker)
    ]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
            process.wait()


def test_a_cluster_gives_the_local_tables_though_a_worker_dies(published, study, cluster, tmp_path):
    shutil.rmtree(study / "warehouse")
    address = cluster.scheduler.address
    launchpad = {"ops": {"extraction": {"config": {"scheduler": address}}}}
    assert build_definitions(study).resolve_job_def(JOB).execute_in_process(launchpad).success
    assert (tmp_path / "died").exists()
    assert len(cluster.nthreads()) == 1
    assert_same_tables(all_tables(study), all_tables(published))

    def pretend_to_be_old():
        from speechmart.features.plan import software

        software("praat")["praat-parselmouth"] = "0.1"

    cluster.run(pretend_to_be_old)
    with pytest.raises(InputError, match=r"other software.*'0\.1'"):
        run_study(study, afresh_feature_sets=["praat"], scheduler=address)


def test_a_cluster_that_loses_every_worker_stops_the_run(study, cluster, monkeypatch):
    def die_on_any_job():
        import os

        from speechmart.features import extract

        extract._run_job = lambda *arguments: os._exit(1)

    cluster.run(die_on_any_job)
    monkeypatch.setattr("speechmart.features.cluster.CONNECT_S", 3)
    with pytest.raises(InputError, match="no workers"):
        run_study(study, afresh_feature_sets=["praat"], scheduler=cluster.scheduler.address)
