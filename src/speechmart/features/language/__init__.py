"""The 405 language features of Talk2Me, from typed transcripts and from Whisper's."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from speechmart.features import hub
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.language import measure, transcribe
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.base import Options

if TYPE_CHECKING:
    from speechmart.settings.study import Study

VERSION = 1


def _typed_options(study: "Study", recording: ListedRecording) -> Options | None:
    """Not for vowels, syllables or read sentences, whose words are not the speaker's choice."""
    is_free_speech = study.task(recording.task).kind in (None, "connected")
    return {} if is_free_speech and "transcript" in recording.files else None


def _auto_options(study: "Study", recording: ListedRecording) -> Options | None:
    asked = [name.strip().lower() for name in study.features.sets or []]
    applies = (
        (study.language.transcribe or "language_auto" in asked)
        and study.task(recording.task).kind == "connected"
        and "audio" in recording.files
        and "transcript" not in recording.files
    )
    return {"model": study.language.whisper_model} if applies else None


def _catalog(options: Options) -> Sequence[Feature]:
    return measure.CATALOG


def _extract_typed(sample: Sample, options: Options) -> Values:
    return measure.measure(sample.signals["transcript"], sample.attachments)


def _auto_attachments(study: "Study") -> Mapping[str, bytes]:
    return measure.attachments(study) | transcribe.attachments(study)


LANGUAGE = FeatureSet(
    name="language",
    description="Lexical, semantic, syntactic and pragmatic features of transcripts.",
    version=VERSION,
    libraries=measure.LIBRARIES,
    needs="transcript",
    options=_typed_options,
    catalog=_catalog,
    extract=_extract_typed,
    attachments=measure.attachments,
)
LANGUAGE_AUTO = FeatureSet(
    name="language_auto",
    description="The language features of Whisper's transcripts, kept apart from typed ones.",
    version=VERSION,
    libraries=(*measure.LIBRARIES, *hub.LIBRARIES),
    needs="audio",
    options=_auto_options,
    catalog=lambda options: transcribe.CATALOG,
    extract=transcribe.extract,
    attachments=_auto_attachments,
    load_model=transcribe.load_model,
    group="language",
)
