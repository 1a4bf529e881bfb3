from typing import Annotated

import typer

from speechmart.cli.arguments import HERE, StudyOption
from speechmart.cli.output import say
from speechmart.cli.run import run
from speechmart.problems import InputError


def forget(
    participant: Annotated[str, typer.Argument(help="The participant's ID.")],
    study: StudyOption = HERE,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    frozen: Annotated[
        bool, typer.Option("--frozen", help="Erase them from frozen releases too.")
    ] = False,
) -> None:
    """Erase a participant from the warehouse, and keep later runs from taking them in."""
    from speechmart.warehouse.forget import erase, finish_erasure, foreign_files
    from speechmart.warehouse.layout import Layout
    from speechmart.warehouse.traces import find_traces

    layout = Layout(study)
    with layout.ui_lock(), layout.lock(wait=False):
        finish_erasure(layout)
        traces = find_traces(layout, participant)
        holding = ", ".join(traces.frozen)
        # Old releases and batches may still hold someone whose files have gone.
        if not traces.is_known:
            say(f"{participant} is in neither the study's files nor its releases.")
            if yes:
                raise InputError("Check the ID. To erase it all the same, leave out --yes.")
        if holding:
            fate = "They lose this person's rows, their reports and their models."
            say(f"Frozen releases that hold {participant}: {holding}. {fate if frozen else ''}")
        if not yes:
            typer.confirm(
                f"Erase {participant} from {layout.root}, with all unfrozen releases, stored "
                "models and run history? This cannot be undone.",
                abort=True,
            )
        erase(layout, traces.names, frozen)
        remains = bool(holding) and not frozen
        if remains:
            say(f"Listed {participant} in {layout.forgotten}, and removed them from unfrozen data.")
        else:
            say(f"Erased {participant}, and listed them in {layout.forgotten}.")
        for title, paths in {
            "Delete these source files yourself; of shared sheets, their rows:": traces.sources,
            "These files may be theirs or someone else's. Check them:": traces.doubtful,
            "speechmart did not write these. Check them:": list(map(str, foreign_files(layout))),
        }.items():
            if paths:
                say("\n  ".join([title, *paths]))
        say("Exports and backups are also yours to delete.")
        if traces.shared_id:
            say(f"In de-identified exports they are {traces.shared_id}. The key no longer says so.")
        say("Rebuilding the warehouse.")
        try:
            run(study)
        finally:
            if remains:
                say(
                    f"The erasure is not finished: {participant} is still in the frozen {holding}. "
                    f"`speechmart forget {participant} --frozen` erases them there too."
                )
    if remains:
        raise typer.Exit(1)
