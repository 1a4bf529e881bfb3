"""Every feature set and reader."""

from collections.abc import Iterable
from importlib import import_module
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
    "articulatory": "articulatory",
    "kinematics": "kinematics",
    "language": "language",
    "language_auto": "language",
}
READERS: dict[Modality, str] = {
    "audio": "audio",
    "movement": "movement",
    "transcript": "transcripts",
}


def feature_set(name: str) -> FeatureSet:
    found: FeatureSet = getattr(import_module(f"speechmart.features.{MODULES[name]}"), name.upper())
    return found


def reader(modality: Modality) -> Reader[Any, Any]:
    found: Reader[Any, Any] = import_module(f"speechmart.readers.{READERS[modality]}").READER
    return found


def chosen_sets(names: Iterable[str] | None) -> list[str]:
    """The sets that a study asks for, in the registry's order; by default all."""
    wanted = {name.strip().lower() for name in (MODULES if names is None else names)}
    if unknown := sorted(wanted - MODULES.keys()):
        raise InputError(
            f"study.toml: features.sets has no `{unknown[0]}`. Choose from {', '.join(MODULES)}."
        )
    return [name for name in MODULES if name in wanted]
