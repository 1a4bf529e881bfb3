"""Low and high voices, hum, breaks, subharmonics, drop-outs and cut vowels, all planted."""

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from audio_files import hum
from clinical_measures import RECORDING, measure, read
from speechmart.demo.synthesis import FORMANTS_HZ, RATE, in_room, speak, vowel
from speechmart.features.base import Sample
from speechmart.features.clinical import CLINICAL, analyse
from speechmart.features.praat import PRAAT
from speechmart.inventory.recording import ListedRecording, SourceFile
from speechmart.readers.audio import Audio
from speechmart.settings.audio import AudioSettings
from speechmart.settings.study import Study


def sample_and_options(samples, kind):
    study = Study(folder=".", name="synthetic", tasks={"task": {"kind": kind}})
    audio = Audio(np.rint(32767 * samples).astype("i2"), RATE)
    return Sample({"audio": audio}), CLINICAL.options(study, RECORDING)


@pytest.mark.parametrize("name", FORMANTS_HZ)
@pytest.mark.parametrize("f0_hz", [50, 60, 72, 100, 140, 400, 700])
def test_pitch_is_found_with_no_setting(f0_hz, name):
    voice = vowel(f0_hz, 0.9, formants_hz=FORMANTS_HZ[name])
    found = measure(in_room(voice, 40, 0.2), "phonation")
    assert found["f0_mean_hz"] == pytest.approx(f0_hz, rel=0.01)
    assert found["hnr_db"] > 20 and found["jitter_pct"] < 1


@pytest.mark.parametrize("f0_hz", [52, 400, 650])
def test_cpps_follows_the_pitch(f0_hz):
    voice = in_room(vowel(f0_hz, 1), 40)
    cepstrogram = call(parselmouth.Sound(voice, RATE), "To PowerCepstrogram", 60, 0.01, 5000, 50)
    around = (f0_hz / 1.2, f0_hz * 1.2, 0.05, "Parabolic", 0.001, 0, "Straight", "Robust")
    expected = call(cepstrogram, "Get CPPS", False, 0.01, 0.001, *around)
    assert measure(voice, "phonation")["cpps_db"] == pytest.approx(expected, abs=0.5)


def test_a_recordings_own_range_wins_then_the_studys():
    def ranges(study_range, own_range=None):
        study = Study(folder=".", name="synthetic", audio=study_range)
        options = AudioSettings(**study.audio.model_dump() | (own_range or {})).model_dump()
        recording = ListedRecording("P", "1", "t", "1", "1", {"audio": SourceFile("", options)}, "")
        praat = list(PRAAT.options(study, recording).values())
        return CLINICAL.options(study, recording)["pitch_range_hz"], praat

    assert ranges({}) == ([47, 735], [75, 600])
    assert ranges({"pitch_floor_hz": 75}) == ([75, 735], [75, 600])
    assert ranges({"pitch_floor_hz": 75}, {"pitch_floor_hz": 150}) == ([150, 735], [150, 600])
    sample, options = sample_and_options(vowel(400, 1), "phonation")
    found = analyse(sample, options | {"pitch_range_hz": [150, 300]})
    assert found.measures["f0_mean_hz"] == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize(("mains_hz", "harmonics"), [(50.04, (2, 4, 6, 8)), (60, range(1, 12))])
def test_hum_changes_little(mains_hz, harmonics):
    for speech, kind in (
        (speak("Peter keeps the key.", "Female2"), "sentence"),
        (vowel(187, 2), "phonation"),
    ):
        clean = in_room(speech, 45, 0.4)
        noise = speech.std() / 10 ** (15 / 20) * hum(clean.size, mains_hz, harmonics)
        found, expected = measure(clean + noise, kind), measure(clean, kind)
        for name in {"f0_mean_hz", "speaking_time_s", "phonation_time_s", "hnr_db"} & found.keys():
            assert found[name] == pytest.approx(expected[name], rel=0.03), name


def test_the_shared_cases(shared):
    def found(path, kind):
        return measure(read(shared / "cases" / path), kind)

    buzzing = found("mains-hum/audio/hum.flac", "sentence")
    assert buzzing["f0_mean_hz"] == pytest.approx(204.5, rel=0.01)
    assert buzzing["f0_sd_st"] == pytest.approx(2.8, abs=0.15)
    low = found("low-voice/audio/p1.wav", "phonation")
    assert low["f0_mean_hz"] == pytest.approx(72, rel=0.005) and low["hnr_db"] > 25
    paused = found("opus-gap/audio/gap.webm", "sentence")
    assert [paused["pause_mean_s"], paused["speech_rate_per_s"]] == pytest.approx(
        [0.9, 3.92], rel=0.02
    )
    second = found("voice-on-channel-2/audio/p1.wav", "phonation")
    assert second["f0_mean_hz"] == pytest.approx(210, rel=0.005)


@pytest.mark.parametrize(("note_hz", "break_hz"), [(120, 170), (220, 150), (120, 240)])
def test_a_break_counts_towards_pitch_but_not_tremor(note_hz, break_hz):
    voice = np.concatenate([vowel(note_hz, 1.6), vowel(break_hz, 1, 1), vowel(note_hz, 1.6, 2)])
    found, leap = measure(in_room(voice, 45, 0.3), "phonation"), np.log2(break_hz / note_hz)
    assert found["f0_mean_hz"] == pytest.approx(note_hz * 2 ** (leap / 4), rel=0.015)
    assert found["f0_sd_st"] == pytest.approx(12 * abs(leap) * (3 / 16) ** 0.5, rel=0.05)
    assert found["frequency_tremor_depth_pct"] < 0.5


@pytest.mark.parametrize("ratio", [5 / 6, 6 / 5])
def test_a_brief_step_off_the_note_is_not_tremor(ratio):
    voice = np.concatenate([vowel(125, 1), vowel(125 * ratio, 0.15, 1), vowel(125, 1, 2)])
    assert measure(voice, "phonation")["frequency_tremor_depth_pct"] < 0.5


def test_a_tremor_as_deep_as_such_a_step_is_kept():
    found = measure(vowel(160, 2, tremor_hz=4, pitch_tremor=0.16), "phonation")
    assert found["frequency_tremor_depth_pct"] == pytest.approx(16, rel=0.1)


def test_a_dominant_harmonic_adds_no_tremor(shared):
    """Its spectrogram shows unbroken harmonics, where the track slips by a fifth of a period."""
    found = measure(read(shared / "data/minsk-als/ALS/064_a.wav"), "phonation")
    assert found["frequency_tremor_depth_pct"] < 2


@pytest.mark.parametrize(("depth", "share"), [(0.1, 1), (0.3, 1), (0.5, 0.6)])
def test_subharmonics_do_not_halve_the_pitch(depth, share):
    times = np.arange(2 * RATE) / RATE
    alternation = depth * np.sin(2 * np.pi * 105 * times) * (times < 2 * share)
    found = measure(in_room(vowel(210, 2) * (1 + alternation), 40, 0.2), "phonation")
    assert found["f0_mean_hz"] == pytest.approx(210, rel=0.01)


@pytest.mark.parametrize(
    ("speaker", "f0_hz"),
    [("LA7008", 182), ("NYU1012", 197), ("PT119", 160), ("BL06", 173)],
)
def test_real_voices_have_the_pitch_that_their_harmonics_show(shared, speaker, f0_hz):
    """The expected values are model-labelled, from spectrograms."""
    rows = (shared / "data/pvqd/times.csv").read_text().splitlines()
    ((start, end),) = (row.split(",")[2:] for row in rows if row.startswith(f"{speaker},a,"))
    samples = read(shared / f"data/pvqd/audio/{speaker}.flac")
    found = measure(samples[round(float(start) * RATE) : round(float(end) * RATE)], "phonation")
    assert found["f0_mean_hz"] == pytest.approx(f0_hz, rel=0.05)


@pytest.mark.parametrize(("gain", "fade_s"), [(0, 0.005), (0.03, 0.05), (0.15, 0.3)])
def test_a_vowel_is_measured_around_a_dropout(gain, fade_s):
    whole = in_room(vowel(140, 5, pitch_tremor=0.02, amplitude_tremor=0.06), 40, 0.4)
    corners = [2.4 - fade_s, 2.4, 3.6, 3.6 + fade_s]
    muted = whole * np.interp(np.arange(whole.size) / RATE, corners, [1, gain, gain, 1])
    found, expected = measure(muted, "phonation"), measure(whole, "phonation")
    for name in set(expected) - {
        "intensity_decay_db_per_s",
        "f1_fluctuation_pct",
        "f2_fluctuation_pct",
    }:
        assert found[name] == pytest.approx(expected[name], rel=0.1), name
    assert found["phonation_time_s"] == pytest.approx(5, abs=0.03)
    sample, options = sample_and_options(muted, "phonation")
    analysis = analyse(sample, options)
    assert analysis.dropouts_s.ravel() == pytest.approx(corners[::3], abs=0.12)
    assert analysis.steady_s.ravel()[1:3] == pytest.approx(analysis.dropouts_s[0], abs=0.006)
    assert [problem.code for problem in CLINICAL.extract(sample, options).problems] == ["dropout"]


@pytest.mark.parametrize("pause_s", [0.4, 1.2])
def test_a_breath_in_an_echoing_room_is_not_a_dropout(pause_s):
    twice = np.concatenate([vowel(140, 2), np.zeros(round(pause_s * RATE)), vowel(140, 1.5, 1)])
    echo = np.random.default_rng(0).normal(0, 0.01, RATE // 2) * np.logspace(0, -3, RATE // 2)
    size = twice.size + echo.size
    twice = np.fft.irfft(np.fft.rfft(twice, size) * (1 + np.fft.rfft(echo, size)), size)
    assert not analyse(
        *sample_and_options(in_room(twice / 2, 55, 0.4), "phonation")
    ).dropouts_s.size


def test_a_cut_vowel_has_no_phonation_time():
    whole = in_room(vowel(140, 2), 40, 0.5)
    for part, end in (whole[RATE:], "starts"), (whole[:-RATE], "ends"):
        found = measure(part, "phonation")
        assert found["phonation_time_s"] == f"the recording {end} in mid-vowel"
        assert found["f0_mean_hz"] == pytest.approx(140, rel=0.005)


@pytest.mark.parametrize("roughness", [1, 4])
def test_a_steady_voice_has_no_tremor_rate(roughness):
    voice = vowel(150, 3, jitter=0.003 * roughness, shimmer=0.02 * roughness)
    found = measure(in_room(voice, 40, 0.3), "phonation")
    assert found["frequency_tremor_rate_hz"] == found["amplitude_tremor_rate_hz"] == "no tremor"
    assert found["frequency_tremor_depth_pct"] < 1


def test_the_analysis_shows_what_the_measures_used():
    speech = np.concatenate([vowel(120, 0.5), np.zeros(RATE // 2), vowel(160, 0.5)])
    found = analyse(*sample_and_options(in_room(speech, 50, 1), "sentence"))
    assert found.speech_s.ravel() == pytest.approx([1, 1.5, 2, 2.5], abs=0.02)
    assert np.diff(found.pauses_s).item() == found.measures["pause_mean_s"]
    assert found.nuclei_s.size == found.measures["syllable_count"] == 2
    pitch_hz = np.interp([1.25, 1.75, 2.25], found.times_s, found.pitch_hz)
    assert pitch_hz == pytest.approx([120, np.nan, 160], rel=0.01, nan_ok=True)
