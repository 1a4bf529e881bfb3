from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, StudyOption
from speechmart.cli.output import say


def freeze(
    name: Annotated[str, typer.Argument(help="A name for it, such as paper-v1.")],
    study: StudyOption = HERE,
) -> None:
    """Keep the latest release for good, with its report, models and settings."""
    from speechmart.api import PublishedStudy
    from speechmart.warehouse import frozen
    from speechmart.warehouse.inputs import changes_since_release

    with PublishedStudy(study) as published:
        layout = published.layout
    folder = frozen.freeze(layout, name)
    size_mb = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6
    say(f"Froze the latest release as {name}, in {folder} ({size_mb:,.1f} MB).")
    if changes := changes_since_release(layout):
        say(f"It lacks what has changed since the last run: {'; '.join(changes.in_words())}.")
    say(f"`--release {name}` reads it, and `speechmart diff {name}` says what changes from now on.")
