"""Dagster's web server and daemon for one study, for the person who starts them."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import dagster as dg

from speechmart.gate import HOST, link, new_token
from speechmart.pipelines.definitions import build_definitions
from speechmart.pipelines.instance import dagster_home
from speechmart.pipelines.webserver import TOKEN_VARIABLE
from speechmart.problems import InputError
from speechmart.warehouse.forget import finish_erasure
from speechmart.warehouse.inputs import scan_setup
from speechmart.warehouse.layout import Layout

RELOAD = 'mutation {reloadRepositoryLocation(repositoryLocationName: "speechmart") {__typename}}'


@dg.definitions
def definitions() -> dg.Definitions:
    return build_definitions(os.environ["SPEECHMART_STUDY"])


def _reload(port: int, token: str) -> None:
    """http.client, unlike Dagster's own, never sends a request to a proxy."""
    with closing(HTTPConnection(HOST, port)) as server:
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        server.request("POST", "/graphql", json.dumps({"query": RELOAD}), headers)
        server.getresponse().read()


def _check_free(port: int) -> None:
    """Or the link, with its secret, would lead to somebody else's server."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port}: {os.strerror(error.errno or 0)}. Try another --port."
        ) from None


def serve(folder: Path, port: int) -> int:
    """Runs until interrupted, and reloads the definitions when the study's own files change."""
    layout, token = Layout(folder), new_token()
    finish_erasure(layout)
    setup = scan_setup(layout)
    build_definitions(layout.study)  # so that a mistake shows here, and not deep in a log
    with layout.ui_lock():
        _check_free(port)
        home = dagster_home(layout)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        servers = subprocess.Popen(
            [sys.executable, "-m", "speechmart.pipelines.supervisor", str(port)],
            stdin=subprocess.PIPE,
            start_new_session=True,
            cwd=home,
            env=os.environ
            | {"DAGSTER_HOME": str(home), "SPEECHMART_STUDY": str(layout.study)}
            | {"DAGSTER_DISABLE_TELEMETRY": "1", "PYTHONWARNINGS": "ignore", TOKEN_VARIABLE: token}
            | {"no_proxy": f"{HOST},localhost,{os.environ.get('no_proxy', '')}"},
        )
        try:
            print(f"Starting Dagster at {link(port, token)}")
            print(
                "The link is yours alone, and works in a few seconds. Ctrl-C stops it.", flush=True
            )
            while True:
                with suppress(subprocess.TimeoutExpired):
                    return servers.wait(2)
                if (latest := scan_setup(layout)) != setup:
                    with suppress(OSError):  # not up yet
                        _reload(port, token)
                        setup = latest
        except KeyboardInterrupt:
            return 0
        finally:
            servers.communicate()  # closes the pipe, and waits
