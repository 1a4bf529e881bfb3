"""[audio]: how recordings are decoded and analysed. These are the audio reader's options."""

from typing import Self

from pydantic import Field, model_validator

from speechmart.settings.base import Section


class AudioSettings(Section):
    sample_rate: int = Field(16000, ge=8000, le=96000)
    channel: int | None = Field(None, ge=1)
    min_duration_s: float = Field(0.1, gt=0, allow_inf_nan=False)
    pitch_floor_hz: float = Field(75, ge=20, le=1000)
    pitch_ceiling_hz: float = Field(600, le=4000)

    @model_validator(mode="after")
    def _floor_is_below_ceiling(self) -> Self:
        if not self.pitch_floor_hz < self.pitch_ceiling_hz:
            raise ValueError("pitch_floor_hz must be below pitch_ceiling_hz")
        return self
