"""Two feature sets from one speech model: the words that it hears, and its hidden layers."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from speechmart.features import hub
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.recognition import listening
from speechmart.features.recognition.listening import DEPTHS, Hearing
from speechmart.inventory.recording import ListedRecording
from speechmart.problems import Problem
from speechmart.readers.base import Options
from speechmart.settings.language import ENGLISH_SPEECH_MODEL
from speechmart.settings.plain import is_english

if TYPE_CHECKING:
    from speechmart.settings.study import Study

VERSION = 1
SHORTEST_SOUND_S = 0.1  # anything shorter is taken for a click
CONFIDENCE = Feature(
    "recogniser_confidence_pct",
    "recognition",
    "%",
    "How sure a speech recogniser is of the letters that it hears, on average.",
)
CATALOG = [
    Feature(
        "words_recognised_pct",
        "recognition",
        "%",
        "The share of the prompt's words that a speech recogniser hears. A machine's figure.",
    ),
    Feature(
        "recognised_words_per_minute",
        "recognition",
        "words/min",
        "The prompt's words that a speech recogniser hears in a minute, pauses included.",
    ),
    Feature(
        "letter_accuracy_pct",
        "recognition",
        "%",
        "100 minus a speech recogniser's wrong, missing and extra letters per 100 of the prompt's.",
    ),
    CONFIDENCE,
]


def _no_values(catalog: Sequence[Feature], reason: str, advice: str | None = None) -> Values:
    values = Values.from_named(catalog, {feature.name: reason for feature in catalog})
    if advice:
        values.problems.append(Problem("warning", "resource_missing", advice))
    return values


def _speaking_time_s(hearing: Hearing) -> float:
    """From the first sound or letter to the last, so that unrecognised speech takes time too."""
    quiet, loud = np.percentile(hearing.level_db, [5, 95])
    is_sound = hearing.level_db > max(loud - listening.SPEECH_RANGE_DB, (quiet + loud) / 2)
    span = np.ones(round(SHORTEST_SOUND_S / hearing.frame_s))
    lasts = np.convolve(np.convolve(is_sound, span) == len(span), span, "valid") > 0
    frames = np.flatnonzero(lasts | hearing.is_letter)
    return float(np.ptp(frames) + 1 if len(frames) else len(is_sound)) * hearing.frame_s


def _recognition_options(study: "Study", recording: ListedRecording) -> Options | None:
    if not study.task(recording.task).has_words:
        return None
    model = study.language.speech_model
    return {"model": model, "text": recording.text, "is_english": is_english(recording.language)}


def _recognition_catalog(options: Options) -> Sequence[Feature]:
    return CATALOG if options["text"] else [CONFIDENCE]


def _recognise(sample: Sample, options: Options) -> Values:
    from speechmart.features.recognition.matching import match_prompt

    catalog = _recognition_catalog(options)
    if advice := listening.why_missing(sample.attachments):
        return _no_values(catalog, "the speech model is missing", advice)
    if not options["is_english"] and options["model"] == ENGLISH_SPEECH_MODEL:
        return _no_values(catalog, "not English")
    hearing = sample.once(listening.listen)
    certainty = hearing.confidence[hearing.is_letter]
    named: dict[str, float | str] = {f.name: "the prompt has no words" for f in CATALOG}
    named[CONFIDENCE.name] = 100 * float(certainty.mean()) if len(certainty) else "no letters heard"
    if options["text"]:
        match = match_prompt(options["text"], hearing.text, options["is_english"])
        if match.n_words:
            named |= {
                "words_recognised_pct": 100 * match.n_recognised / match.n_words,
                "recognised_words_per_minute": 60 * match.n_recognised / _speaking_time_s(hearing),
                "letter_accuracy_pct": 100 * match.letter_accuracy,
            }
    return Values.from_named(catalog, named)


def _embedding_options(study: "Study", recording: ListedRecording) -> Options:
    model = study.language.speech_model
    return {"model": model, "width": listening.model_width(study.folder, model)}


@cache
def _embedding_catalog(width: int) -> Sequence[Feature]:
    return [
        Feature(
            f"{depth}_{unit:04}",
            "embedding",
            "",
            f"Unit {unit} of a speech model's {depth} layers, averaged over the speech.",
        )
        for depth in DEPTHS
        for unit in range(width)
    ]


def _embed(sample: Sample, options: Options) -> Values:
    if advice := listening.why_missing(sample.attachments):
        catalog = _embedding_catalog(options["width"])
        return _no_values(catalog, "the speech model is missing", advice)
    return Values(sample.once(listening.listen).layers.ravel())


RECOGNITION = FeatureSet(
    name="recognition",
    description="How much of a prompt a speech recogniser hears. No listener is involved.",
    version=VERSION,
    libraries=hub.LIBRARIES,
    needs="audio",
    options=_recognition_options,
    catalog=_recognition_catalog,
    extract=_recognise,
    attachments=listening.attachments,
    load_model=listening.load_model,
    is_default=False,
)
EMBEDDING = FeatureSet(
    name="embedding",
    description="A speech model's hidden layers, averaged over the speech.",
    version=VERSION,
    libraries=hub.LIBRARIES,
    needs="audio",
    options=_embedding_options,
    catalog=lambda options: _embedding_catalog(options["width"]),
    extract=_embed,
    attachments=listening.attachments,
    load_model=listening.load_model,
    is_default=False,
)
