import json
import os
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from speechmart.features import hub
from speechmart.features.base import Sample
from speechmart.features.language import LANGUAGE, LANGUAGE_AUTO
from speechmart.inventory.recording import ListedRecording, SourceFile
from speechmart.readers.audio import Audio
from speechmart.settings.study import Study
from transcript_files import by_name

needs_torch = pytest.mark.skipif(
    not find_spec("torch") and ("WITHOUT_TORCH" in os.environ or not os.environ.get("CI")),
    reason="needs speechmart[transcribe]",
)
SPOKEN = "The boy is taking a cookie. His mother is washing the dishes."


def study(folder, **settings):
    tasks = {"picture": {"kind": "connected"}, "ah": {"kind": "phonation"}}
    return Study.model_validate({"folder": folder, "name": "a", "tasks": tasks, **settings})


def recording(task, *modalities):
    return ListedRecording(
        "p", "1", task, "1", "1", dict.fromkeys(modalities, SourceFile("a", {})), "a"
    )


def synthetic_speech(text):
    """By Praat's eSpeak."""
    from parselmouth.praat import call

    voice = call("Create SpeechSynthesizer", "English (America)", "Male1")
    sound = call(voice, "To Sound", text, "no")[0].resample(16_000)
    return (sound.values[0] * 20_000).astype(np.int16)


@cache
def load_once(*attachments):
    return LANGUAGE_AUTO.load_model(dict(attachments))


def extract(folder, samples):
    settings = study(folder, language={"transcribe": True, "whisper_model": "openai/whisper-tiny"})
    sample = Sample({"audio": Audio(samples, 16_000)}, LANGUAGE_AUTO.attachments(settings))
    sample.model = load_once(*sample.attachments.items())
    options = LANGUAGE_AUTO.options(settings, recording("picture", "audio"))
    return LANGUAGE_AUTO.extract(sample, options)


def test_only_when_asked_and_only_for_connected_speech_with_no_transcript(tmp_path):
    plain = recording("picture", "audio")
    assert LANGUAGE_AUTO.options(study(tmp_path), plain) is None
    for asks in ({"language": {"transcribe": True}}, {"features": {"sets": ["language_auto"]}}):
        settings = study(tmp_path, **asks)
        assert LANGUAGE_AUTO.options(settings, plain)
        for other in (recording("ah", "audio"), recording("picture", "audio", "transcript")):
            assert LANGUAGE_AUTO.options(settings, other) is None
        assert LANGUAGE.options(settings, plain) is None


def test_without_the_extra_there_is_a_problem_that_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    values = extract(tmp_path, np.zeros(16_000, np.int16))
    (problem,) = values.problems
    assert problem.code == "resource_missing" and "[transcribe]" in problem.message
    assert len(values.reasons) == 405


@needs_torch
def test_whisper_hears_speech_past_thirty_seconds(tmp_path):
    later = synthetic_speech("The water is running on the floor. The girl is laughing.")
    first = synthetic_speech(SPOKEN)
    values = extract(tmp_path, np.concatenate([first, np.zeros(28 * 16_000, np.int16), later]))
    found = by_name(values)
    assert 19 <= found["W"] <= 27  # 12 words before the 30 s mark, and 11 after it
    assert "automatic transcription" in found["fillers"]
    assert values.facts["whisper_model"] == "openai/whisper-tiny"
    assert "mother" not in json.dumps([values.facts, values.problems, values.reasons])


@needs_torch
def test_no_words_are_made_up_for_hiss(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 300, 5 * 16_000).astype(np.int16)
    assert [problem.code for problem in extract(tmp_path, hiss).problems] == ["empty_transcript"]
