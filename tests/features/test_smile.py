import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import opensmile
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from audio_files import OPTIONS, named, read, sample, vowel, whisper
from speechmart.features import compare, egemaps, emo_large, smile, smile_set
from speechmart.features.compare import COMPARE
from speechmart.features.egemaps import EGEMAPS
from speechmart.features.emo_large import EMO_LARGE
from speechmart.features.praat import PRAAT
from speechmart.features.smile_config import component, joined

PACKAGED = [(EGEMAPS, "eGeMAPSv02"), (COMPARE, "ComParE_2016")]
CLIPS = ["als_vowel.wav", "control_vowel.wav", "digits.wav"]


def clip(shared, name):
    return read((shared / "reference/emo_large" / name).read_bytes()).signal.samples


@pytest.mark.parametrize(("ours", "theirs"), PACKAGED, ids=["egemaps", "compare"])
def test_packaged_sets_equal_the_library_bit_for_bit(shared, ours, theirs):
    library = opensmile.Smile(opensmile.FeatureSet[theirs])
    assert [feature.name for feature in ours.catalog(OPTIONS)] == library.feature_names
    signals = [(clip(shared, name), 16000) for name in CLIPS]
    signals += [(vowel(0.1), 16000), (vowel(0.7, 8000), 8000), (vowel(0.5, 44100), 44100)]
    signals += [(np.concatenate([vowel(6), whisper(3), vowel(3, f0=70)]), 16000)]
    for samples, rate in signals:
        expected = library(samples / np.float32(32768), rate).ravel()
        assert np.array_equal(ours.extract(sample(samples, rate), OPTIONS).values, expected)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
def test_egemaps_equals_the_library_on_both_sides_of_the_high_pitch(rate):
    """Resonances near the highest formant make the last harmonics that are sought count."""
    time_s = np.arange(rate) / rate
    cycles = np.cumsum(egemaps.HIGH_PITCH_HZ + 12 * np.sin(2 * np.pi * time_s)) / rate
    sound = pulses = np.diff(np.floor(cycles), prepend=0)
    for hz in (300, min(4500, 0.4 * rate), min(5400, 0.45 * rate)):
        ringing = np.exp(-300 * time_s[:200]) * np.sin(2 * np.pi * hz * time_s[:200])
        sound = sound + np.convolve(pulses, ringing)[:rate]
    samples = np.rint(6000 * sound).astype(np.int16)
    expected = opensmile.Smile(opensmile.FeatureSet.eGeMAPSv02)(samples / np.float32(32768), rate)
    found = EGEMAPS.extract(sample(samples, rate), OPTIONS).values
    low_hz, high_hz = 27.5 * 2 ** (found[[2, 4]] / 12)  # the 20th and 80th percentiles
    assert low_hz < egemaps.HIGH_PITCH_HZ < high_hz
    assert np.array_equal(found, expected.ravel())


@settings(max_examples=8, deadline=None)
@given(st.permutations([EGEMAPS, EMO_LARGE, COMPARE]), st.integers(1, 900), st.integers(0, 300))
@example([COMPARE, EGEMAPS], 2000, 100)  # longer than any shared buffer
@example([EGEMAPS, EMO_LARGE, COMPARE], 30, 0)  # too short for some of them
def test_sets_that_share_a_pass_give_what_each_gives_alone(sets, voiced_ms, whispered_ms):
    samples = np.concatenate([vowel(voiced_ms / 1000), whisper(0.3)[: 16 * whispered_ms]])
    shared = sample(samples)
    shared.set_names = (*(each.name for each in sets), "praat")
    for each in sets:
        together, alone = each.extract(shared, OPTIONS), each.extract(sample(samples), OPTIONS)
        assert np.array_equal(together.values, alone.values, equal_nan=True)
        assert together.reasons == alone.reasons


@pytest.mark.parametrize(("longest_s", "expected"), [(0.3, [2]), (0.1, [1, 1])])
def test_a_long_recording_takes_its_sets_one_at_a_time(monkeypatch, longest_s, expected):
    passes, real = [], smile.run_together

    def counted(configs, *signal):
        passes.append(len(configs))
        return real(configs, *signal)

    monkeypatch.setattr(smile, "run_together", counted)
    monkeypatch.setattr(smile_set, "LONGEST_SHARED_S", longest_s)
    recording = sample(vowel(0.2))
    recording.set_names = ("egemaps", "praat", "compare")
    for each in (EGEMAPS, COMPARE):
        each.extract(recording, OPTIONS)
    assert passes == expected


def test_egemaps_and_compare_share_their_spectra():
    config = joined((egemaps.config(), compare.config()))
    assert (config.count(":cTransformFFT]"), config.count(":cSpecScale]")) == (2, 1)


@pytest.mark.parametrize("name", CLIPS)
def test_emo_large_equals_opensmiles_own_configuration(shared, name):
    expected = pd.read_csv(shared / "reference/emo_large/expected.csv", index_col=0)[name]
    found = named(EMO_LARGE, clip(shared, name))
    assert list(found) == list(expected.index)
    np.testing.assert_allclose(list(found.values()), expected, rtol=1e-7)


@pytest.mark.parametrize("chosen", [EGEMAPS, EMO_LARGE, COMPARE], ids=lambda each: each.name)
def test_no_state_passes_from_one_recording_to_the_next(chosen):
    signals = [vowel(0.6), whisper(0.4), vowel(0.01), vowel(1.3, f0=240), np.zeros(3000, "i2")]
    alone = []
    for samples in signals:
        while smile._IDLE:
            smile._IDLE.popitem()[1].close()
        alone.append(chosen.extract(sample(samples), OPTIONS).values)
    for position in [0, 1, 2, 3, 4, 3, 0, 0, 2, 1, 4, 1, 3]:
        again = chosen.extract(sample(signals[position]), OPTIONS).values
        assert np.array_equal(again, alone[position], equal_nan=True)


@pytest.mark.parametrize(
    ("chosen", "count", "lost", "kept"),
    [
        (EGEMAPS, 58, "mfcc1V_sma3nz_amean", "alphaRatioUV_sma3nz_amean"),
        (EMO_LARGE, 233, "F0env_sma_de_range", "voiceProb_sma_amean"),
        (COMPARE, 394, "jitterLocal_sma_amean", "voicingFinalUnclipped_sma_amean"),
    ],
    ids=["egemaps", "emo_large", "compare"],
)
def test_a_whisper_has_no_pitch_but_keeps_the_rest(chosen, count, lost, kept):
    found = named(chosen, whisper())
    assert found[lost] == "no voiced frames"
    assert found[kept] != 0 and np.isfinite(found[kept])
    assert list(found.values()).count("no voiced frames") == count


def test_a_clip_without_one_frame_is_null_throughout():
    assert set(named(EGEMAPS, vowel(0.01)).values()) == {"too short to analyse"}


def test_floats_are_taken_as_they_are():
    config = component("frames", "cFramer", "wave", frameSize=0.1, frameStep=0.1)
    config += component("func", "cEnergy", "frames", rms=1, log=0)
    assert smile.names(config) == ("pcm_RMSenergy",)
    assert smile.run(config, np.full(10, 12.5, "f4"), 100) == pytest.approx([12.5])


def test_a_bad_configuration_raises_and_harms_no_other():
    with pytest.raises(smile.SmileError):
        smile.run(component("func", "cEnergy", "nowhere"), vowel(0.2), 16000)
    assert np.isfinite(smile.run(emo_large.config(), vowel(0.2), 16000)).all()


def test_catalogues_describe_every_feature_in_the_papers_categories():
    features = [f for each in (EGEMAPS, EMO_LARGE, PRAAT) for f in each.catalog(OPTIONS)]
    assert Counter(feature.category for feature in features) == {
        "energy": 141,
        "frequency": 29,
        "mfcc": 1521,
        "pitch": 356,
        "spectral": 4489,
        "temporal": 130,
    }
    for each in (EGEMAPS, EMO_LARGE, PRAAT, COMPARE):
        catalog = each.catalog(OPTIONS)
        assert len({feature.description for feature in catalog}) == len(catalog)
        assert all(f.unit and "{" not in f.unit + f.description for f in catalog)
    by_name = {feature.name: feature for feature in features}
    assert by_name["mfcc_sma_de[3]_iqr1-3"].description == "Delta of MFCC 3: interquartile range."
    assert by_name["F0_sma_de_variance"].unit == "(Hz/frame)²"


def test_opensmile_is_loaded_only_by_its_sets_and_without_its_wrapper():
    script = """
import sys
from audio_files import named, vowel
from speechmart.features import egemaps, praat, smile
named(praat.PRAAT, vowel())
assert not smile._library.cache_info().currsize
named(egemaps.EGEMAPS, vowel())
assert not {"opensmile", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], check=True)


@pytest.mark.long
def test_half_an_hour_takes_memory_in_proportion():
    script = """
import resource, sys
import numpy as np
from audio_files import OPTIONS, read, sample, vowel, wav
from speechmart.features.registry import feature_set
data = wav(np.tile(vowel(10, 44100), 6 * int(sys.argv[1])), rate=44100)
recording = sample(read(data).signal.samples)
recording.set_names = ("egemaps", "emo_large", "praat", "compare")
for chosen in list(map(feature_set, recording.set_names)):
    assert np.isfinite(chosen.extract(recording, OPTIONS).values).all()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    short, long = (
        int(
            subprocess.check_output(
                [sys.executable, "-c", script, n], cwd=Path(__file__).parents[1]
            )
        )
        for n in ("3", "30")
    )
    assert long < 10 * short
