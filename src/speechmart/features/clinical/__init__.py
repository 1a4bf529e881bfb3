"""A small set of interpretable measures, chosen by the kind of task."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from speechmart.features import voice
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.clinical import catalog, ddk, phonation, speech
from speechmart.features.clinical.contours import Contours, Named
from speechmart.features.smile_set import TOO_SHORT
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.base import Options

if TYPE_CHECKING:
    from speechmart.settings.study import Study

CATALOGS = {"phonation": catalog.PHONATION, "ddk": catalog.REPETITION, "speech": catalog.SPEECH}


def _options(study: "Study", recording: ListedRecording) -> Options:
    task = study.task(recording.task)
    words = [word for word in (task.text or "").split() if any(map(str.isalnum, word))]
    return {
        "kind": task.kind if task.kind in CATALOGS else "speech",
        "vowel": task.vowel,
        "prompt_words": len(words),
        "pitch_range_hz": [study.audio.pitch_floor_hz, study.audio.pitch_ceiling_hz],
    }


def _catalog(options: Options) -> Sequence[Feature]:
    return CATALOGS[options["kind"]]


def _measure(sample: Sample, options: Options) -> tuple[Named, str]:
    floor_hz, ceiling_hz = options["pitch_range_hz"]
    sound = voice.sound(sample)
    if sound.duration < 3 / floor_hz:
        return {}, TOO_SHORT
    pitch = voice.pitch(sample, floor_hz, ceiling_hz)
    contours = Contours.measure(sound, pitch)
    if options["kind"] == "phonation":
        return phonation.measure(sound, contours, (floor_hz, ceiling_hz), options["vowel"])
    if options["kind"] == "ddk":
        return ddk.measure(contours)
    transcript = sample.signals.get("transcript")
    words = options["prompt_words"] if transcript is None else transcript.word_count
    return speech.measure(sound, contours, words)


def _extract(sample: Sample, options: Options) -> Values:
    named, reason = _measure(sample, options)
    features = _catalog(options)
    return Values.from_named(features, {feature.name: reason for feature in features} | named)


CLINICAL = FeatureSet(
    name="clinical",
    description="Interpretable measures of voice, rate, pauses and DDK, by the kind of task.",
    version=5,
    libraries=("praat-parselmouth",),
    needs="audio",
    options=_options,
    catalog=_catalog,
    extract=_extract,
    also_uses=("transcript",),
)
