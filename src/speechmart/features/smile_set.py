"""What the acoustic sets that come from openSMILE have in common."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from speechmart.features import smile
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.readers.base import Options

UNVOICED = "no voiced frames"
TOO_SHORT = "too short to analyse"
LONGEST_SHARED_S = 300  # a shared pass holds the contours of all its sets in memory at once

_CONFIGS: dict[str, Callable[[], str]] = {}  # of the sets that have been loaded, by name


def _sharing_with(name: str, sample: Sample) -> tuple[str, ...]:
    """The sets that are measured in one pass with this one, itself included."""
    audio = sample.signals["audio"]
    if name not in sample.set_names or len(audio.samples) > LONGEST_SHARED_S * audio.rate:
        return (name,)
    return tuple(each for each in sample.set_names if each in _CONFIGS)


def _run(sample: Sample, names: tuple[str, ...]) -> dict[str, NDArray[np.float64]]:
    """The values of these sets, from one pass through the audio."""
    audio, configs = sample.signals["audio"], tuple(_CONFIGS[name]() for name in names)
    return dict(zip(names, smile.run_together(configs, audio.samples, audio.rate), strict=True))


def smile_set(
    name: str,
    description: str,
    version: int,
    config: Callable[[], str],
    feature: Callable[[str], Feature],
    voicing: tuple[int, str],
    needs_voice: Callable[[str], bool],
) -> FeatureSet:
    """A feature set from a configuration.

    With nothing voiced, openSMILE gives 0 for pitch and all that rests on it. The feature whose
    position and name are `voicing` is 0 only then, and those that `needs_voice` picks become NULL.
    The position is stated because asking openSMILE for the names would slow each worker's start.
    """
    _CONFIGS[name] = config

    @cache
    def catalog() -> tuple[Feature, ...]:
        assert smile.names(config()).index(voicing[1]) == voicing[0]
        return tuple(map(feature, smile.names(config())))

    @cache
    def needing_voice() -> list[int]:
        return [n for n, name in enumerate(smile.names(config())) if needs_voice(name)]

    def extract(sample: Sample, options: Options) -> Values:
        values = sample.once(_run, _sharing_with(name, sample))[name].copy()
        if np.isnan(values).all():
            return Values(values, dict.fromkeys(range(len(values)), TOO_SHORT))
        if values[voicing[0]] != 0:
            return Values(values)
        values[needing_voice()] = np.nan
        return Values(values, dict.fromkeys(needing_voice(), UNVOICED))

    return FeatureSet(
        name=name,
        description=description,
        version=version,
        libraries=("opensmile",),
        needs="audio",
        options=lambda study, recording: {},
        catalog=lambda options: catalog(),
        extract=extract,
    )
