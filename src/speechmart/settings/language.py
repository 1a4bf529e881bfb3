"""[language], and the keys of [[transcripts]] that say how to read a file."""

from typing import Literal

from speechmart.settings.base import Section

ENGLISH_SPEECH_MODEL = "facebook/wav2vec2-base-960h"


class TranscriptOptions(Section):
    speaker: str | None = None  # the participant's label, where it is not plain from the file
    tier: str | None = None  # a TextGrid tier's name, or its number among the interval tiers
    language: str | None = None  # overrides what the files declare
    retracings: Literal["keep", "drop"] = "keep"  # words that CHAT marks as repeated or revised


class LanguageSettings(Section):
    norms: str | None = None
    transcribe: bool = False
    whisper_model: str = "openai/whisper-small"  # a model hub name, or a folder
    speech_model: str = ENGLISH_SPEECH_MODEL  # likewise, for `recognition` and `embedding`
    full_precision: bool = False  # run that model in float32 on every processor
