"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from speechmart.cli.output import Format

HERE = Path()
_STUDY = "The folder with study.toml."
StudyArgument = Annotated[Path, typer.Argument(help=_STUDY, metavar="[STUDY]")]
StudyOption = Annotated[Path, typer.Option("--study", help=_STUDY)]
ReleaseOption = Annotated[
    str | None, typer.Option("--release", help="Read this frozen release, and not the latest.")
]
FormatOption = Annotated[Format, typer.Option("--format", help="How to print the rows.")]


def option(panel: str, metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def column_option(help: str) -> Any:
    return option("Columns", "COL", help)
