"""Runs Dagster's three servers, and stops them when its own input closes.

`speechmart ui` holds the other end of that pipe, so even `kill -9` leaves nothing listening.
Run as `python -m`, with the port as its argument, in Dagster's home.
"""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

GRACE_S = 10  # for a run to save what it has extracted
QUIET = ["--log-level", "warning"]


def _has_ended(servers: "list[subprocess.Popen[bytes]]") -> bool:
    is_closed = bool(select.select([sys.stdin], [], [], 0.2)[0])
    return is_closed or any(server.poll() is not None for server in servers)


def _stop(servers: "list[subprocess.Popen[bytes]]") -> None:
    """They share one process group with all that they have started."""
    group, deadline = servers[0].pid, time.monotonic() + GRACE_S
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGINT)
        while time.monotonic() < deadline:
            for server in servers:
                server.poll()
            os.killpg(group, 0)  # raises once none is left
            time.sleep(0.1)
        os.killpg(group, signal.SIGKILL)


def main(port: str) -> int:
    # A shell starts a background job with SIGINT ignored, and Dagster stops its parts with it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    servers: list[subprocess.Popen[bytes]] = []
    # Dagster's parts talk through sockets in the temporary folder, so that folder is private.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as private:

        def start(*arguments: str) -> None:
            server = subprocess.Popen(
                [sys.executable, "-m", *arguments],
                stdin=subprocess.DEVNULL,
                env=os.environ | {"TMPDIR": private},
                process_group=servers[0].pid if servers else 0,
            )
            servers.append(server)

        socket = Path(private, "code")
        place = {"grpc_server": {"socket": str(socket), "location_name": "speechmart"}}
        Path("workspace.yaml").write_text(json.dumps({"load_from": [place]}))
        code = ["--module-name", "speechmart.pipelines.serve", "--attribute", "definitions"]
        code += ["--location-name", "speechmart"]
        try:
            start("dagster", "code-server", "start", "--socket", str(socket), *code, *QUIET)
            while not socket.exists():
                if _has_ended(servers):
                    return 1
            start("speechmart.pipelines.webserver", port)
            start("dagster._daemon", "run", "--workspace", "workspace.yaml", *QUIET)
            while not _has_ended(servers):
                pass
            return 1
        except KeyboardInterrupt:
            return 0
        finally:
            _stop(servers)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
