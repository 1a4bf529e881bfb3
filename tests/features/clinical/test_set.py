"""The set as a whole: real voices, invariance and odd input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinical_measures import measure, read, room_noise
from speechmart.demo.synthesis import RATE, in_room, speak, syllables, vowel

KINDS = ["phonation", "sentence", "ddk"]
# Near zero, these may move by the given amount where that is more than 3%.
NEAR_ZERO = {
    "intensity_decay_db_per_s": 0.1,
    "ddk_slowing_pct": 0.5,
    "f1_fluctuation_pct": 0.2,
    "f2_fluctuation_pct": 0.2,
}


def is_cut(found):
    """Margins give such a vowel a start and an end, and so a phonation time."""
    return str(found["phonation_time_s"]).endswith("in mid-vowel")


def assert_invariant(samples, kind):
    expected = measure(samples, kind)
    level = samples.std() / 50
    padded = np.concatenate([room_noise(1, level, 1), samples, room_noise(1, level, 2)])
    for changed in samples / 2, padded:
        for name, value in measure(changed, kind).items():
            if changed is padded and name == "phonation_time_s" and is_cut(expected):
                continue
            if not isinstance(value, str):
                value = pytest.approx(value, rel=0.03, abs=NEAR_ZERO.get(name, 0))
            assert expected[name] == value, name


@pytest.mark.parametrize("kind", KINDS)
def test_gain_and_margins_change_nothing(kind):
    speech = {
        "phonation": lambda: vowel(140, 2.5, pitch_tremor=0.01, amplitude_tremor=0.1),
        "sentence": lambda: speak("Bamboo walls are popular. They are strong. We like them."),
        "ddk": lambda: syllables(np.random.default_rng(0).normal(0.2, 0.02, 15), vowel()),
    }[kind]()
    assert_invariant(in_room(speech, 45), kind)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("voiceome/vowel.wav", "phonation"),
        ("voiceome/pa.wav", "ddk"),
        ("voiceome/pataka.wav", "ddk"),
        ("minsk-als/ALS/008_a.wav", "phonation"),
        ("ema/carstens/ema2wav/0023.wav", "sentence"),
    ],
)
def test_gain_and_margins_change_nothing_in_real_voices(shared, path, kind):
    assert_invariant(read(shared / "data" / path), kind)


def test_added_silence_changes_nothing_in_irregular_voices(shared):
    for path in sorted(shared.glob("data/minsk-als/ALS/*_a.wav"))[::3]:
        samples = read(path)
        noise = room_noise(1, samples.std() / 50)
        found = measure(np.concatenate([noise, samples, noise]), "phonation")
        expected = measure(samples, "phonation")
        if is_cut(expected):
            del found["phonation_time_s"], expected["phonation_time_s"]
        for name, value in expected.items():
            close = value if isinstance(value, str) else pytest.approx(value, rel=0.03)
            assert found[name] == close, (path.name, name)


def test_voiceome_agrees_with_its_waveforms(shared):
    """The expected values are model-labelled, from plots."""
    folder = shared / "data/voiceome"
    pa, pataka = (measure(read(folder / name), "ddk") for name in ("pa.wav", "pataka.wav"))
    assert (pa["syllable_count"], pataka["syllable_count"]) == (35, 36)
    assert pa["ddk_rate_per_s"] == pytest.approx(34 / (9.78 - 0.43), rel=0.01)
    assert pataka["ddk_rate_per_s"] == pytest.approx(35 / (9.75 - 0.43), rel=0.01)
    held = measure(read(folder / "vowel.wav"), "phonation")
    assert held["phonation_time_s"] == pytest.approx(13.1 - 0.4, abs=0.1)
    assert held["intensity_decay_db_per_s"] == pytest.approx(24 / 11, rel=0.15)


def test_an_unknown_task_gets_the_measures_of_any_speech():
    assert measure(vowel(), None) == measure(vowel(), "connected")


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_room_has_no_measures(kind):
    assert set(measure(room_noise(2, 0.01), kind).values()) == {"no speech found"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@given(
    pieces=st.lists(
        st.tuples(
            st.sampled_from(["voice", "tone", "noise", "silence", "click", "offset"]),
            st.sampled_from([0.005, 0.02, 0.045, 0.08, 0.15, 0.4]),
            st.sampled_from([0.0001, 0.05, 3]),
        ),
        min_size=1,
        max_size=4,
    ),
    rate=st.sampled_from([8000, 16000, 22050]),
)
def test_any_sound_gives_numbers_or_reasons(kind, pieces, rate):
    sounds = {
        "voice": lambda length: vowel(170, length / RATE),
        "tone": lambda length: np.sin(np.arange(length) / 6),
        "noise": lambda length: np.random.default_rng(0).normal(size=length),
        "silence": np.zeros,
        "click": lambda length: np.eye(1, length)[0],
        "offset": np.ones,
    }
    samples = [gain * sounds[name](round(seconds * RATE)) for name, seconds, gain in pieces]
    for value in measure(np.concatenate(samples), kind, rate).values():
        assert isinstance(value, str) or np.isfinite(value)
