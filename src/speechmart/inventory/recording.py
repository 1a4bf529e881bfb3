"""A recording as the study lists it, before any of its files is opened."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from speechmart.readers.base import Options, Span

Modality = Literal["audio", "movement", "transcript"]


@dataclass(frozen=True)
class SourceFile:
    path: str  # with forward slashes; relative to the study, or absolute if the study says so
    options: Options  # everything that its reader needs


@dataclass(frozen=True)
class ListedRecording:
    participant_id: str
    session_id: str
    task: str
    item: str
    take: str
    files: dict[Modality, SourceFile]  # empty for a row of a feature table
    path: str  # the file that stands for it in `recordings`
    span: Span | None = None
    device: str | None = None
    excluded: str | None = None  # the reason
    text: str | None = None  # its prompt
    language: str | None = None  # None is taken for English
    # The tasks in its file, one a line, if it has to be found among them. A span wins over this.
    contains: str | None = None

    @property
    def recording_id(self) -> str:
        keys = (self.participant_id, self.session_id, self.task, self.item, self.take)
        return "/".join(map(_escaped, keys))


@lru_cache(maxsize=100_000)
def _escaped(key: str) -> str:
    return key.replace("%", "%25").replace("/", "%2F")
