"""Dagster's web server and daemon for one study, on loopback."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import dagster as dg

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


def _reload(port: int) -> None:
    """http.client, unlike Dagster's own, never sends a request to a proxy."""
    with closing(HTTPConnection(HOST, port)) as server:
        body = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"})
        server.request("POST", "/graphql", body, {"Content-Type": "application/json"})
        server.getresponse().read()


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
        # A shell starts a background job with SIGINT ignored, and Dagster stops its parts with it.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        server = subprocess.Popen(
            [sys.executable, "-m", "dagster", "dev", "--workspace", "workspace.yaml", *options],
            cwd=home,
            env=os.environ
            | {"DAGSTER_HOME": str(home), "SPEECHMART_STUDY": str(layout.study)}
            | {"DAGSTER_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore"}
            | {"no_proxy": f"{HOST},localhost,{os.environ.get('no_proxy', '')}"},
        )
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return server.wait(2)
                if (latest := scan_setup(layout)) != setup:
                    with suppress(OSError):  # not up yet
                        _reload(port)
                        setup = latest
        except KeyboardInterrupt:
            return 0
        finally:
            server.terminate()
            server.wait()
