"""Sustained vowels with planted properties."""

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from clinical_measures import measure
from speechmart.demo.synthesis import FORMANTS_HZ, RATE, in_room, vowel
from speechmart.features.clinical.cepstrum import cpps
from speechmart.features.clinical.contours import Contours
from speechmart.features.clinical.vowel import find_vowel
from speechmart.features.pitch.tracking import RANGE_HZ, track_pitch

clean_and_noisy = pytest.mark.parametrize("snr_db", [60, 20])
VOICES = [(95, 1), (125, 1), (180, 1.15), (230, 1.15)]  # pitch, and formants relative to a man's


@clean_and_noisy
@pytest.mark.parametrize(("f0_hz", "tremor_hz"), [(95, 3), (125, 4.7), (180, 7), (260, 11)])
def test_tremor(f0_hz, tremor_hz, snr_db):
    wavering = vowel(f0_hz, 2, tremor_hz=tremor_hz, pitch_tremor=0.02)
    found = measure(in_room(wavering, snr_db, 0.3), "phonation")
    assert found["frequency_tremor_rate_hz"] == pytest.approx(tremor_hz, abs=0.3)
    assert found["frequency_tremor_depth_pct"] == pytest.approx(2, rel=0.1)
    assert found["f0_mean_hz"] == pytest.approx(f0_hz, rel=0.005)
    assert found["f0_sd_st"] == pytest.approx(12 * np.log2(1.02) / 2**0.5, rel=0.1)

    pulsing = vowel(f0_hz, 2, tremor_hz=tremor_hz, amplitude_tremor=0.15)
    found = measure(in_room(pulsing, snr_db, 0.3), "phonation")
    assert found["amplitude_tremor_rate_hz"] == pytest.approx(tremor_hz, abs=0.3)
    assert found["amplitude_tremor_depth_pct"] == pytest.approx(15, rel=0.1)
    assert found["frequency_tremor_depth_pct"] < 0.3


@clean_and_noisy
@pytest.mark.parametrize(("f0_hz", "scale"), VOICES)
@pytest.mark.parametrize("name", FORMANTS_HZ)
def test_formants(name, f0_hz, scale, snr_db):
    """From our synthesiser with the vowel named, and from Praat's with it unnamed."""
    f1, f2, f3 = (hz * scale for hz in FORMANTS_HZ[name])
    ours = vowel(f0_hz, 0.8, formants_hz=FORMANTS_HZ[name], tract_scale=scale)
    formants = (f1, 60, f2, 90, f3, 120, 3500 * scale, 0.05, 1000)
    grid = call("Create KlattGrid from vowel", name, 0.8, f0_hz, *formants)
    praats = call(grid, "To Sound").resample(RATE).values[0] / 2
    for voice, named in (ours, name), (praats, None):
        found = measure(in_room(voice, snr_db), "phonation", vowel=named)
        assert [found["f1_hz"], found["f2_hz"]] == pytest.approx([f1, f2], rel=0.05)


@pytest.mark.parametrize("name", FORMANTS_HZ)
def test_a_centralised_vowel_is_not_pulled_back_to_its_corner(name):
    found = measure(vowel(140, 0.8, formants_hz=(500, 1500, 2500)), "phonation", vowel=name)
    assert [found["f1_hz"], found["f2_hz"]] == pytest.approx([500, 1500], rel=0.05)


def test_an_unsteady_tongue_shows_in_its_own_formant():
    positions = [(730, 1090 + 110 * (step % 2), 2440) for step in range(8)]
    moving = np.concatenate([vowel(120, 0.2, formants_hz=each) for each in positions])
    found = measure(moving, "phonation", vowel="a")
    assert found["f2_fluctuation_pct"] > 3 > 1 > found["f1_fluctuation_pct"]


@clean_and_noisy
def test_time_and_decay(snr_db):
    fading = vowel(150, 3) * 10 ** (-np.linspace(0, 9, 3 * RATE) / 20)
    false_start = np.append(vowel(150, 0.4), np.zeros(RATE // 2))
    found = measure(in_room(np.append(false_start, fading), snr_db, 0.5), "phonation")
    assert found["phonation_time_s"] == pytest.approx(3, abs=0.03)
    assert found["intensity_decay_db_per_s"] == pytest.approx(3, abs=0.1)


def test_the_onset_is_left_out():
    voice = vowel(150, 2.5)
    speed = np.minimum(np.linspace(0.75, 0.75 + 2.4 * 0.7, round(2.4 * RATE)), 1)
    scooped = np.interp(speed.cumsum(), np.arange(voice.size), voice)
    assert measure(in_room(scooped, 50, 0.3), "phonation")["f0_sd_st"] < 0.08


def test_voice_quality_is_praats_and_follows_roughness():
    found = []
    for roughness in 1, 3:
        faults = {"jitter": 0.003, "shimmer": 0.02, "breath": 0.05}
        voice = vowel(130, 2, **{name: size * roughness for name, size in faults.items()})
        found.append(measure(voice, "phonation"))
        sound = parselmouth.Sound(voice, RATE)
        pulses = call([sound, sound.to_pitch_cc()], "To PointProcess (cc)")
        periods = (0.1, 1.9, 0.0001, 0.02, 1.3)
        jitter = call(pulses, "Get jitter (local)", *periods)
        shimmer = call([sound, pulses], "Get shimmer (local)", *periods, 1.6)
        assert found[-1]["jitter_pct"] == pytest.approx(100 * jitter, rel=0.05)
        assert found[-1]["shimmer_pct"] == pytest.approx(100 * shimmer, rel=0.05)
        hnr = call(sound.to_harmonicity_cc(), "Get mean", 0.1, 1.9)
        assert found[-1]["hnr_db"] == pytest.approx(hnr, abs=0.5)
    smooth, rough = found
    assert rough["cpps_db"] < smooth["cpps_db"]
    assert rough["pitch_period_entropy"] > smooth["pitch_period_entropy"]


def test_cpps_is_praats_under_the_documented_settings():
    voice = vowel(130, 1, breath=0.3)
    script = """
        To PowerCepstrogram: 60, 0.01, 5000, 50
        cpps = Get CPPS: "no", 0.01, 0.001, 60, 330, 0.05, "Parabolic", 0.001, 0,
        ... "Straight", "Robust"
    """
    _, variables = parselmouth.praat.run(
        parselmouth.Sound(voice, RATE), script, return_variables=True
    )
    assert cpps(voice, RATE) == pytest.approx(variables["cpps"], abs=1e-9)
    heard = np.round(voice * 32767) / 32768
    sound = parselmouth.Sound(heard, RATE)
    steady = find_vowel(sound, Contours.measure(sound, track_pitch(sound, *RANGE_HZ))).steady
    assert (steady.start / RATE, steady.stop / RATE) == pytest.approx((0.1, 0.9), abs=0.05)
    assert measure(voice, "phonation")["cpps_db"] == pytest.approx(cpps(heard[steady], RATE))


def test_a_voice_that_gives_out_is_not_background():
    breathy = np.append(vowel(120, 1), vowel(120, 1.5, breath=30) / 2)
    for margin_s in 0.05, 1:
        found = measure(in_room(breathy, 50, margin_s), "phonation")
        assert found["phonation_time_s"] == pytest.approx(2.5, abs=0.03)


def test_a_whisper_keeps_the_measures_that_need_no_pitch():
    whisper = vowel(120, 1.5, formants_hz=(900, 1500, 2500), breath=1000)
    found = measure(in_room(np.diff(whisper), 40, 0.4), "phonation")
    assert found["phonation_time_s"] == pytest.approx(1.5, abs=0.03)
    assert found["cpps_db"] < 6
    assert all(isinstance(found[name], str) for name in ("f0_mean_hz", "f1_hz"))
