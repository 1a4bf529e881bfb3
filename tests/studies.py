"""Small synthetic studies, and ways to run and compare them."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from speechmart import open_study
from speechmart.demo.synthesis import vowel, wav_bytes

SPEECHMART = str(Path(sys.executable).with_name("speechmart"))
SETTINGS = """\
name = "synthetic"
[[recordings]]
path = "audio/{participant}/{session}/{task}.wav"
[features]
sets = ["egemaps", "praat"]
"""
PEOPLE = ("PAT-ALPHA", "PAT-BRAVO", "PAT-CHARLIE", "PAT-DELTA")


def record(folder, participant, session, seed=0, seconds=0.4):
    path = folder / "audio" / participant / str(session) / "vowel.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    voice = sum(participant.encode())
    f0_hz = 100 + voice % 90 + (session * voice + seed) % 7
    path.write_bytes(wav_bytes(vowel(f0_hz, seconds, voice + 1000 * session + 10_000 * seed)))
    return path


def write_study(folder, extra="", people=PEOPLE, sessions=3):
    for participant in people:
        for session in range(1, sessions + 1):
            record(folder, participant, session)
    (folder / "study.toml").write_text(SETTINGS + extra)
    return folder


def query(folder, sql, *parameters):
    with open_study(folder) as study:
        return study.connection.execute(sql, parameters).fetchall()


def all_tables(folder):
    """Every published row, apart from those that say when, where and from what it was stored."""
    storage = {"release", "parquet_files", "feature_values", "movement_samples"}
    storage |= {"study_files", "source_files", "software"}
    with open_study(folder) as study:
        names = {n for n in study.sql("show tables").name if not n.startswith("stored_")} - storage
        return {name: study.sql(f'from "{name}" order by all') for name in names}


def assert_same_tables(found, expected):
    assert found.keys() == expected.keys()
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, obj=name, rtol=1e-9, atol=1e-12)


def command(*arguments, env=None, **options):
    return subprocess.run(
        [SPEECHMART, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=os.environ | (env or {}),
        timeout=900,
        **options,
    )


def at_startup(folder, code):
    """Environment variables that make every Python process run `code` first."""
    (folder / "hooks").mkdir(exist_ok=True)
    (folder / "hooks" / "sitecustomize.py").write_text(code)
    paths = [str(folder / "hooks"), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def in_workers(folder, body, elsewhere=""):
    """Environment variables that make each worker run `body` before it analyses `path`."""
    code = f"""
import ctypes, os, sys, time
def hang():
    ctypes.PyDLL(None).sleep(600)  # it keeps the interpreter lock, as Praat does
if "speechmart.features.worker" in sys.orig_argv:
    from speechmart.features import extract
    def run_job(job, *rest, real=extract._run_job):
        path, allow = job.recording.path, rest[-1]
        allow(0)
        {body}
        return real(job, *rest)
    extract._run_job = run_job
{elsewhere}
"""
    return at_startup(folder, code)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return found
