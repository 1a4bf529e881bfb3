"""The paths that a study reads, listed quickly enough to ask before every run."""

from collections.abc import Callable
from pathlib import Path

from speechmart.inventory.files import Files, is_audio, sas_catalogs
from speechmart.keys import id_in_path
from speechmart.problems import InputError
from speechmart.settings.patterns import Pattern, is_pattern, tidy_path
from speechmart.settings.sources import FileSource
from speechmart.settings.study import Study


def watched_paths(study: Study, forgotten: Callable[[str], bool] = lambda _: False) -> list[Path]:
    """The folders and files whose change could change a result. They need not exist."""
    sheets = [*study.participants, *study.sessions, *study.exclusions, *study.assessments]
    roots: list[str] = []
    paths: list[str | None] = []
    for source in [*study.file_sources, *study.phrases, *sheets, *study.feature_tables]:
        if source.path and is_pattern(source.path):
            roots.append(Pattern(source.path).root)
        elif source.path:
            paths += [source.path, *sas_catalogs(source.path)]
    paths += [study.language.norms, "review.csv"]
    for export in study.redcap:
        paths += [export.data, export.dictionary, export.arms_path]
    for source in study.file_sources:
        if source.manifest:
            paths += [source.manifest, *_listed_files(study, source, forgotten)]
    if study.recordings and "" not in roots:
        strays = filter(is_audio, Files(study.folder).nearby(roots))
        paths += [path for path in strays if not id_in_path(path, forgotten)]
    named = [study.folder / tidy_path(path) for path in paths if path]
    return list(dict.fromkeys([study.folder / root for root in roots] + named))


def _listed_files(study: Study, source: FileSource, forgotten: Callable[[str], bool]) -> list[str]:
    from speechmart.inventory.roster import Roster
    from speechmart.inventory.sheets import list_manifest

    try:
        listing = list_manifest(study, source)
        listing.read_times()
    except InputError:
        return []  # the run will say what is wrong
    Roster(study.ids, forgotten).identify([listing], [], [])
    return [entry.path for entry in listing.entries if entry.path != "."]
