"""What a person would look for in a plot: the samples at which a sensor cannot be believed."""

import numpy as np
from numpy.typing import NDArray

from speechmart.readers.movement.track import Floats

Mask = NDArray[np.bool_]

SPEED_WINDOW_S = 0.01  # shorter steps would measure the device's noise
FROZEN_S = 0.5
START_S = 1.0
MOUTH_RADIUS_MM = 100.0


def measured(position: Floats) -> Mask:
    return np.asarray(np.isfinite(position).all(axis=1))


def speeds(times: Floats, position: Floats, step_s: float) -> Floats:
    """In mm/s, over the 10 ms before each measured sample; else 0."""
    kept = np.flatnonzero(measured(position))
    lag = max(1, round(SPEED_WINDOW_S / step_s))
    earlier = kept[np.maximum(np.arange(len(kept)) - lag, 0)]
    distance = np.linalg.norm(position[kept] - position[earlier], axis=1)
    speed = np.zeros(len(times))
    speed[kept] = distance / np.maximum(times[kept] - times[earlier], lag * step_s)
    return speed


def frozen(times: Floats, position: Floats) -> Mask:
    """Where the very same numbers repeat for a while, or throughout. A live sensor has noise."""
    starts = np.flatnonzero(np.r_[True, (position[1:] != position[:-1]).any(axis=1)])
    lengths = np.diff(starts, append=len(times))
    lasted = times[starts + lengths - 1] - times[starts]
    return np.repeat((lasted >= FROZEN_S) | (lengths == len(times)), lengths)


def strayed(
    times: Floats, positions: dict[str, Floats], in_mouth: list[str], limit_mm: float
) -> dict[str, Mask]:
    """Where each sensor is far from its starting place, or from the rest of the mouth."""
    head = _shared_shift(times, [_shift(times, track) for track in positions.values()])
    found = {
        name: np.linalg.norm(_shift(times, track - head), axis=1) > limit_mm
        for name, track in positions.items()
    }
    mouth = _middle([positions[name] for name in in_mouth])
    for name in in_mouth:
        found[name] |= np.linalg.norm(positions[name] - mouth, axis=1) > MOUTH_RADIUS_MM
    return found


def _shift(times: Floats, position: Floats) -> Floats:
    """The movement away from where the sensor was in its first second."""
    kept = measured(position)
    if not kept.any():
        return position
    start: Floats = np.median(position[kept & (times <= times[kept][0] + START_S)], axis=0)
    return position - start


def _shared_shift(times: Floats, shifts: list[Floats]) -> Floats:
    """The movement that most sensors share, which is the head's doing."""
    if len(shifts) < 3:
        return np.zeros(1)
    # Where only two sensors are measured, the head's place in the frames around has the third vote.
    middle = _middle(shifts)
    middle = np.where(np.isnan(middle), _middle([*shifts, _bridged(times, middle)]), middle)
    return _bridged(times, middle)


def _bridged(times: Floats, shift: Floats) -> Floats:
    kept = measured(shift)
    if not kept.any():
        return np.zeros_like(shift)
    return np.column_stack([np.interp(times, times[kept], axis) for axis in shift[kept].T])


def _middle(tracks: list[Floats]) -> Floats:
    """The median sensor in each frame; NaN where there are too few to outvote one."""
    if len(tracks) < 3:
        return np.full(1, np.nan)
    ordered = np.sort(tracks, axis=0)  # NaN goes last
    count = np.isfinite(ordered).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
    return np.where(count[0] >= 3, (low + high) / 2, np.nan)
