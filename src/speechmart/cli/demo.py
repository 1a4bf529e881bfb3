from pathlib import Path
from typing import Annotated

import typer

from speechmart.cli.output import print_rows, say
from speechmart.cli.run import run

QUERY = (
    "select task, feature, n_per_arm, round(months_to_detect, 1) as months_to_detect "
    "from endpoints where cohort = 'dysarthric' and finding = 'changes' "
    "and feature_set in ('clinical', 'kinematics') order by n_per_arm_high limit 8"
)


def demo(
    folder: Annotated[Path, typer.Argument(help="Where to write it.", metavar="[DIR]")] = Path(
        "speechmart-demo"
    ),
    files_only: Annotated[
        bool, typer.Option("--files-only", help="Write only the tutorial's recordings and sheets.")
    ] = False,
) -> None:
    """Write a synthetic study and run it."""
    import shlex

    from speechmart.api import PublishedStudy
    from speechmart.demo.study import write_demo, write_tutorial_files

    say(f"Writing a synthetic study to {folder}. No real person was recorded.")
    if files_only:
        write_tutorial_files(folder)
        return
    write_demo(folder)
    run(folder)
    say("\nThe measures that follow the synthetic disease best, and the trial that each needs:")
    with PublishedStudy(folder) as published:
        result = published.connection.execute(QUERY)
        print_rows([column for column, *_ in result.description], result.fetchall())
    where = shlex.quote(str(folder))
    say(f'\nTry:\n  speechmart sql --study {where} "{QUERY}"')
    say(f"  speechmart review {where}\n  speechmart ui {where}")
