"""Kills, crashes, hangs and a full disk, through the real command."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from speechmart.pipelines.run import run_study
from studies import (
    PEOPLE,
    SPEECHMART,
    all_tables,
    assert_same_tables,
    at_startup,
    command,
    in_workers,
    query,
    record,
    wait_for,
)


def change(study):
    for participant in PEOPLE:
        record(study, participant, 4)
    (study / "audio/PAT-BRAVO/2/vowel.wav").unlink()


def start(study, env=None):
    return psutil.Popen(
        [SPEECHMART, "run", study],
        env=os.environ | (env or {}) | {"SPEECHMART_TEST_STUDY": str(study)},
        start_new_session=True,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def processes_of(study):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("SPEECHMART_TEST_STUDY") == str(study):
                found.append(process)
    return found


@pytest.fixture(scope="module")
def undisturbed(published, tmp_path_factory):
    """The tables after `change`, and how long the run took."""
    study = shutil.copytree(published, tmp_path_factory.mktemp("calm") / "copy", symlinks=True)
    change(study)
    began = time.monotonic()
    assert command("run", study).returncode == 0
    return all_tables(study), time.monotonic() - began


MOMENTS = 24


@pytest.mark.parametrize(
    "moment",
    [n if n in (13, 21) else pytest.param(n, marks=pytest.mark.long) for n in range(MOMENTS)],
)
def test_kill_9_at_any_point(published, study, undisturbed, moment):
    expected, seconds = undisturbed
    change(study)
    run = start(study)
    time.sleep(seconds * (moment + random.Random(moment).random()) / MOMENTS)
    with suppress(psutil.NoSuchProcess):
        run.kill()
    run.wait()
    wait_for(lambda: not processes_of(study), 60)
    survivor = all_tables(study)
    is_old = len(survivor["recordings"]) == 12
    assert_same_tables(survivor, all_tables(published) if is_old else expected)
    run_study(study)
    assert_same_tables(all_tables(study), expected)
    assert run_study(study) is None


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_keeps_what_it_extracted(study, undisturbed, tmp_path, how):
    change(study)
    stuck = tmp_path / "stuck"
    body = f"'DELTA' in path and (open({str(stuck)!r}, 'w'), time.sleep(600))"
    saving = "import speechmart.warehouse.extraction as e; e.SAVE_EVERY_S = 0"
    in_the_run = f"if 'run' in sys.orig_argv: {saving}" if how == signal.SIGKILL else ""
    env = in_workers(tmp_path, body, in_the_run)
    manifest = study / "warehouse/batches/live.json"
    before = manifest.read_text()
    run = start(study, env)
    wait_for(stuck.exists)
    if how == signal.SIGKILL:
        wait_for(lambda: manifest.read_text() != before)
    time.sleep(0.5)
    os.killpg(run.pid, how)
    errors = run.communicate(timeout=120)[1]
    assert run.returncode != 0
    assert "Traceback" not in errors, errors
    wait_for(lambda: not processes_of(study), 20)
    assert query(study, "select count(*) from recordings") == [(12,)]
    assert run_study(study) < 4
    assert_same_tables(all_tables(study), undisturbed[0])


@pytest.mark.long
def test_ctrl_c_inside_a_query_of_the_release_prints_no_traceback(published, study, tmp_path):
    change(study)
    hook = """
import os, sys, threading
if "run" in sys.orig_argv:
    from speechmart.warehouse import publish
    def attach_slowly(connection, *rest):
        threading.Timer(0.3, os.kill, [os.getpid(), 2]).start()
        connection.execute("select sum(hash(range)) from range(100_000_000_000)").fetchall()
    publish.writing_database = attach_slowly
"""
    stopped = command("run", study, env=at_startup(tmp_path, hook))
    assert "Interrupted" in stopped.stdout, stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert_same_tables(all_tables(study), all_tables(published))


@pytest.mark.parametrize(
    "limit", [300_000, *(pytest.param(n, marks=pytest.mark.long) for n in (100, 9000, 2_000_000))]
)
def test_a_disk_that_takes_no_more(published, study, undisturbed, limit):
    change(study)
    full = command(
        "run", study, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert full.returncode == 1
    assert "Traceback" not in full.stderr, full.stderr
    assert_same_tables(all_tables(study), all_tables(published))
    run_study(study)
    assert_same_tables(all_tables(study), undisturbed[0])


def test_a_crash_or_a_hang_costs_one_recording_which_can_be_retried(study, undisturbed, tmp_path):
    change(study)
    with (study / "study.toml").open("a") as settings:
        settings.write("[extraction]\ntime_limit_s = 5\n")
    body = "'ALPHA' in path and os._exit(9); 'DELTA' in path and hang()"
    done = command("run", study, env=in_workers(tmp_path, body))
    assert done.returncode == 0, done.stderr
    assert "2 left out" in done.stdout
    assert query(study, "select path from problems where code = 'worker_died' order by 1") == [
        ("audio/PAT-ALPHA/4/vowel.wav",),
        ("audio/PAT-DELTA/4/vowel.wav",),
    ]
    assert run_study(study, retry=True) == 2
    assert_same_tables(all_tables(study), undisturbed[0])


def test_a_run_listens_nowhere_and_speaks_only_to_loopback(study, tmp_path):
    change(study)
    log = tmp_path / "sockets"
    log.touch()
    hook = (
        "import sys\n"
        "def note(event, arguments):\n"
        "    if event in ('socket.bind', 'socket.connect', 'socket.sendto'):\n"
        "        address = arguments[1][0] if isinstance(arguments[1], tuple) else '127.0.0.1'\n"
        f"        print(address, file=open({str(log)!r}, 'a'))\n"
        "        if address not in ('127.0.0.1', '::1'):\n"
        "            raise OSError('not loopback')\n"
        "sys.addaudithook(note)\n"
        "import socket\n"
        f"socket.socket.listen = lambda *_: print('listens', file=open({str(log)!r}, 'a'))\n"
    )
    assert command("run", study, env=at_startup(tmp_path, hook)).returncode == 0
    assert set(log.read_text().splitlines()) <= {"::1", "127.0.0.1"}
