"""The sections of study.toml that say where the files and sheets are."""

import datetime
import difflib
import re
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from speechmart.keys import KEYS
from speechmart.settings.base import Section
from speechmart.settings.language import TranscriptOptions
from speechmart.settings.movement import MovementOptions
from speechmart.settings.patterns import placeholders

STANDARD = ("age", "sex")  # published from any sheet of participants or recordings, like cohort
WHEN = ("session", "date", "day")


class Source(Section):
    """A key given here is fixed for everything in the source."""

    section: ClassVar[str]
    known_columns: ClassVar[tuple[str, ...]]  # found by name where `columns` does not map them
    has_own_columns: ClassVar[bool] = False  # whether `columns` may bring in others

    path: str | None = Field(None, min_length=1)
    columns: dict[str, str] = Field(default_factory=dict)
    sheet: str | None = None  # a workbook's worksheet
    date_order: Literal["dmy", "mdy", "ymd"] | None = None

    participant: str | None = Field(None, min_length=1)
    session: str | None = Field(None, min_length=1)
    date: str | None = Field(None, min_length=1)
    day: str | None = Field(None, min_length=1)
    task: str | None = Field(None, min_length=1)
    item: str | None = Field(None, min_length=1)
    take: str | None = Field(None, min_length=1)
    cohort: str | None = Field(None, min_length=1)
    device: str | None = Field(None, min_length=1)

    @property
    def fixed(self) -> dict[str, str]:
        return {key: value for key in KEYS if (value := getattr(self, key)) is not None}

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.known_columns]

    @field_validator("session", "date", mode="before")
    @classmethod
    def _date_as_text(cls, value: Any) -> Any:
        return value.isoformat() if isinstance(value, datetime.date) else value

    @field_validator("columns")
    @classmethod
    def _check_columns(cls, given: dict[str, str]) -> dict[str, str]:
        columns = {}
        for name, theirs in given.items():
            plain = name.lower().removesuffix("_id")
            if plain in cls.known_columns:
                columns[plain] = theirs
                continue
            cutoff = 0.88 if cls.has_own_columns else 0.6
            if close := difflib.get_close_matches(plain, cls.known_columns, 1, cutoff):
                raise ValueError(f"unknown name {name!r}; did you mean {close[0]!r}?")
            if not cls.has_own_columns or plain in ("participant", *WHEN, "task", "item", "take"):
                raise ValueError(
                    f"{name!r} has no meaning here; our names go on the left, and are "
                    f"{', '.join(cls.known_columns)}"
                )
            columns[name] = theirs
        if len({name.lower() for name in columns}) < len(given):
            raise ValueError("two names differ only in case; keep one")
        return columns

    @model_validator(mode="after")
    def _check_fixed(self) -> Self:
        for key in self.fixed.keys() & {*self.columns, *placeholders(self.path or "")}:
            raise ValueError(f"{key} is both fixed and read from the files; remove one")
        return self


class SheetSource(Source):
    path: str = Field(min_length=1)


class ParticipantsSource(SheetSource):
    section = "participants"
    known_columns = ("participant", "cohort", *STANDARD)
    has_own_columns = True


class SessionsSource(SheetSource):
    section = "sessions"
    known_columns = ("participant", "cohort", *WHEN, "device")


class AssessmentsSource(SheetSource):
    section = "assessments"
    known_columns = ("participant", "cohort", *WHEN)
    has_own_columns = True

    match_days: float = Field(7, ge=0)

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        if not self.own_columns:
            raise ValueError('columns names no score; add one, such as alsfrs_r = "Total"')
        return self


class Exclusion(Source):
    section = "exclusions"
    known_columns = (*KEYS, "reason")

    reason: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if self.path is None and not self.fixed:
            raise ValueError('give keys, such as participant = "A05", or the path of a sheet')
        if self.path is None and self.reason is None:
            raise ValueError('reason is missing; add one, such as reason = "mispronounced"')
        return self


class FeatureTableSource(SheetSource):
    section = "feature_tables"
    known_columns = (*KEYS, *STANDARD)

    name: str
    assessments: list[str] = Field(default_factory=list)
    ignore: list[str] = Field(default_factory=list)

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_-]*", name):
            raise ValueError("use only letters, digits, - and _")
        return name


class PhrasesSource(SheetSource):
    """TextGrids, or tables of times, that cut long recordings."""

    section = "phrases"
    known_columns = (*KEYS, "path", "start", "end", "label")

    tier: str | None = None


class FileSource(Source):
    known_columns = (*KEYS, *STANDARD, "path")

    manifest: str | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        if (self.path is None) == (self.manifest is None):
            raise ValueError(
                'give either a pattern, such as path = "audio/{participant}/{task}.wav", '
                'or manifest = "files.csv"'
            )
        if self.path and self.columns:
            raise ValueError("columns belongs to a manifest; a pattern uses placeholders")
        if self.path and "participant" not in {*placeholders(self.path), *self.fixed}:
            raise ValueError("path does not say whose file it is; put {participant} in it")
        return self


class RecordingsSource(FileSource):
    section = "recordings"


class ArticulographySource(FileSource, MovementOptions):
    section = "articulography"


class TranscriptsSource(FileSource, TranscriptOptions):
    section = "transcripts"
