"""The 405 language features of Talk2Me, from typed transcripts and from Whisper's."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from speechmart.features import hub
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.language import measure, transcribe
from speechmart.inventory.prompts import not_english
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.base import Options

if TYPE_CHECKING:
    from speechmart.settings.study import Study

VERSION = 1


def _language(recording: ListedRecording) -> dict[str, str]:
    reason = not_english(recording)
    return {"not_english": reason} if reason else {}


def _typed_options(study: "Study", recording: ListedRecording) -> Options | None:
    """Not for vowels, syllables or read sentences, whose words are not the speaker's choice."""
    is_free_speech = study.task(recording.task).kind in (None, "connected")
    return _language(recording) if is_free_speech and "transcript" in recording.files else None


def _auto_options(study: "Study", recording: ListedRecording) -> Options | None:
    asked = [name.strip().lower() for name in study.features.sets or []]
    applies = (
        (study.language.transcribe or "language_auto" in asked)
        and study.task(recording.task).kind == "connected"
        and "audio" in recording.files
        and "transcript" not in recording.files
    )
    return {"model": study.language.whisper_model} | _language(recording) if applies else None


def _catalog(options: Options) -> Sequence[Feature]:
    return measure.CATALOG


def _all_null(options: Options) -> Values | None:
    """The values for a recording that the study says is not in English."""
    reason, catalog = options.get("not_english"), measure.CATALOG
    return Values.from_named(catalog, {each.name: reason for each in catalog}) if reason else None


def _extract_typed(sample: Sample, options: Options) -> Values:
    return _all_null(options) or measure.measure(sample.signals["transcript"], sample.attachments)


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
    extract=lambda sample, options: _all_null(options) or transcribe.extract(sample, options),
    attachments=_auto_attachments,
    load_model=transcribe.load_model,
    group="language",
)
