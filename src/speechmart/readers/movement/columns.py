"""Sensors from column names such as `TT_x`, `Ch3_Z`, `T1_py` or `UL vertical (mm)`."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from speechmart.problems import InputError
from speechmart.readers.movement.track import Channel, Floats
from speechmart.settings.movement import AXES

MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000}
MAX_NAME_CHARACTERS = 200
_COORDINATE = rf"(?P<coordinate>[xyz]|{'|'.join(AXES)})"
_UNIT = r"(?:[ _.(\[]+(?P<unit>mm|cm|m)[)\]]?)?"
# In order of trust: where `TT_x` is found, a column called `index` is no sensor.
_SPELLINGS = (
    rf"(?P<sensor>.+?)[ _.:-]+p?{_COORDINATE}{_UNIT}",
    rf"{_COORDINATE}[ _.:-]+(?P<sensor>.+?){_UNIT}",
    rf"(?!index$)(?P<sensor>\w+?){_COORDINATE}{_UNIT}",
    rf"{_COORDINATE}(?P<sensor>\d+){_UNIT}",
)


def channels_from_columns(names: Sequence[str], column: Callable[[int], Floats]) -> list[Channel]:
    """Numbered in order of first appearance. Columns that name no coordinate are not read."""
    names = [name if len(name) <= MAX_NAME_CHARACTERS else "" for name in names]
    for spelling in _SPELLINGS:
        matches = [re.fullmatch(spelling, name.strip(), re.IGNORECASE) for name in names]
        if any(matches):
            break
    else:
        shown = ", ".join(name[:30] for name in names[:8])
        raise InputError(f"No column names a sensor and coordinate, as TT_x does; it has {shown}.")
    labels: dict[str, str] = {}
    sensors: dict[str, dict[str, Floats]] = {}
    for index, match in enumerate(matches):
        if match:
            label = labels.setdefault(match["sensor"].lower(), match["sensor"])
            found, coordinate = sensors.setdefault(label, {}), match["coordinate"].lower()
            if coordinate in found:
                raise InputError(f"Two columns hold {coordinate} of {label}.")
            found[coordinate] = column(index) * MM_PER_UNIT[(match["unit"] or "mm").lower()]
    return [_channel(number, *sensor) for number, sensor in enumerate(sensors.items(), 1)]


def _channel(number: int, label: str, columns: dict[str, Floats]) -> Channel:
    """An empty column beside filled ones is a coordinate that was not recorded."""
    filled = [name for name, values in columns.items() if np.isfinite(values).any()]
    names = tuple(sorted(filled or columns))
    return Channel(number, label, names, np.column_stack([columns[name] for name in names]))
