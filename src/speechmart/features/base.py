"""What every feature set provides."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from speechmart.inventory.recording import ListedRecording, Modality
from speechmart.problems import Problem
from speechmart.readers.base import Options

if TYPE_CHECKING:
    import pyarrow as pa

    from speechmart.settings.study import Study

T = TypeVar("T")


@dataclass(frozen=True)
class Feature:
    """One row of `feature_catalog`."""

    name: str
    category: str
    unit: str
    description: str
    reference: str | None = None  # where the definition is published
    sensor: str | None = None
    axis: str | None = None
    articulator: str | None = None  # lips, tongue or other
    fidelity: str | None = None  # same, approximate or substitute
    paper_name: str | None = None


@dataclass
class Values:
    """One recording's values in catalogue order. Anything not finite is stored as NULL."""

    values: NDArray[np.float64]
    reasons: dict[int, str] = field(default_factory=dict)  # why NULL, by position
    problems: list[Problem] = field(default_factory=list)
    facts: dict[str, float | int | str | None] = field(default_factory=dict)  # such as coverage
    rows: dict[str, "pa.Table"] = field(default_factory=dict)  # for the set's `tables`, by name

    @classmethod
    def from_named(cls, catalog: Sequence[Feature], named: Mapping[str, float | str]) -> "Values":
        """From each feature's number, or the reason why it has none."""
        found = [named[feature.name] for feature in catalog]
        return cls(
            np.array([np.nan if isinstance(value, str) else value for value in found], float),
            {position: value for position, value in enumerate(found) if isinstance(value, str)},
        )


@dataclass
class Sample:
    """One recording's decoded signals, handed to each feature set in turn."""

    signals: dict[Modality, Any]
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    model: Any = None  # what the set's `load_model` returned
    prompt: str | None = None  # the English words to listen for, if there are any
    start_s: float = 0  # where the signals start in their files
    set_names: tuple[str, ...] = ()  # the sets that will be asked for, so that they can share work
    _results: dict[Hashable, object] = field(default_factory=dict)

    def once(self, analyse: Callable[..., T], *arguments: Hashable) -> T:
        """`analyse(self, *arguments)`, shared by every set that asks for it."""
        key = (analyse, arguments)
        if key not in self._results:
            self._results[key] = analyse(self, *arguments)
        return cast(T, self._results[key])


@dataclass(frozen=True)
class FeatureSet:
    """A named group of features. Its module imports heavy libraries only when they are used."""

    name: str
    description: str
    version: int  # raise it when the same input would give other values
    libraries: tuple[str, ...]
    needs: Modality
    # All that changes the values, apart from the signals; None where the set does not apply.
    options: Callable[["Study", ListedRecording], Options | None]
    catalog: Callable[[Options], Sequence[Feature]]
    extract: Callable[[Sample, Options], Values]
    also_uses: tuple[Modality, ...] = ()
    # Runs once on the coordinator. The bytes join the content key and travel to the workers.
    attachments: Callable[["Study"], Mapping[str, bytes]] = lambda study: {}
    # Runs once a worker, on the attachments. Sets with the same function and attachments share it.
    load_model: Callable[[Mapping[str, bytes]], Any] | None = None
    is_default: bool = True  # or a study has to name it under [features]
    group: str | None = None  # of model inputs; by default, that of the modality that it needs
    tables: tuple[Path, ...] = ()  # the YAML file of each table that `Values.rows` fills
