"""One recording cut from a cleaned file, with a verdict on each of its sensors."""

from collections import Counter

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from speechmart.problems import InputError, Problem
from speechmart.readers.base import Reading, Span
from speechmart.readers.movement.clean import CleanFile, CleanSensor, is_too_long
from speechmart.readers.movement.inspection import FROZEN_S, Mask, measured
from speechmart.readers.movement.resample import LATE, frames_between
from speechmart.readers.movement.signal import RATE_HZ, Movement
from speechmart.readers.movement.track import Floats
from speechmart.settings.movement import AXES

OVERHANG_S = 0.1  # a device's audio and movement end up to about 55 ms apart
MAX_MISSING_SHARE = 0.2
# What each fault is called in `null_reason`.
REASONS = {
    "unused_channel": "sensor has no data",
    "sensor_off": "sensor fell off",
    "sensor_jump": "sensor jumps",
    "sensor_frozen": "sensor is frozen",
    "sensor_gap": "sensor has gaps",
}
WRONG_POSITIONS = {"sensor_off", "sensor_jump", "sensor_frozen"}


def select(whole: CleanFile, span: Span | None) -> Reading[Movement]:
    start, end = _bounds(whole, span)
    inside = slice(*np.searchsorted(whole.times, [start - 1e-6, end - 1e-6]))
    frames = frames_between(start, min(end - 0.001, whole.times[-1]))
    cut = slice(frames.start - whole.frames.start, frames.stop - whole.frames.start)
    problems = whole.problems + _dropped_frames(whole.times[inside], whole.step_s)
    positions, faults = {}, {}
    for name, sensor in whole.sensors.items():
        positions[name] = sensor.position[cut]
        if fault := _fault(whole, sensor, inside, (start, end), positions[name]):
            code, what = fault
            faults[name] = REASONS[code]
            problems.append(
                Problem("error", code, f"{sensor.label} {what}; its features are NULL.")
            )
            if code in WRONG_POSITIONS:
                positions[name] = np.full_like(positions[name], np.nan)
        else:
            problems += _warnings(whole, sensor, inside)
    movement = Movement(whole.settings.axis_names, positions, faults)
    facts: dict[str, float | int | str | None] = {
        "movement_duration_s": round(end - start, 4),
        "movement_file_s": round(float(np.ptp(whole.times)) + whole.step_s, 4),
        "movement_rate_hz": round(1 / whole.step_s, 2),
    }
    times = np.array(frames) / RATE_HZ - (span[0] if span else 0)
    return Reading(movement, facts, problems, _rows(movement, times.round(6)))


def _bounds(whole: CleanFile, span: Span | None) -> Span:
    first, last = float(whole.times[0]), float(whole.times[-1]) + whole.step_s
    if span is None:
        return first, last
    start, end = max(span[0], first), min(span[1], last)
    if start >= end or span[0] < first - OVERHANG_S or last + OVERHANG_S < span[1] < np.inf:
        raise InputError(
            f"The phrase from {span[0]:g} to {span[1]:g} s lies outside the movement, "
            f"which runs from {first:.2f} to {last:.2f} s.",
            "bad_span",
        )
    return start, end


def _dropped_frames(times: Floats, step_s: float) -> list[Problem]:
    steps = np.diff(times) / step_s
    is_late = steps > LATE
    if not is_late.any():
        return []
    count = int((steps[is_late].round() - 1).sum())
    message = f"Dropped movement frames: {count:,}, the first after {_first(times, is_late)}."
    return [Problem("warning", "dropped_frames", message)]


def _fault(
    whole: CleanFile, sensor: CleanSensor, inside: slice, bounds: Span, position: Floats
) -> tuple[str, str] | None:
    """The code and description of the worst thing wrong, if the sensor cannot be used."""
    times, states, speeds = whole.times[inside], sensor.states[inside], sensor.speeds[inside]
    settings, step_s = whole.settings, whole.step_s
    if not (sensor.states == "OK").any():
        return "unused_channel", f"has no usable sample ({_tally(sensor.states)})"
    if (astray := sensor.is_astray[inside]).any():
        where = "far from where it began, or from the other sensors"
        return "sensor_off", f"seems to have fallen off: at {_first(times, astray)} it is {where}"
    if (jumps := speeds > settings.max_speed_mm_s).any():
        return "sensor_jump", f"jumps at {_first(times, jumps)}, at up to {speeds.max():,.0f} mm/s"
    frozen = sensor.is_frozen[inside]
    if frozen.any() and (frozen.all() or frozen.sum() * step_s >= FROZEN_S):
        return "sensor_frozen", f"repeats exactly one position from {_first(times, frozen)}"
    good = times[states == "OK"]
    edges = np.r_[bounds[0] - step_s, good, bounds[1]]
    gaps, why = np.diff(edges), _tally(states) or "dropped frames"
    if is_too_long(gaps, step_s, settings).any():
        at = gaps.argmax()
        lost = f"{(gaps[at] - step_s) * 1000:,.0f} ms from {edges[at] + step_s:.2f} s"
        return "sensor_gap", f"is missing for {lost}, too long to bridge ({why})"
    missing = 1 - (len(good) + 1) * step_s / (bounds[1] - bounds[0])
    if missing > MAX_MISSING_SHARE or not measured(position).any():
        return "sensor_gap", f"is missing for {max(missing, 0):.0%} of the time ({why})"
    return None


def _warnings(whole: CleanFile, sensor: CleanSensor, inside: slice) -> list[Problem]:
    problems = []
    if tally := _tally(sensor.states[inside]):
        message = f"{sensor.label}: samples left out, and bridged where possible ({tally})."
        problems.append(Problem("warning", "samples_not_ok", message))
    speeds = sensor.speeds[inside]
    if (abrupt := speeds > whole.settings.max_speed_mm_s / 2).any():
        message = (
            f"{sensor.label} moves abruptly, first at {_first(whole.times[inside], abrupt)} and at "
            f"up to {speeds.max():,.0f} mm/s; a glitch would raise its peak speed and jerk."
        )
        problems.append(Problem("warning", "sensor_abrupt", message))
    return problems


def _tally(states: NDArray[np.object_]) -> str:
    counts = Counter(states[states != "OK"]).most_common(5)
    return ", ".join(f"{state}: {count:,}" for state, count in counts)


def _first(times: Floats, found: Mask) -> str:
    return f"{times[found.argmax()]:.2f} s"


def _rows(movement: Movement, times: Floats) -> pa.Table:
    stacked = np.concatenate(list(movement.positions.values()))
    by_axis = dict(zip(movement.axes, stacked.T, strict=True))
    absent = np.full(len(stacked), np.nan)
    return pa.table(
        {
            "sensor": pa.array(np.repeat(list(movement.positions), len(times)), pa.string()),
            "time_s": np.tile(times, len(movement.positions)),
            **{f"{a}_mm": pa.array(by_axis.get(a, absent), from_pandas=True) for a in AXES},
        }
    )
