from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, StudyArgument
from speechmart.cli.output import say
from speechmart.cli.status import summarise


def run(
    study: StudyArgument = HERE,
    participant: Annotated[
        list[str] | None, typer.Option("--afresh-participant", help="Extract this person again.")
    ] = None,
    feature_set: Annotated[
        list[str] | None, typer.Option("--afresh-set", help="Extract this feature set again.")
    ] = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again where a worker crashed or a step failed.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(help="Extract on the Dask cluster at this address.")
    ] = None,
    allow_removal: Annotated[
        bool, typer.Option("--allow-removal", help="Publish although many source files have gone.")
    ] = False,
) -> None:
    """Bring the warehouse up to date."""
    from speechmart.api import PublishedStudy
    from speechmart.pipelines.run import ReportError, run_study

    try:
        extracted = run_study(
            study,
            afresh_participants=participant or (),
            afresh_feature_sets=feature_set or (),
            retry=retry,
            scheduler=scheduler,
            allow_removal=allow_removal,
        )
    except KeyboardInterrupt:
        say("Interrupted. What was extracted is kept for the next run.")
        raise
    except ReportError as error:
        say(f"Published. {error}")
    else:
        if extracted is None:
            say("Nothing has changed since the last run.")
        else:
            say(f"Published. Extracted {extracted:,} recording{'' if extracted == 1 else 's'}.")
            say(f"Report: {study / 'warehouse' / 'report.html'}")
    with PublishedStudy(study) as published:
        summarise(published)
