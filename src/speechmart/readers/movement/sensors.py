"""From the study's names for sensors and axes to a file's channels and coordinates."""

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import InputError
from speechmart.readers.movement.track import Channel, Floats, Track
from speechmart.settings.movement import AXES, MovementOptions

MAX_POSITION_MM = 10_000  # beyond any field: NDI's mark for "missing", or damage


def find_channel(track: Track, wanted: int | str, role: str) -> Channel:
    named = [c for c in track.channels if c.name.casefold() == str(wanted).strip().casefold()]
    numbered = [c for c in track.channels if str(c.number) == str(wanted).strip()]
    if found := named or numbered:
        return found[0]
    listed = ", ".join(
        f"{c.number} = {c.name}" + ("" if _has_position(c).any() else " (no data)")
        for c in track.channels[:64]
    )
    raise InputError(
        f"There is no channel {wanted!r} for {role}; the file has {listed}.", "unknown_sensor"
    )


def millimetres(track: Track, channel: Channel, settings: MovementOptions) -> Floats:
    """The channel's positions, with NaN in each frame that has no real one."""
    scale = settings.mm_per_unit or track.mm_per_unit
    if scale is None:
        raise InputError("mngu0 files do not state their unit; set mm_per_unit, 10 for cm.")
    position = np.where(_has_position(channel)[:, None], channel.position, np.nan) * scale
    position[(np.abs(position) > MAX_POSITION_MM).any(axis=1)] = np.nan
    return position


def _has_position(channel: Channel) -> NDArray[np.bool_]:
    """Carstens writes zeros for an unused channel. A lone zero in one column is only a value."""
    is_zero = (channel.position == 0).all(axis=1)
    is_unused = is_zero if channel.position.shape[1] == 3 else is_zero.all()
    return np.asarray((np.abs(channel.position) < 1e20).all(axis=1) & ~is_unused)


def orient(position: Floats, track: Track, channel: Channel, settings: MovementOptions) -> Floats:
    """Columns in the order of `settings.axis_names`."""
    has = ", ".join(channel.coordinates)
    self_named = {axis: axis for axis in AXES} if set(channel.coordinates) <= set(AXES) else None
    axes = settings.axes or track.axes or self_named
    if axes is None:
        raise InputError(
            f"The file does not say which way its coordinates ({has}) point; "
            'set axes, as in axes = { lateral = "x", vertical = "y", forward = "z" }.',
            "unknown_axis",
        )
    columns = []
    for axis in settings.axis_names:
        source = axes[axis].lstrip("+-").removeprefix("p")  # mngu0 says px, py and pz
        if source not in channel.coordinates:
            raise InputError(
                f"There is no coordinate {source!r} for the {axis} axis; {channel.name} has {has}. "
                "Set axes, and leave out any that the file lacks.",
                "unknown_axis",
            )
        sign = -1 if axes[axis].startswith("-") else 1
        columns.append(sign * position[:, channel.coordinates.index(source)])
    return np.column_stack(columns)
