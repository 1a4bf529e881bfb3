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
) -> None:
    """Erase a participant from the warehouse, and keep later runs from taking them in."""
    from speechmart.api import PublishedStudy
    from speechmart.inventory.scan import take_inventory
    from speechmart.keys import canonical_id
    from speechmart.settings.load import load_study
    from speechmart.warehouse.forget import erase, forgotten_ids
    from speechmart.warehouse.layout import Layout

    layout, wanted = Layout(study), canonical_id(participant)
    with layout.ui_lock(), layout.lock(wait=False):
        settings, known = load_study(layout.study), forgotten_ids(layout)
        if meant := take_inventory(settings, known.__contains__).unclear_codes.get(wanted):
            raise InputError(
                f"{participant} could be {' or '.join(meant)}. Give the full ID or, if these are "
                "only spellings, first say under [ids] in study.toml whether they are one person."
            )
        sources = take_inventory(settings, wanted.__eq__).forgotten_paths
        if layout.published.exists():
            with PublishedStudy(study) as published:
                people = published.connection.execute("from participants").fetchall()
            known.update(canonical_id(name) for name, *_ in people)
            sharing = [
                name
                for name, cohort, *_ in people
                if canonical_id(name.removeprefix(f"{cohort}-")) == wanted != canonical_id(name)
            ]
            if sharing:
                raise InputError(
                    f"{participant} could be {' or '.join(sharing)}. Give the full ID."
                )
        # Old releases and batches may still hold someone whose files have gone.
        if not sources and wanted not in known:
            say(f"{participant} is in neither the study's files nor its latest release.")
            if yes:
                raise InputError("Check the ID. To erase it all the same, leave out --yes.")
        if not yes:
            typer.confirm(
                f"Erase {participant} from {layout.root}, with all old releases, stored models "
                "and run history? This cannot be undone.",
                abort=True,
            )
        erase(layout, participant)
        say(f"Erased {participant}, and listed them in {layout.forgotten}.")
        if sources:
            say("Delete these source files yourself; in shared sheets, only their rows:")
            for path in sources:
                say(f"  {path}")
        say("Exports and backups are also yours to delete.\nRebuilding the warehouse.")
        run(study)
