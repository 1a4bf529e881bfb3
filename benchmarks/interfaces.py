"""Everyday work through each interface, beside one plain scan of the same values.

python benchmarks/interfaces.py [STUDY]     # by default, generated values of Stegmann's size
"""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

from scale import generate
from speechmart import open_study
from speechmart.pipelines.definitions import JOB
from timing import SPEECHMART, run, timed, typical

VIEWS = ("features", "session_features", "variance_components", "retest_pairs", "changes", "slopes")


def from_the_ui(folder):
    """Seconds from launching the job in the web server until it has succeeded."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, quiet = [SPEECHMART, "ui", folder, "--port", str(port)], subprocess.DEVNULL
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=quiet, text=True) as ui:
        try:
            key = {"Authorization": f"Bearer {ui.stdout.readline().partition('token=')[2].strip()}"}
            client, run_id = DagsterGraphQLClient("127.0.0.1", port, headers=key), None
            while not run_id and ui.poll() is None:
                time.sleep(20)  # until it has started, and fallen idle
                start = time.perf_counter()
                with suppress(DagsterGraphQLClientError):
                    run_id = client.submit_job_execution(JOB)
            while (status := client.get_run_status(run_id).value) != "SUCCESS":
                assert status != "FAILURE"
                time.sleep(0.5)
            return time.perf_counter() - start
        finally:
            ui.terminate()


def main(folder):
    run(SPEECHMART, "run", folder)
    with open_study(folder) as study, tempfile.TemporaryDirectory() as scratch:

        def fetch(sql):
            return study.connection.execute(sql).fetchall()

        ((count,),) = fetch("select count(*) from features")
        scan = typical(fetch, "select sum(value) from features", repeats=3)
        print(f"{count:,} values. Ratios are to summing them all in SQL, which takes {scan:.3f} s.")

        def show(work, seconds):
            print(f"{work:52}{seconds:8.3f} s{seconds / scan:9.1f}×", flush=True)

        for view in VIEWS:
            sql = f"from {view} where feature = 'pitch_mean_hz'"
            show(f"SQL: one feature of {view}", typical(fetch, sql, repeats=3))
        for view in VIEWS[1:3]:
            show(f"SQL: all of {view}", timed(fetch, f"select sum(hash(v)) from {view} v")[0])
        show("Python: wide, every feature", timed(study.wide)[0])
        show("Python: wide, session means", timed(study.wide, None, "session")[0])
        for suffix in (".duckdb", ".parquet", ".csv"):
            output = Path(scratch, f"export{suffix}")
            seconds, _ = run(SPEECHMART, "export", output, "--study", folder)
            show(f"Command line: export {suffix}", seconds)
        scored = fetch(
            "select model, min(path) from training_rows natural join recordings group by 1"
        )
    for model, path in scored:
        seconds, _ = run(SPEECHMART, "predict", model, folder / path, "--study", folder)
        show("Command line: predict one file", seconds)
    show("Command line: a run with no step stale", run(SPEECHMART, "run", folder, "--retry")[0])
    show("Dagster UI: a run with no step stale", from_the_ui(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        if not sys.argv[1:]:
            generate(Path(name).resolve(), 1)
        main(Path(sys.argv[1] if sys.argv[1:] else name))
