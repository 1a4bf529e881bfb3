import platform
import re

import numpy as np
import parselmouth
import pytest
from hypothesis import assume, given, reject, settings
from hypothesis import strategies as st
from parselmouth.praat import call

from audio_files import OPTIONS, named, read, sample, vowel, whisper
from speechmart.features import voice
from speechmart.features.pitch import correlation
from speechmart.features.praat import PRAAT


def praat_alone(samples, floor=75, ceiling=600):
    sound = parselmouth.Sound(samples / 32768, 16000)
    pitch = sound.to_pitch_cc(pitch_floor=floor, pitch_ceiling=ceiling)
    return sound, pitch, call([sound, pitch], "To PointProcess (cc)")


@pytest.mark.parametrize("name", ["als_vowel.wav", "control_vowel.wav", "digits.wav"])
@pytest.mark.parametrize(("floor", "ceiling"), [(75, 600), (60, 300)])
def test_every_value_rounds_to_the_printed_report(shared, name, floor, ceiling):
    samples = read((shared / "reference/emo_large" / name).read_bytes()).signal.samples
    sound, pitch, pulses = praat_alone(samples, floor, ceiling)
    report = call(
        [sound, pitch, pulses], "Voice report", 0, 0, floor, ceiling, 1.3, 1.6, 0.03, 0.45
    )
    printed = re.findall(r"^   \w[^:\d]*(?:\d+\))?: (-?\d+\.?(\d*)(?:E(-\d))?)", report, re.M)[-26:]
    found = named(PRAAT, samples, pitch_floor_hz=floor, pitch_ceiling_hz=ceiling)
    for (feature, value), (text, decimals, power) in zip(found.items(), printed, strict=True):
        last_digit = 10.0 ** (int(power or 0) - len(decimals))
        assert abs(value - float(text)) <= 0.501 * last_digit, feature

    periods = (0, 0, 0.8 / ceiling, 1.25 / floor, 1.3)
    queries = {
        "pitch_mean_hz": call(pitch, "Get mean", 0, 0, "Hertz"),
        "jitter_rap_pct": 100 * call(pulses, "Get jitter (rap)", *periods),
        "shimmer_apq11_pct": 100 * call([sound, pulses], "Get shimmer (apq11)", *periods, 1.6),
    }
    assert {name: found[name] for name in queries} == pytest.approx(queries, rel=1e-9)


@st.composite
def signals(draw):
    """Voice, noise and digital silence in any order, with offsets, clipping and low levels."""
    rate = draw(st.sampled_from([8000, 11025, 16000, 22050, 44100]))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    parts = []
    for kind in draw(st.lists(st.sampled_from("vvvbns"), min_size=1, max_size=3)):
        buzz = vowel(random.uniform(0.07, 0.2), rate, random.uniform(50, 700)).astype(float)
        noise = random.normal(0, 4000, len(buzz))
        part = {"v": buzz, "b": buzz + noise, "n": noise, "s": 0 * buzz}[kind]
        parts.append(part * random.choice([0.002, 0.1, 1, 1, 8]))
    whole = np.concatenate(parts) + draw(st.sampled_from([0, 0, 3000]))
    return parselmouth.Sound(np.clip(np.rint(whole), -32768, 32767) / 32768, rate)


needs_fast_path = pytest.mark.skipif(
    parselmouth.PRAAT_VERSION != correlation.CHECKED_PRAAT
    or platform.machine() not in correlation.CHECKED_MACHINES,
    reason="Praat does the whole analysis here, so there is nothing of ours to compare",
)


@needs_fast_path
def test_the_usual_case_does_not_fall_back_on_praat():
    class Guarded(parselmouth.Sound):
        def to_pitch_cc(self, **_):
            raise AssertionError("Praat was asked")

    assert correlation.to_pitch(Guarded(vowel(0.3) / 32768, 16000), 75, 600).count_voiced_frames()


@needs_fast_path
@settings(max_examples=120)
@given(signals(), st.sampled_from([(75, 600), (50, 300), (100, 500), (62.5, 1000), (200, 700)]))
def test_pitch_equals_praats_frame_by_frame(sound, pitch_range):
    floor, ceiling = pitch_range
    assume(ceiling < 0.1 * sound.sampling_frequency)
    try:
        ours = correlation.Correlations(sound, floor, ceiling).best_path()
    except FloatingPointError:
        reject()  # `to_pitch` leaves such a sound to Praat
    theirs = sound.to_pitch_cc(pitch_floor=floor, pitch_ceiling=ceiling)
    assert np.array_equal(ours.xs(), theirs.xs())
    np.testing.assert_allclose(
        [f.intensity for f in ours], [f.intensity for f in theirs], atol=1e-12
    )
    found, expected = ours.selected_array, theirs.selected_array
    np.testing.assert_allclose(found["frequency"], expected["frequency"], rtol=1e-6)
    np.testing.assert_allclose(found["strength"], expected["strength"], atol=1e-9)


@needs_fast_path
def test_blocks_of_frames_join_without_a_seam(monkeypatch):
    monkeypatch.setattr(correlation, "BLOCK_FRAMES", 50)
    sound, expected, _ = praat_alone(np.concatenate([vowel(0.5), np.zeros(9000), vowel(0.5)]))
    found = correlation.Correlations(sound, 75, 600).best_path().selected_array["frequency"]
    np.testing.assert_allclose(found, expected.selected_array["frequency"], rtol=1e-6)


def test_another_version_of_praat_does_its_own_analysis(monkeypatch):
    monkeypatch.setattr(parselmouth, "PRAAT_VERSION", "7.0")
    monkeypatch.delattr(correlation, "Correlations")
    sound, expected, _ = praat_alone(vowel(0.3))
    assert correlation.to_pitch(sound, 75, 600) == expected


def test_a_whisper_has_no_pitch_and_no_perfect_score():
    found = named(PRAAT, whisper())
    kept = {name: value for name, value in found.items() if value != "no voiced frames"}
    assert kept == {"pulses": 0, "periods": 0, "unvoiced_frames_pct": 100}


@pytest.mark.parametrize("milliseconds", [5, 26, 27, 30, 35, 41, 50, 70])
def test_a_very_short_voice_gives_numbers_or_reasons(milliseconds):
    found = named(PRAAT, vowel(milliseconds / 1000))
    assert isinstance(found["shimmer_apq11_pct"], str)
    assert all(isinstance(value, str) or np.isfinite(value) for value in found.values())


def test_the_range_is_stored_and_objects_are_shared():
    recording = sample(vowel(0.3))
    facts = PRAAT.extract(recording, OPTIONS).facts
    assert facts == {"pitch_floor_hz": 75, "pitch_ceiling_hz": 600}
    assert voice.pulses(recording, 75, 600) is voice.pulses(recording, 75.0, 600.0)
    assert voice.pitch(recording, 75, 600) is not voice.pitch(recording, 60, 600)
