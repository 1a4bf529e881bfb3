"""study.toml as a whole."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from speechmart.settings.audio import AudioSettings
from speechmart.settings.base import Section
from speechmart.settings.endpoints import EndpointSettings
from speechmart.settings.language import LanguageSettings
from speechmart.settings.models import ModelSettings
from speechmart.settings.participants import IdSettings, ProtocolSettings
from speechmart.settings.repeatability import RepeatabilitySettings
from speechmart.settings.sources import (
    ArticulographySource,
    AssessmentsSource,
    Exclusion,
    FeatureTableSource,
    FileSource,
    ParticipantsSource,
    PhrasesSource,
    RecordingsSource,
    RedcapSource,
    SessionsSource,
    TranscriptsSource,
)
from speechmart.settings.tasks import Task, check_findable


class FeatureSettings(Section):
    sets: list[str] | None = None  # None: every set that applies


class ExtractionSettings(Section):
    workers: int | None = Field(None, ge=1)
    scheduler: str | None = None
    time_limit_s: float | None = Field(None, gt=0)


class ScheduleSettings(Section):
    cron: str | None = None
    timezone: str = "UTC"
    settle_s: float = Field(30, ge=0)


_UNDECLARED = Task()


class Study(Section):
    folder: Path
    name: str = Field(min_length=1)
    recordings: list[RecordingsSource] = Field(default_factory=list)
    articulography: list[ArticulographySource] = Field(default_factory=list)
    transcripts: list[TranscriptsSource] = Field(default_factory=list)
    feature_tables: list[FeatureTableSource] = Field(default_factory=list)
    phrases: list[PhrasesSource] = Field(default_factory=list)
    participants: list[ParticipantsSource] = Field(default_factory=list)
    sessions: list[SessionsSource] = Field(default_factory=list)
    exclusions: list[Exclusion] = Field(default_factory=list)
    assessments: list[AssessmentsSource] = Field(default_factory=list)
    redcap: list[RedcapSource] = Field(default_factory=list)
    ids: IdSettings = IdSettings()
    protocol: ProtocolSettings = ProtocolSettings()
    tasks: dict[str, Task] = Field(default_factory=dict)
    audio: AudioSettings = AudioSettings()
    features: FeatureSettings = FeatureSettings()
    language: LanguageSettings = LanguageSettings()
    repeatability: RepeatabilitySettings = RepeatabilitySettings()
    endpoints: EndpointSettings = EndpointSettings()
    models: list[ModelSettings] = Field(default_factory=list)
    extraction: ExtractionSettings = ExtractionSettings()
    schedule: ScheduleSettings = ScheduleSettings()

    @model_validator(mode="after")
    def _check_contains(self) -> Self:
        for source in self.recordings:
            check_findable(source.contains, self.tasks)
        return self

    @property
    def file_sources(self) -> list[FileSource]:
        return [*self.recordings, *self.articulography, *self.transcripts]

    def only(self, *sections: str) -> "Study":
        """A copy with just the folder and these sections. Reading any other is an error."""
        part = self.model_copy()
        for name in Study.model_fields.keys() - {"folder", *sections}:
            del vars(part)[name]
        part.model_fields_set.intersection_update({*sections} - {"folder"})
        return part

    def task(self, name: str) -> Task:
        return self.tasks.get(name) or _UNDECLARED
