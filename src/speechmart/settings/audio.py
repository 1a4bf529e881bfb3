"""[audio]: how recordings are decoded and analysed. These are the audio reader's options."""

from typing import Self

from pydantic import Field, model_validator

from speechmart.settings.base import Section

PRAAT_RANGE_HZ = (75.0, 600.0)


class AudioSettings(Section):
    sample_rate: int = Field(16000, ge=8000, le=96000)
    channel: int | None = Field(None, ge=1)
    min_duration_s: float = Field(0.1, gt=0, allow_inf_nan=False)
    # Where one is not given, each feature set has its own.
    pitch_floor_hz: float | None = Field(None, ge=20, le=1000)
    pitch_ceiling_hz: float | None = Field(None, gt=20, le=4000)

    @property
    def praat_range_hz(self) -> tuple[float, float]:
        floor_hz, ceiling_hz = PRAAT_RANGE_HZ
        return self.pitch_floor_hz or floor_hz, self.pitch_ceiling_hz or ceiling_hz

    @model_validator(mode="after")
    def _floor_is_below_ceiling(self) -> Self:
        floor_hz, ceiling_hz = self.praat_range_hz
        if not floor_hz < ceiling_hz:
            raise ValueError("pitch_floor_hz must be below pitch_ceiling_hz")
        return self
