import codecs
import shutil
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from speechmart.cli.arguments import HERE, ReleaseOption, StudyOption
from speechmart.cli.output import say, write_frame
from speechmart.problems import InputError

if TYPE_CHECKING:
    import pandas as pd

    from speechmart.api import PublishedStudy

DEFAULT_OUTPUT = Path("speechmart-export.duckdb")


class Level(StrEnum):
    recording = "recording"
    session = "session"


def export(
    output: Annotated[
        Path,
        typer.Argument(
            help="The file to write. .duckdb: every table, self-contained. "
            ".parquet: the features, long. .csv: the features, wide."
        ),
    ] = DEFAULT_OUTPUT,
    study: StudyOption = HERE,
    level: Annotated[
        Level, typer.Option(help="For .parquet and .csv: each recording, or session means.")
    ] = Level.recording,
    sets: Annotated[
        list[str] | None,
        typer.Option("--set", help="For .parquet and .csv: only this feature set."),
    ] = None,
    participants: Annotated[
        bool, typer.Option("--participants", help="For .csv: add the participants' columns.")
    ] = False,
    scores: Annotated[
        bool, typer.Option("--scores", help="For .csv: add each session's scores.")
    ] = False,
    release: ReleaseOption = None,
    deidentify: Annotated[
        bool, typer.Option("--deidentify", help="A copy for people outside the study.")
    ] = False,
    keep: Annotated[
        list[str] | None,
        typer.Option(help="With --deidentify: also share this participant column or score."),
    ] = None,
    textgrids: Annotated[
        bool,
        typer.Option("--textgrids", help="Write a folder of TextGrids: aligned words and phones."),
    ] = False,
) -> None:
    """Write the latest release, or a frozen one, to one portable file."""
    from speechmart.api import PublishedStudy
    from speechmart.warehouse import export
    from speechmart.warehouse.frozen import frozen_database
    from speechmart.warehouse.layout import replacing
    from speechmart.warehouse.release import self_contained
    from speechmart.warehouse.textgrids import write_textgrids

    if textgrids:
        if sets or level != Level.recording or participants or scores or deidentify or keep:
            raise InputError("--textgrids goes only with --study and --release.")
        folder = Path("speechmart-textgrids") if output == DEFAULT_OUTPUT else output
        if folder.exists():
            raise InputError(f"{folder} exists. Delete it, or choose another name.")
        with PublishedStudy(study, release) as published:
            say(f"Wrote {write_textgrids(published.connection, folder):,} TextGrids in {folder}.")
        return
    kind, described = output.suffix.lower(), output.with_suffix(".dictionary.csv")
    if kind not in (".duckdb", ".parquet", ".csv"):
        raise InputError(f"{output}: end the name in .duckdb, .parquet or .csv.")
    if kind == ".duckdb" and (sets or level != Level.recording):
        raise InputError("A .duckdb export holds everything. --set and --level suit the others.")
    if kind != ".csv" and (participants or scores):
        raise InputError("--participants and --scores suit a .csv. A .duckdb holds both already.")
    if keep and not deidentify:
        raise InputError("--keep goes with --deidentify. Without it, nothing is left out.")
    if output.exists():
        raise InputError(f"{output} exists. Delete it, or choose another name.")
    if kind == ".csv" and described.exists() and not _is_dictionary(described):
        raise InputError(f"{described} exists. Delete it, or choose another name.")
    if not output.parent.is_dir():
        raise InputError(f"There is no folder {output.parent}.")
    with ExitStack() as stack:
        published = stack.enter_context(PublishedStudy(study, release))
        partial, source = stack.enter_context(replacing(output)), published.connection
        notes = []
        if deidentify and kind == ".duckdb":
            notes = _deidentify(published, keep or [], partial, None)
        elif deidentify:
            from speechmart.warehouse.connection import connect

            copy = Path(stack.enter_context(TemporaryDirectory()), "shared.duckdb")
            needed = export.tables_needed(level.value if kind == ".parquet" else "recording")
            notes = _deidentify(published, keep or [], copy, needed)
            source = stack.enter_context(connect(copy, read_only=True))
        elif kind == ".duckdb" and release:
            shutil.copyfile(frozen_database(published.layout, release), partial)
        elif kind == ".duckdb":
            self_contained(published.layout, partial)
        if kind == ".parquet":
            export.long_parquet(source, level.value, sets, partial)
        elif kind == ".csv":
            values = export.wide(source, level.value, sets)
            table = export.with_context(source, values, participants, scores)
            _write_csv(partial, table)
            _write_csv(described, export.dictionary(source, list(table.columns)))
    say(f"Wrote {output}" + (f", and its data dictionary {described}." if kind == ".csv" else "."))
    for note in notes:
        say(note)


def _write_csv(path: Path, table: "pd.DataFrame") -> None:
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # as Excel needs
        write_frame(file, table)


def _is_dictionary(path: Path) -> bool:
    """One that an earlier export wrote may be replaced."""
    from speechmart.warehouse.export import DICTIONARY

    with path.open("rb") as file:
        return file.readline() == codecs.BOM_UTF8 + ",".join(DICTIONARY).encode() + b"\n"


def _deidentify(
    published: "PublishedStudy", keep: list[str], path: Path, tables: list[str] | None
) -> list[str]:
    """Writes the database, and returns what the person who shares it should know."""
    from speechmart.warehouse.deidentify import Deidentifier
    from speechmart.warehouse.forget import forgotten_ids
    from speechmart.warehouse.redaction import spellings_in
    from speechmart.warehouse.sharing_key import shared_ids

    layout, release = published.layout, published.connection
    if spellings_in(release, forgotten_ids(layout)):
        raise InputError(
            "This release still holds a forgotten participant. Run the study or, for a frozen "
            "release, `speechmart forget ID --frozen`."
        )
    people = release.execute("select participant_id from participants order by 1").fetchall()
    copy = Deidentifier(release, shared_ids(layout, [name for (name,) in people]), keep)
    copy.write(path, tables)
    return [
        f"The key to its IDs is {layout.sharing_key}. Keep it, and never send it with the export.",
        *copy.cautions(),
        "Voice features can still identify a person. Share them under a data-use agreement.",
    ]
