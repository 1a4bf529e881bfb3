from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, StudyArgument


def composite(
    study: StudyArgument = HERE,
    cohort: Annotated[str | None, typer.Option(help="The cohort that it was learned in.")] = None,
    task: Annotated[str | None, typer.Option(help="The task whose features it weighs.")] = None,
    name: Annotated[str, typer.Option(help="What to call it.")] = "composite",
) -> None:
    """Print a learned composite endpoint, to fix it in another study's study.toml."""
    import sys

    from speechmart.api import PublishedStudy
    from speechmart.endpoints.composite import learned_composite, to_toml
    from speechmart.problems import InputError

    with PublishedStudy(study) as published:
        if "composite_weights" not in set(published.sql("show tables").name):
            raise InputError("this release has no endpoint tables; `speechmart run` makes them")
        weights = published.sql("from composite_weights order by share desc, feature")
    text = to_toml(learned_composite(weights, name or "composite", cohort, task))
    sys.stdout.buffer.write(f"\n{text}".encode())  # the blank line makes it safe to append
