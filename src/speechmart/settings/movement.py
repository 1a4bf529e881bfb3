"""The keys of [[articulography]] that say how to read and clean a file."""

import re
from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from speechmart.settings.base import Section

AXES = ("lateral", "vertical", "forward")


def _counts_from_one(channel: int | str) -> int | str:
    if isinstance(channel, int) and channel < 1:
        raise ValueError("channels count from 1")
    return channel


# A number, or the file's own name.
ChannelName = Annotated[int | str, AfterValidator(_counts_from_one)]

_UPPER_LIP = re.compile(r"(?i)ul|u(pper)?[ _-]?lip")
_LOWER_LIP = re.compile(r"(?i)ll|l(ower)?[ _-]?lip")
_LIPS = re.compile(r"(?i)ul|ll|ml|mr|lc|rc|.*lip.*|mouth.*")
_TONGUE = re.compile(r"(?i)t[tbdrmfl]\d?|t\d|t(tip|mid|body?|back|blade|dor(sum)?)\d?|.*tongue.*")


def find_lips(sensors: Collection[str]) -> tuple[str | None, str | None]:
    """The upper and the lower lip's sensor, by their usual names."""
    upper, lower = (next(filter(lip.fullmatch, sensors), None) for lip in (_UPPER_LIP, _LOWER_LIP))
    return upper, lower


class MovementOptions(Section):
    sensors: dict[str, ChannelName] = Field(min_length=1)
    axes: dict[str, str] | None = None  # None: the format's convention, if it has one
    articulators: dict[str, Literal["lips", "tongue", "other"]] = Field(default_factory=dict)
    reference: list[ChannelName] = Field(default_factory=list)  # on the head
    mm_per_unit: float | None = Field(None, gt=0, le=1000)
    rate_hz: float | None = Field(None, gt=0)  # for tables with no time column
    low_pass_hz: float = Field(20, ge=1, le=40)
    max_gap_s: float = Field(0.05, ge=0, le=1)
    max_speed_mm_s: float = Field(1000, gt=0)
    max_drift_mm: float = Field(40, gt=0)

    @field_validator("sensors")
    @classmethod
    def _check_names(cls, sensors: dict[str, int | str]) -> dict[str, int | str]:
        if len({name.lower() for name in sensors}) < len(sensors):
            raise ValueError("two sensors' names differ only in letter case")
        for name in sensors:
            if not re.fullmatch(r"[^\W_][\w -]*", name):
                raise ValueError(f"name each sensor with letters and digits, as in TT: {name!r}")
        return sensors

    @field_validator("axes")
    @classmethod
    def _check_axes(cls, axes: dict[str, str] | None) -> dict[str, str] | None:
        if axes is None:
            return None
        axes = {axis.lower(): source.replace(" ", "").lower() for axis, source in axes.items()}
        if not axes or not axes.keys() <= set(AXES):
            raise ValueError('the axes are lateral, vertical and forward, as in vertical = "z"')
        if len({source.lstrip("+-") for source in axes.values()}) < len(axes):
            raise ValueError("two axes name the same coordinate")
        return axes

    @field_validator("reference", mode="before")
    @classmethod
    def _allow_one(cls, reference: object) -> object:
        return [reference] if isinstance(reference, int | str) else reference

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if unknown := sorted(self.articulators.keys() - self.sensors.keys()):
            raise ValueError(f"articulators names {', '.join(unknown)}, which sensors does not")
        if len(self.reference) == 2:
            raise ValueError(
                "two references cannot fix the head's rotation; "
                "name three or more, or one that has six degrees of freedom"
            )
        return self

    @property
    def axis_names(self) -> list[str]:
        return [axis for axis in AXES if self.axes is None or axis in self.axes]

    def articulator(self, sensor: str) -> str:
        """As the study says, or else by the sensor's usual name."""
        if sensor in self.articulators:
            return self.articulators[sensor]
        if _LIPS.fullmatch(sensor):
            return "lips"
        return "tongue" if _TONGUE.fullmatch(sensor) else "other"
