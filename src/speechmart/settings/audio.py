"""[audio]: how recordings are decoded and analysed. These are the audio reader's options."""

from typing import Any, Self

from pydantic import Field, FieldSerializationInfo, field_serializer, model_validator

from speechmart.settings.base import Section
from speechmart.settings.plain import PRAAT_RANGE_HZ


class AudioSettings(Section):
    sample_rate: int = Field(16000, ge=8000, le=96000)
    channel: int | None = Field(None, ge=1)
    min_duration_s: float = Field(0.1, gt=0, allow_inf_nan=False)
    pitch_floor_hz: float = Field(PRAAT_RANGE_HZ[0], ge=20, le=1000)
    pitch_ceiling_hz: float = Field(PRAAT_RANGE_HZ[1], le=4000)

    @field_serializer("pitch_floor_hz", "pitch_ceiling_hz")
    def _none_unless_given(self, hz: float, info: FieldSerializationInfo) -> float | None:
        """In a recording's options, None leaves each feature set to its own default."""
        return hz if info.field_name in self.model_fields_set else None

    @model_validator(mode="before")
    @classmethod
    def _none_is_not_given(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given

    @model_validator(mode="after")
    def _floor_is_below_ceiling(self) -> Self:
        if not self.pitch_floor_hz < self.pitch_ceiling_hz:
            raise ValueError("pitch_floor_hz must be below pitch_ceiling_hz")
        return self
