"""One recording, measured by a run's own code, with the parts that the measures came from."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from speechmart.features import clinical
from speechmart.features.base import Sample
from speechmart.features.extract import measure_recording
from speechmart.inventory.recording import ListedRecording
from speechmart.settings.study import Study

MOST_POINTS = 4000  # of a movement trace


def _plain(numbers: ArrayLike, digits: int = 3) -> Any:
    rounded = np.round(np.asarray(numbers, float), digits)
    return np.where(np.isfinite(rounded), rounded, None).tolist()  # type: ignore[call-overload]


def measure(study: Study, recording: ListedRecording, sets: list[str]) -> dict[str, Any]:
    """Times are seconds in the recording's file. Raises InputError if it would be left out."""
    sample, extracted = measure_recording(study, recording, sets)
    found: dict[str, Any] = {"values": {}, "words": [], "notes": []}
    for name, (features, values) in extracted.items():
        for at, feature in enumerate(features):
            value = float(values.values[at])
            reason = values.reasons.get(at, "undefined")
            found["values"][f"{name}.{feature.name}"] = value if np.isfinite(value) else reason
        found["notes"] += [p.message for p in values.problems if p.message not in found["notes"]]
        if (words := values.rows.get("aligned_words")) is not None:
            found["words"] = words.select(["start_s", "end_s", "label"]).to_pylist()
    if "audio" in sample.signals:
        found |= _parts(sample, study, recording)
    if "movement" in sample.signals:
        found["traces"] = _traces(sample)
    return found


def _parts(sample: Sample, study: Study, recording: ListedRecording) -> dict[str, Any]:
    options, audio = clinical.CLINICAL.options(study, recording), sample.signals["audio"]
    assert options is not None
    parts, start = clinical.analysis_of(sample, options), sample.start_s
    spans = ("speech", "pauses", "dropouts", "steady", "nuclei", "times")
    return {name: _plain(getattr(parts, f"{name}_s") + start) for name in spans} | {
        "span": [start, start + len(audio.samples) / audio.rate],
        "pitch": _plain(parts.pitch_hz, 1),
        "pitch_range": options["pitch_range_hz"],
    }


def _traces(sample: Sample) -> list[dict[str, Any]]:
    """Each sensor's height, or else its first axis."""
    from speechmart.readers.movement.signal import RATE_HZ

    movement = sample.signals["movement"]
    axis = movement.axes.index("vertical") if "vertical" in movement.axes else 0
    traces = []
    for sensor, position in movement.positions.items():
        step = max(1, len(position) // MOST_POINTS)
        trace = {"name": f"{sensor} {movement.axes[axis]}", "mm": _plain(position[::step, axis], 2)}
        traces.append(trace | {"start": sample.start_s, "step": step / RATE_HZ})
    return traces
