"""The `speechmart` command."""

import gc
import sys

import typer

from speechmart.cli import (
    composite,
    demo,
    diff,
    export,
    forget,
    freeze,
    init,
    predict,
    progression,
    repeatability,
    review,
    run,
    sql,
    status,
    ui,
)
from speechmart.cli.output import printable
from speechmart.problems import InputError

app = typer.Typer(
    help="A warehouse for clinical speech studies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    init.init,
    run.run,
    status.status,
    sql.sql,
    review.review,
    ui.ui,
    repeatability.repeatability,
    progression.progression,
    composite.composite,
    predict.predict,
    freeze.freeze,
    diff.diff,
    export.export,
    forget.forget,
):
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # imports make millions of objects, and none is garbage
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {printable(error)}")
    finally:
        gc.freeze()  # or Python spends a second sweeping them on its way out
