import socket
import tempfile
import webbrowser
from pathlib import Path
from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, StudyArgument


def review(
    study: StudyArgument = HERE,
    port: Annotated[
        int,
        typer.Option(help="The port, on 127.0.0.1. By default, any free one.", min=0, max=65535),
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Listen to recordings, correct them and explore features, in a local web page."""
    import uvicorn

    from speechmart import gate
    from speechmart.review.server import build_app
    from speechmart.warehouse.layout import Layout

    app, token = build_app(Layout(study)), gate.new_token()
    with (
        socket.create_server((gate.HOST, port)) as listener,
        tempfile.TemporaryDirectory() as own,
    ):
        port = listener.getsockname()[1]
        address = gate.link(port, token)
        print(f"Open {address}", flush=True)
        print("Keep the address to yourself: it is the key. Ctrl-C stops the app.", flush=True)
        if browser:
            # Other accounts can read a browser's command line, but not this file.
            page = Path(own, "review.html")
            page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
            webbrowser.open(page.as_uri())
        settings = uvicorn.Config(
            gate.Gate(app, token, port), log_level="warning", timeout_graceful_shutdown=2
        )
        uvicorn.Server(settings).run([listener])
