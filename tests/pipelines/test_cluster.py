"""Extraction on a real scheduler with Dask's own limits, whose workers cannot see the study."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from distributed import Client

from speechmart.features.dispatch import extract_on_workers
from speechmart.features.plan import hash_bytes, make_plan
from speechmart.inventory.scan import take_inventory
from speechmart.pipelines.definitions import JOB, build_definitions
from speechmart.problems import InputError
from speechmart.settings.load import load_study
from speechmart.settings.study import ExtractionSettings
from studies import all_tables, assert_same_tables, free_port, in_workers

BLIND = """
def blind(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".wav"):
        raise PermissionError("this worker has another disk")
sys.addaudithook(blind)
"""
FAULT = "os.path.exists('fault.py') and exec(open('fault.py').read())"
TIME_TO_LIVE_S = 6


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, port = folder, [], free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.env = os.environ | in_workers(folder, FAULT, BLIND)
        self.env["DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL"] = f"{TIME_TO_LIVE_S}s"
        self._start("scheduler", "--port", str(port))
        self.client = Client(self.address, timeout=120, set_as_default=False)

    def _start(self, *arguments):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        line = [sys.executable, "-m", "dask", *arguments, *local]
        started = psutil.Popen(line, cwd=self.folder, env=self.env, stderr=subprocess.DEVNULL)
        self.processes.append(started)

    def grow_to(self, count):
        for _ in range(count - len(self.client.nthreads())):
            self._start("worker", self.address, "--no-nanny", "--nthreads", "1")
        self.client.wait_for_workers(count, timeout=120)

    def plant(self, fault):
        (self.folder / "fault.py").write_text(fault)

    def extract(self, folder):
        """Extracts a study, and returns the recordings that were blamed for a crash."""
        study = load_study(folder)
        recordings = take_inventory(study, lambda name: False).recordings
        contents = {r.path: (folder / r.path).read_bytes() for r in recordings}
        files = {path: (hash_bytes(data), len(data)) for path, data in contents.items()}
        plan = make_plan(study, recordings, {p: found[0] for p, found in files.items()}, ["praat"])
        died = {}

        def keep(jobs, results):
            died[jobs[0].recording.path] = any(r.note.get("can_retry") for r in results.values())

        extract_on_workers(plan, folder, files, ExtractionSettings(scheduler=self.address), keep)
        assert died.keys() == files.keys()
        return [path for path, has_died in died.items() if has_died]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.client.close()
    for process in cluster.processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


@pytest.fixture
def cluster(running):
    running.grow_to(2)
    running.plant("")
    return running


def test_a_cluster_gives_the_local_tables_though_a_worker_dies(published, study, cluster):
    shutil.rmtree(study / "warehouse")
    cluster.plant(
        "if 'CHARLIE' in path and not os.path.exists('died'):\n"
        "    open('died', 'w').close(); os.kill(os.getppid(), 9)"
    )
    launchpad = {"ops": {"extraction": {"config": {"scheduler": cluster.address}}}}
    assert build_definitions(study).resolve_job_def(JOB).execute_in_process(launchpad).success
    assert len(cluster.client.nthreads()) == 1
    assert_same_tables(all_tables(study), all_tables(published))


def test_a_crash_and_a_long_recording_cost_the_cluster_no_worker(published, cluster):
    before = cluster.client.nthreads()
    cluster.plant(
        "'ALPHA/2' in path and os._exit(9)\n"
        f"'BRAVO/1' in path and ctypes.PyDLL(None).sleep({2 * TIME_TO_LIVE_S + 1})"
    )
    assert cluster.extract(published) == ["audio/PAT-ALPHA/2/vowel.wav"]
    assert cluster.client.nthreads() == before


def test_workers_with_other_software_are_refused(published, cluster):
    def pretend(version):
        from speechmart.features.plan import software

        software.cache_clear()
        if version:
            software("praat")["praat-parselmouth"] = version

    cluster.client.run(pretend, "0.1")
    with pytest.raises(InputError, match=r"other software.*'0\.1'"):
        cluster.extract(published)
    cluster.client.run(pretend, None)


def test_a_cluster_that_loses_every_worker_stops_the_run(published, cluster, monkeypatch):
    cluster.plant("os.kill(os.getppid(), 9)")
    monkeypatch.setattr("speechmart.features.cluster.CONNECT_S", 2)
    with pytest.raises(InputError, match="no workers"):
        cluster.extract(published)
