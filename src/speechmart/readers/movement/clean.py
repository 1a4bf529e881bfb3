"""A whole file made ready: the study's sensors, head-corrected, inspected and smoothed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import InputError, Problem
from speechmart.readers.movement import head, inspection
from speechmart.readers.movement.inspection import Mask, measured
from speechmart.readers.movement.resample import LATE, frames_between, smooth
from speechmart.readers.movement.sensors import find_channel, millimetres, orient
from speechmart.readers.movement.track import Channel, Floats, Track
from speechmart.settings.movement import MovementOptions, find_lips

NO_HEAD = "reference sensors missing or loose"
WRONG_WAY_MM = 5.0


@dataclass(frozen=True)
class CleanSensor:
    label: str  # for messages
    position: Floats  # at the file's `frames`
    # The rest are at the device's `times`.
    states: NDArray[np.object_]  # OK, or why the sample is not used
    speeds: Floats
    is_frozen: Mask
    is_astray: Mask


@dataclass(frozen=True)
class CleanFile:
    settings: MovementOptions
    times: Floats
    step_s: float
    frames: range  # at 100 Hz, counted from time 0
    sensors: dict[str, CleanSensor]
    problems: list[Problem]


def clean(track: Track, settings: MovementOptions) -> CleanFile:
    times, steps = track.times, np.diff(track.times)
    step_s = float(steps[steps <= LATE * np.median(steps)].mean())
    channels = _channels(track, settings)
    raw = {name: millimetres(track, channel, settings) for name, channel in channels.items()}
    corrected, head_problems = _correct_head(track, channels, raw, settings)
    positions = {name: orient(corrected[name], track, channels[name], settings) for name in raw}
    in_mouth = [name for name in raw if settings.articulator(name) != "other"]
    astray = inspection.strayed(times, positions, in_mouth, settings.max_drift_mm)
    frames = frames_between(times[0], times[-1])
    sensors = {}
    for name, channel in channels.items():
        speeds = inspection.speeds(times, positions[name], step_s)
        sensors[name] = CleanSensor(
            f"{name} (channel {channel.number})",
            _smooth_stretches(times, positions[name], speeds, step_s, settings),
            _states(channel, raw[name], positions[name]),
            speeds,
            inspection.frozen(times, raw[name]),
            astray[name],
        )
    problems = track.problems + head_problems + _check_direction(positions, settings.axis_names)
    return CleanFile(settings, times, step_s, frames, sensors, problems)


def is_too_long(gap_s: Floats, step_s: float, settings: MovementOptions) -> Mask:
    """`gap_s` runs from one measured sample to the next."""
    return gap_s > max(settings.max_gap_s + 1.25 * step_s, LATE * step_s)


def _channels(track: Track, settings: MovementOptions) -> dict[str, Channel]:
    channels = {name: find_channel(track, at, name) for name, at in settings.sensors.items()}
    owners: dict[int, str] = {}
    for name, channel in channels.items():
        if (owner := owners.setdefault(channel.number, name)) != name:
            message = f"`sensors` gives channel {channel.number} to both {owner} and {name}."
            raise InputError(message, "unknown_sensor")
    return channels


def _states(channel: Channel, raw: Floats, corrected: Floats) -> NDArray[np.object_]:
    states = np.full(len(raw), "OK", object) if channel.states is None else channel.states.copy()
    states[(states == "OK") & ~measured(raw)] = "no position"
    states[(states == "OK") & ~measured(corrected)] = NO_HEAD
    return states


def _correct_head(
    track: Track, sensors: dict[str, Channel], raw: dict[str, Floats], settings: MovementOptions
) -> tuple[dict[str, Floats], list[Problem]]:
    if not settings.reference:
        return raw, []
    channels = [find_channel(track, wanted, "a reference") for wanted in settings.reference]
    layouts = {channel.coordinates for channel in (*channels, *sensors.values())}
    if len(layouts) > 1 or len(channels[0].coordinates) != 3:
        raise InputError("Head correction needs the same three coordinates for every sensor.")
    points = [millimetres(track, channel, settings) for channel in channels]
    doubts = []
    if len(channels) > 1:
        pose = head.from_points(np.stack(points, axis=1))
    elif (quaternions := channels[0].rotation) is not None:
        pose = head.from_rotation(points[0], quaternions)
        if not np.nan_to_num(quaternions[:, 3]).any() and measured(points[0]).any():
            doubts.append("the reference seems to have five degrees of freedom, so roll remains")
    else:
        raise InputError("One reference with no rotation cannot fix the head; name three.")
    corrected = {name: pose.remove(position) for name, position in raw.items()}
    if len(channels) == 1 and _is_relative(np.stack(list(raw.values())), points[0]):
        doubts.append("the device seems to have done it already; if so, leave out `reference`")
    return corrected, [
        Problem("warning", "head_correction", f"Head correction: {d}.") for d in doubts
    ]


def _is_relative(sensors: Floats, reference: Floats) -> bool:
    """A mouth lies nearer to its forehead than to the field's origin, unless they are one."""
    nearer = np.linalg.norm(sensors - reference, axis=2) - np.linalg.norm(sensors, axis=2)
    return bool(np.nansum(nearer) > 0)


def _smooth_stretches(
    times: Floats, position: Floats, speeds: Floats, step_s: float, settings: MovementOptions
) -> Floats:
    """Nothing is interpolated or filtered across a long gap or a jump."""
    frames = frames_between(times[0], times[-1])
    result = np.full((len(frames), position.shape[1]), np.nan)
    kept = np.flatnonzero(measured(position))
    breaks = is_too_long(np.diff(times[kept]), step_s, settings)
    breaks |= speeds[kept[1:]] > settings.max_speed_mm_s
    for stretch in np.split(kept, np.flatnonzero(breaks) + 1):
        if len(stretch) > 1 and (own := frames_between(*times[stretch[[0, -1]]])):
            values = smooth(times[stretch], position[stretch], step_s, settings.low_pass_hz)
            result[own.start - frames.start : own.stop - frames.start] = values
    return result


def _check_direction(positions: dict[str, Floats], axes: list[str]) -> list[Problem]:
    upper, lower = find_lips(positions)
    if not upper or not lower or "vertical" not in axes:
        return []
    apart = positions[upper] - positions[lower]
    apart = apart[measured(apart)]
    if not len(apart):
        return []
    typical = np.median(apart, axis=0)
    height, distance = typical[axes.index("vertical")], np.linalg.norm(typical)
    if distance < WRONG_WAY_MM or height > 0.3 * distance:
        return []
    message = f"{upper} is not above {lower} on the vertical axis; check sensors and axes."
    return [Problem("warning", "axes_in_doubt", message)]
