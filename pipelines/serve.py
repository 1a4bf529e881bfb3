"""Dagster's web server and daemon for one study, on loopback."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import dagster as dg
from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError

from speechmart.pipelines.definitions import build_definitions
from speechmart.pipelines.instance import dagster_home
from speechmart.warehouse.inputs import scan_setup
from speechmart.warehouse.layout import Layout, write_text

HOST = "127.0.0.1"
WORKSPACE = f"""\
load_from:
  - python_module: {{module_name: {__name__}, attribute: definitions, location_name: speechmart}}
"""


@dg.definitions
def definitions() -> dg.Definitions:
    return build_definitions(os.environ["SPEECHMART_STUDY"])


def serve(folder: Path, port: int) -> int:
    """Runs until interrupted, and reloads the definitions when the study's own files change."""
    layout = Layout(folder)
    setup = scan_setup(layout)
    build_definitions(layout.study)  # so that a mistake shows here, and not deep in a log
    with layout.ui_lock():
        home = dagster_home(layout)
        write_text(home / "workspace.yaml", WORKSPACE)
        options = ["--host", HOST, "--port", str(port), "--log-level", "warning"]
        print(f"Starting Dagster at http://{HOST}:{port}. Ctrl-C stops it.", flush=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server = subprocess.Popen(
            [sys.executable, "-m", "dagster", "dev", "--workspace", "workspace.yaml", *options],
            cwd=home,
            env=os.environ
            | {"DAGSTER_HOME": str(home), "SPEECHMART_STUDY": str(layout.study)}
            | {"DAGSTER_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore"},
        )
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return server.wait(2)
                if (latest := scan_setup(layout)) != setup:
                    with suppress(DagsterGraphQLClientError):  # not up yet
                        DagsterGraphQLClient(HOST, port).reload_repository_location("speechmart")
                        setup = latest
        except KeyboardInterrupt:
            return 0
        finally:
            server.terminate()
            server.wait()
