"""Praat's objects for one recording, made once and shared by every set. Do not change them."""

from typing import TYPE_CHECKING, Any

from speechmart.features.base import Sample
from speechmart.features.pitch.correlation import to_pitch
from speechmart.inventory.recording import ListedRecording

if TYPE_CHECKING:
    from speechmart.settings.study import Study


def pitch_range(
    study: "Study", recording: ListedRecording, default_hz: tuple[float, float]
) -> list[float]:
    """The floor and ceiling in the recording's own reader options, or else the set's defaults."""
    audio = recording.files.get("audio")
    given = audio.options if audio else study.audio.model_dump()
    return [given["pitch_floor_hz"] or default_hz[0], given["pitch_ceiling_hz"] or default_hz[1]]


def sound(sample: Sample) -> Any:
    """The recording as a `parselmouth.Sound`."""
    return sample.once(_sound)


def pitch(sample: Sample, floor_hz: float, ceiling_hz: float) -> Any:
    """Its cross-correlation `Pitch`. Praat raises an error for under two periods of the floor."""
    return sample.once(_pitch, floor_hz, ceiling_hz)


def pulses(sample: Sample, floor_hz: float, ceiling_hz: float) -> Any:
    """Its glottal pulses as a `PointProcess`, from sound and pitch together."""
    return sample.once(_pulses, floor_hz, ceiling_hz)


def _sound(sample: Sample) -> Any:
    import parselmouth

    audio = sample.signals["audio"]
    return parselmouth.Sound(audio.samples / 32768, audio.rate)


def _pitch(sample: Sample, floor_hz: float, ceiling_hz: float) -> Any:
    return to_pitch(sound(sample), floor_hz, ceiling_hz)


def _pulses(sample: Sample, floor_hz: float, ceiling_hz: float) -> Any:
    from parselmouth.praat import call

    return call([sound(sample), pitch(sample, floor_hz, ceiling_hz)], "To PointProcess (cc)")
