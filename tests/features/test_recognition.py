import json
import os
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from importlib.util import find_spec

import numpy as np
import pytest

from speechmart.demo.synthesis import speak
from speechmart.features import hub
from speechmart.features.base import Sample
from speechmart.features.recognition import EMBEDDING, RECOGNITION, listening
from speechmart.features.recognition.matching import match_prompt
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.audio import Audio
from speechmart.settings.study import Study

needs_torch = pytest.mark.skipif(
    not find_spec("torch") and ("WITHOUT_TORCH" in os.environ or not os.environ.get("CI")),
    reason="needs speechmart[transcribe]",
)
PROMPT = "The boy is taking a cookie from the kitchen."
RECORDING = ListedRecording("p", "1", "read", "1", "1", {}, "a.wav", text=PROMPT)
load_model = cache(lambda attached: listening.load_model({"speech model": attached}))


def measure(folder, samples, recording=RECORDING, rate=16_000, **language):
    """Both sets' values by name, with a reason in place of a NULL, and their problems."""
    study = Study.model_validate({"folder": folder, "name": "a", "language": language})
    sample = Sample({"audio": Audio(samples, rate)}, RECOGNITION.attachments(study))
    sample.model = load_model(sample.attachments["speech model"])
    named, problems = {}, []
    for chosen in (RECOGNITION, EMBEDDING):
        options = chosen.options(study, recording)
        found = chosen.extract(sample, options)
        for n, (feature, value) in enumerate(
            zip(chosen.catalog(options), found.values, strict=True)
        ):
            named[feature.name] = found.reasons.get(n, value)
        problems += found.problems
    return named, problems


def embedding(named):
    return np.array([value for name, value in named.items() if name.startswith(listening.DEPTHS)])


@pytest.fixture(scope="module")
def speech():
    samples = speak(PROMPT)
    return (samples / np.abs(samples).max() * 20_000).astype(np.int16)


@pytest.mark.parametrize(
    ("prompt", "written", "expected"),
    [
        ("We eat eggs.", "WE EAT EGGS", (3, 3, 1)),
        ("We eat eggs.", "", (3, 0, 0)),
        ("We eat eggs.", "WE EAT LEGS", (3, 2, 1 - 2 / 9)),
        ("We eat eggs.", "WE WE EAT EGGS", (3, 3, 1 - 2 / 9)),
        ("It’s a well-known café", "IT'S A WELL KNOWN CAFE", (5, 5, 1)),
        ("The blue sea", "THE BLEW SEE", (3, 3, 1)),
        ("In 1990", "IN NINETEEN NINETY", (3, 3, 1)),
        ("Dial 911", "DIAL NINE ONE ONE", (4, 4, 1)),
        ("…", "A", (0, 0, 0)),
    ],
)
def test_words_and_letters_that_are_recognised(prompt, written, expected):
    assert match_prompt(prompt, written) == pytest.approx(expected)


def test_words_count_only_in_order():
    random = np.random.default_rng(0)
    words = ["one", "fish", "red", "blue", "boat", "green", "tree", "house", "small"]
    for _ in range(20):
        said = [word for word in words if random.random() < 0.7]
        assert match_prompt(" ".join(words), " ".join(said)).n_recognised == len(said)
        assert match_prompt(" ".join(words), " ".join(said[::-1])).n_recognised == 1
        random.shuffle(said)
        in_order = sum(b.size for b in SequenceMatcher(None, words, said).get_matching_blocks())
        assert in_order <= match_prompt(" ".join(words), " ".join(said)).n_recognised <= len(said)


@pytest.mark.parametrize("n_frames", [1, 749, 750, 751, 60_000])
def test_windows_keep_each_frame_once_and_stay_short(n_frames):
    heard, kept = zip(*listening.windows(n_frames, 750, 50), strict=True)
    assert [n for part in kept for n in range(part.start, part.stop)] == list(range(n_frames))
    assert max(part.stop - part.start for part in heard) <= 850


def test_without_the_extra_values_are_null_and_a_problem_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    named, problems = measure(tmp_path, np.zeros(16_000, np.int16))
    assert set(named.values()) == {"the speech model is missing"}
    assert "[transcribe]" in problems[0].message


def test_a_model_that_guesses_from_context_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: True)
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["WhisperModel"]}))
    _, problems = measure(tmp_path, np.zeros(16_000, np.int16), speech_model=".")
    assert "trained to spell" in problems[0].message


@needs_torch
def test_one_pass_hears_the_prompt_and_not_another(tmp_path, speech, monkeypatch):
    passes, listen = [], listening.listen
    monkeypatch.setattr(listening, "listen", lambda sample: passes.append(1) or listen(sample))
    named, _ = measure(tmp_path, speech)
    assert len(passes) == 1 and len(embedding(named)) == 3 * 768
    assert named["words_recognised_pct"] > 60 and named["letter_accuracy_pct"] > 75
    other, _ = measure(tmp_path, speech, replace(RECORDING, text="We were away one year ago."))
    assert other["words_recognised_pct"] == 0 == other["recognised_words_per_minute"]
    german, _ = measure(tmp_path, speech[:300], replace(RECORDING, language="de"))
    assert german["words_recognised_pct"] == "not English" and np.isfinite(embedding(german)).all()


@needs_torch
@pytest.mark.long
def test_silence_around_the_speech_and_windows_within_it_change_little(
    tmp_path, speech, monkeypatch
):
    plain, _ = measure(tmp_path, speech)
    padded, _ = measure(tmp_path, np.pad(speech, 32_000))
    monkeypatch.setattr(listening, "WINDOW_S", 1)
    windowed, _ = measure(tmp_path, speech)
    for named in (padded, windowed):
        assert named["letter_accuracy_pct"] == pytest.approx(plain["letter_accuracy_pct"], abs=15)
        assert np.corrcoef(embedding(named), embedding(plain))[0, 1] > 0.9
        rates = [
            n["recognised_words_per_minute"] / n["words_recognised_pct"] for n in (named, plain)
        ]
        assert rates[0] == pytest.approx(rates[1], rel=0.05)


@needs_torch
@pytest.mark.long
def test_the_values_are_those_of_the_library_called_directly(tmp_path, speech):
    import torch
    from transformers import AutoModelForCTC, AutoProcessor

    name = "facebook/wav2vec2-base-960h"
    processor, model = AutoProcessor.from_pretrained(name), AutoModelForCTC.from_pretrained(name)
    noise = np.random.default_rng(0).normal(0, 500, len(speech))  # so that no frame is a pause
    samples = (speech + noise).astype(np.int16)[: len(speech) // 320 * 320]
    given = processor(samples / 2**15, sampling_rate=16_000, return_tensors="pt")
    with torch.inference_mode():
        found = model(given.input_values, output_hidden_states=True)
    early = torch.cat(found.hidden_states[1:5]).mean(dim=(0, 1)).numpy()
    expected = match_prompt(PROMPT, processor.batch_decode(found.logits.argmax(dim=2))[0])
    named, _ = measure(tmp_path, samples, full_precision=True)
    np.testing.assert_allclose(embedding(named)[:768], early, atol=1e-3)
    assert named["letter_accuracy_pct"] == pytest.approx(100 * expected.letter_accuracy)
