"""A small set of interpretable measures, chosen by the kind of task."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from speechmart.features.aligned.alignment import alignment_of
from speechmart.features.aligned.pronunciation import split_prompt
from speechmart.features.base import Feature, FeatureSet, Sample, Values
from speechmart.features.clinical import catalog, ddk, phonation, speech
from speechmart.features.clinical.analysis import Analysis
from speechmart.features.clinical.contours import Contours
from speechmart.features.pitch.tracking import RANGE_HZ, track_pitch
from speechmart.features.smile_set import TOO_SHORT
from speechmart.features.voice import pitch_range
from speechmart.inventory.prompts import english_prompt
from speechmart.inventory.recording import ListedRecording
from speechmart.problems import Problem
from speechmart.readers.base import Options
from speechmart.readers.hum import find_hum

if TYPE_CHECKING:
    from speechmart.settings.study import Study

CATALOGS = {"phonation": catalog.PHONATION, "ddk": catalog.REPETITION, "speech": catalog.SPEECH}


def _options(study: "Study", recording: ListedRecording) -> Options:
    task = study.task(recording.task)
    # An English prompt comes with the sample, and is aligned. Any other can only be counted.
    text = None if english_prompt(study, recording) else recording.text
    words = [word for word in (text or "").split() if any(map(str.isalnum, word))]
    return {
        "kind": task.kind if task.kind in CATALOGS else "speech",
        "vowel": task.vowel,
        "prompt_words": len(words),
        "pitch_range_hz": pitch_range(study, recording, RANGE_HZ),
    }


def _catalog(options: Options) -> Sequence[Feature]:
    return CATALOGS[options["kind"]]


def analyse(sample: Sample, options: Options) -> Analysis:
    """Measures one recording, and says which parts of it the measures came from.

    Parameters
    ----------
    sample
        The recording, whose `signals["audio"]` is what the audio reader gave.
    options
        What `CLINICAL.options(study, recording)` returns.

    Examples
    --------
    >>> from speechmart.demo.synthesis import in_room, vowel
    >>> from speechmart.readers.audio import Audio
    >>> samples = (32767 * in_room(vowel(120, 2), 40, 0.5)).astype("int16")
    >>> options = {"kind": "phonation", "vowel": "a", "pitch_range_hz": [50, 700]}
    >>> analyse(Sample({"audio": Audio(samples, 16000)}), options).speech_s.round(1).tolist()
    [[0.5, 2.5]]
    """
    import parselmouth

    audio, (floor_hz, ceiling_hz) = sample.signals["audio"], options["pitch_range_hz"]
    if audio.samples.size / audio.rate < 3 / floor_hz:
        return Analysis(reason=TOO_SHORT)
    samples = audio.samples
    if hum := find_hum(samples, audio.rate):
        samples = np.rint(samples - hum.samples)  # the pitch analysis needs whole numbers
    sound = parselmouth.Sound(samples / 32768, audio.rate)
    contours = Contours.measure(sound, track_pitch(sound, floor_hz, ceiling_hz))
    if options["kind"] == "phonation":
        return phonation.measure(sound, contours, (floor_hz, ceiling_hz), options["vowel"])
    if options["kind"] == "ddk":
        return ddk.measure(contours)
    words, syllables_s = options["prompt_words"], None
    if (alignment := alignment_of(sample)) and not alignment.is_wrong_text:
        words, syllables_s = alignment.word_count, np.array(alignment.syllables_s)
    elif sample.prompt:
        words = len(split_prompt(sample.prompt))
    if (transcript := sample.signals.get("transcript")) is not None:
        words = transcript.word_count
    return speech.measure(sound, contours, words, syllables_s)


def analysis_of(sample: Sample, options: Options) -> Analysis:
    """`analyse`, made once for a sample, so that the review app draws what was measured."""
    return sample.once(_analyse_json, json.dumps(options))


def _analyse_json(sample: Sample, options: str) -> Analysis:
    return analyse(sample, json.loads(options))


def _extract(sample: Sample, options: Options) -> Values:
    found, features = analysis_of(sample, options), _catalog(options)
    values = Values.from_named(
        features, {each.name: found.reason for each in features} | found.measures
    )
    if found.dropouts_s.size:
        spans = ", ".join(f"{start:.1f}-{end:.1f}" for start, end in found.dropouts_s[:5])
        message = (
            f"The vowel is muted at {spans} s, and was measured around that. "
            "Turn off the device's noise suppression."
        )
        values.problems.append(Problem("warning", "dropout", message))
    return values


CLINICAL = FeatureSet(
    name="clinical",
    description="Interpretable measures of voice, rate, pauses and DDK, by the kind of task.",
    version=9,
    libraries=("praat-parselmouth",),
    needs="audio",
    options=_options,
    catalog=_catalog,
    extract=_extract,
    also_uses=("transcript",),
)
