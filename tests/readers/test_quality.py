import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from clinical_measures import room_noise
from speechmart.demo.synthesis import RATE, in_room, vowel
from speechmart.readers.audio import READER
from speechmart.readers.quality import assess
from speechmart.settings.audio import AudioSettings


def codes(problems):
    return [problem.code for problem in problems]


@pytest.mark.parametrize("snr_db", [8, 20, 45])
@pytest.mark.parametrize("colour", ["white", "pink"])
def test_planted_noise(snr_db, colour):
    voice = vowel(130, 2)
    recorded = in_room(voice, snr_db, 1)
    if colour == "pink":
        recorded = np.pad(voice, RATE) + room_noise(4, voice.std() / 10 ** (snr_db / 20))
    facts, problems = assess(recorded, RATE)
    assert facts["snr_db"] == pytest.approx(snr_db, abs=1.5)
    assert facts["speech_pct"] == pytest.approx(50, abs=3)
    assert facts["level_dbfs"] == pytest.approx(20 * np.log10(voice.std()), abs=1)
    assert codes(problems) == (["noisy"] if snr_db < 15 else [])


@pytest.mark.parametrize("breath", [0.02, 1, 30])
@pytest.mark.parametrize("fade_db", [0, 20])
def test_a_poor_voice_is_not_a_noisy_recording(breath, fade_db):
    voice = vowel(130, 3, breath=breath) * 10 ** (-np.linspace(0, fade_db, 3 * RATE) / 20)
    facts, problems = assess(voice, RATE)
    assert (facts["snr_db"], problems) == (None, [])
    assert assess(in_room(voice, 40, 0.5), RATE)[0]["snr_db"] == pytest.approx(40, abs=1)


def test_no_real_vowel_without_silence_is_flagged(shared):
    options = AudioSettings().model_dump()
    for path in (shared / "data/minsk-als").glob("*/*_a.wav"):
        track = READER.decode(path.name, path.read_bytes(), options)
        assert assess(track.samples, track.rate)[1] == [], path.name


def test_padding_is_not_the_background():
    padded = np.pad(in_room(vowel(130, 1), 25, 0.5), RATE)
    assert assess(padded, RATE)[0]["snr_db"] == pytest.approx(25, abs=1)


def test_a_quiet_recording_is_flagged():
    assert codes(assess(vowel() / 100, RATE)[1]) == ["quiet"]


@pytest.mark.parametrize(("rate", "flags"), [(8000, ["narrowband"]), (16000, [])])
def test_upsampling_adds_no_bandwidth(rate, flags):
    source = soxr.resample(in_room(vowel(130, 1), 30), RATE, rate)
    assert assess(source, rate)[1] == []
    upsampled = np.round(soxr.resample(source, rate, 44100) * 32768) / 32768
    facts, problems = assess(upsampled, 44100)
    assert facts["bandwidth_hz"] == pytest.approx(rate / 2, abs=300)
    assert codes(problems) == flags


@pytest.mark.filterwarnings("error")
@given(
    arrays(np.float32, st.integers(0, 3000), elements=st.floats(-1, 1, width=32)),
    st.sampled_from([1, 100, 1000, 8000, 44100]),
)
def test_any_samples_give_numbers_or_none(samples, rate):
    assert all(value is None or np.isfinite(value) for value in assess(samples, rate)[0].values())
