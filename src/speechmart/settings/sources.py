"""The sections of study.toml that say where the files and sheets are."""

import datetime
import difflib
import posixpath
import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from speechmart.keys import KEYS
from speechmart.settings.base import Section
from speechmart.settings.language import TranscriptOptions
from speechmart.settings.movement import MovementOptions
from speechmart.settings.patterns import placeholders, tidy_path

STANDARD = ("age", "sex")  # published from any sheet of participants or recordings, like cohort
WHEN = ("session", "date", "day")
_NEVER_COLUMNS = ("task", "item", "take", "shared_code")
Ranges = dict[str, tuple[float, float]]
Totals = dict[str, Annotated[list[str], Field(min_length=2)]]


class Source(Section):
    """A key given here is fixed for everything in the source."""

    section: ClassVar[str]
    known_columns: ClassVar[tuple[str, ...]]  # found by name where `columns` does not map them
    has_own_columns: ClassVar[bool] = False  # whether `columns` may bring in others

    path: str | None = Field(None, min_length=1)
    columns: dict[str, str] = Field(default_factory=dict)
    sheet: str | None = None  # a workbook's worksheet
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    missing: list[float | str] | None = None  # codes for a missing value; [] says there are none
    ranges: Ranges = Field(default_factory=dict)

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

    @field_validator("ranges", mode="before")
    @classmethod
    def _check_ranges(cls, ranges: Any) -> Any:
        for name, ends in ranges.items() if isinstance(ranges, dict) else ():
            is_pair = isinstance(ends, list) and [type(e) in (int, float) for e in ends] == [1, 1]
            if not is_pair or not ends[0] <= ends[1]:
                raise ValueError(f"give the lowest and highest value, such as {name} = [0, 48]")
        return ranges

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
            if not cls.has_own_columns or plain in ("participant", *WHEN, *_NEVER_COLUMNS):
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
    known_columns = ("participant", "cohort", *STANDARD, "language")
    has_own_columns = True


class SessionsSource(SheetSource):
    section = "sessions"
    known_columns = ("participant", "cohort", *WHEN, "device", "age")


class AssessmentsSource(SheetSource):
    section = "assessments"
    known_columns = ("participant", "cohort", *WHEN)
    has_own_columns = True

    match_days: float = Field(7, ge=0)
    totals: Totals = Field(default_factory=dict)
    every_session: bool = False  # whether the scores hold at all times, whatever dates they have

    @property
    def has_row_per_measure(self) -> bool:
        return {"measure", "value"} <= self.columns.keys()

    @model_validator(mode="after")
    def _check_measures(self) -> Self:
        if not self.own_columns and not self.totals:
            raise ValueError('columns names no score; add one, such as alsfrs_r = "Total"')
        for name in self.totals.keys() & self.columns.keys():
            raise ValueError(f"{name} is in both columns and totals; rename one")
        return self


class RedcapSource(Source):
    """A REDCap export and its data dictionary. `columns` names fields, where a guess is wrong."""

    section = "redcap"
    known_columns = ("participant", "cohort", *STANDARD, "site")

    data: str = Field(min_length=1)
    dictionary: str = Field(min_length=1)
    arms: str | None = None  # a sheet of the arms' names; None: arm.csv beside the dictionary
    dates: dict[str, str] = Field(default_factory=dict)  # each form's date field
    events: dict[str, str] = Field(default_factory=dict)  # each event's session
    ignore: list[str] = Field(default_factory=list)  # fields and forms
    match_days: float = Field(7, ge=0)
    totals: Totals = Field(default_factory=dict)

    @property
    def arms_path(self) -> str:
        return self.arms or posixpath.join(posixpath.dirname(tidy_path(self.dictionary)), "arm.csv")

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        for key in sorted(self.model_fields_set & {"path", *KEYS} - {"cohort"}):
            raise ValueError(f"{key} has no meaning here; the export and dictionary give it")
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
    known_columns = (*KEYS, *STANDARD, "site")

    name: str
    assessments: list[str] = Field(default_factory=list)
    ignore: list[str] = Field(default_factory=list)
    keep: list[str] = Field(default_factory=list)  # features that are named like a person's traits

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
    known_columns: ClassVar[tuple[str, ...]] = (*KEYS, *STANDARD, "site", "path")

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
    known_columns = (*FileSource.known_columns, "text")

    contains: list[str] = Field(default_factory=list)  # the tasks to find in each file


class ArticulographySource(FileSource, MovementOptions):
    section = "articulography"


class TranscriptsSource(FileSource, TranscriptOptions):
    section = "transcripts"
