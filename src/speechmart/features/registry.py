"""Every feature set and reader."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from speechmart.features.base import FeatureSet
from speechmart.inventory.recording import Modality
from speechmart.problems import InputError
from speechmart.readers.base import Reader

# A set's name, and the module that defines it under that name in capitals.
MODULES = {
    "egemaps": "egemaps",
    "emo_large": "emo_large",
    "praat": "praat",
    "compare": "compare",
    "clinical": "clinical",
    "aligned": "aligned",
    "articulatory": "articulatory",
    "kinematics": "kinematics",
    "language": "language",
    "language_auto": "language",
    "recognition": "recognition",
    "embedding": "recognition",
}
READERS: dict[Modality, str] = {
    "audio": "audio",
    "movement": "movement",
    "transcript": "transcripts",
}


@cache
def _entry_points() -> dict[str, EntryPoint]:
    """speechmart's own sets, and then those that other installed packages offer."""
    own = {n: EntryPoint(n, f"speechmart.features.{m}:{n.upper()}", "") for n, m in MODULES.items()}
    others = sorted(entry_points(group="speechmart.feature_sets"), key=lambda point: point.name)
    return own | {point.name.lower(): point for point in others if point.name.lower() not in own}


def set_names() -> list[str]:
    return list(_entry_points())


@cache
def feature_set(name: str) -> FeatureSet:
    found: FeatureSet = _entry_points()[name].load()
    if found.name != name:
        raise TypeError(f"The entry point `{name}` gives a feature set named `{found.name}`.")
    return found


def row_tables() -> dict[str, Path]:
    """The YAML file of each table of rows that some set writes, by the table's name."""
    return {path.stem: path for name in set_names() for path in feature_set(name).tables}


def reader(modality: Modality) -> Reader[Any, Any]:
    found: Reader[Any, Any] = import_module(f"speechmart.readers.{READERS[modality]}").READER
    return found


def chosen_sets(names: Iterable[str] | None) -> list[str]:
    """The sets that a study asks for, in the registry's order; with no names, the default ones."""
    if names is None:
        return [name for name in set_names() if feature_set(name).is_default]
    wanted, known = {name.strip().lower() for name in names}, set_names()
    if unknown := sorted(wanted.difference(known)):
        raise InputError(
            f"study.toml: features.sets has no `{unknown[0]}`. Choose from {', '.join(known)}."
        )
    return [name for name in known if name in wanted]
