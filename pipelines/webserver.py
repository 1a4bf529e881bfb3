"""Dagster's own web server, behind the gate. Run as `python -m`, with the port as its argument."""

import os
import sys
from typing import Any

from speechmart.gate import HOST, Gate

TOKEN_VARIABLE = "SPEECHMART_UI_TOKEN"  # other accounts can read arguments, but not the environment


def main(port: int) -> None:
    """Dagster has no setting for a log-in, so its app is wrapped on its way to uvicorn."""
    import uvicorn
    from dagster_webserver import cli

    run, token = uvicorn.run, os.environ.pop(TOKEN_VARIABLE)

    def run_behind_gate(app: Any, **options: Any) -> None:
        options.update(host=HOST, port=port)
        run(Gate(app, token, port), **options)

    uvicorn.run = run_behind_gate
    # No machine has this address. A Dagster that passed the gate by would fail, and not be open.
    sys.argv[1:] = ["--host", "256.0.0.0", "--port", str(port), "--workspace", "workspace.yaml"]
    sys.argv += ["--dagster-log-level", "warning", "--code-server-log-level", "warning"]
    cli.main()  # type: ignore[no-untyped-call]


if __name__ == "__main__":
    main(int(sys.argv[1]))
