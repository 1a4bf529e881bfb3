import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from audio_files import encode, read, vowel, wav
from speechmart.problems import InputError
from speechmart.settings.audio import AudioSettings

LOSSLESS = [
    ("wav", "pcm_s16le"),
    ("wav", "pcm_s24le"),
    ("wav", "pcm_s32le"),
    ("wav", "pcm_f32le"),
    ("wav", "pcm_f64le"),
    ("aiff", "pcm_s16be"),
    ("caf", "pcm_s16le"),
    ("au", "pcm_s16be"),
    ("flac", "flac"),
]
LOSSY = [("mp3", "libmp3lame"), ("webm", "libopus"), ("mp4", "aac")]


def codes(reading):
    return {problem.code for problem in reading.problems}


def refusal(data, **settings):
    with pytest.raises(InputError) as raised:
        read(data, **settings)
    return raised.value.code


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("audio"), vowel(2)
    made = {kind: encode(folder, samples, *kind) for kind in [*LOSSLESS, *LOSSY[:2]]}
    made["mp4", "aac"] = encode(folder, samples, "mp4", "aac", movflags="faststart")
    made["ogg", "libopus"] = encode(folder, vowel(4), "ogg", "libopus")
    made["rf64", "pcm_s16le"] = encode(folder, samples, "wav", "pcm_s16le", rf64="always")
    soundfile.write(folder / "a.nist", samples, 16000)
    made["nist", "pcm_s16le"] = (folder / "a.nist").read_bytes()
    return made


EXACT = [*LOSSLESS, ("rf64", "pcm_s16le"), ("nist", "pcm_s16le")]


@pytest.mark.parametrize("kind", EXACT, ids=str)
def test_lossless_formats_give_the_same_samples(files, kind):
    reading = read(files[kind])
    assert np.array_equal(reading.signal.samples, vowel(2))
    assert not codes(reading) & {"truncated", "damaged", "clipped"}


def test_every_public_format_decodes_or_has_nothing_to_analyse(shared):
    paths = sorted((shared / "data/audio-formats").glob("*/*.*"))
    assert len(paths) > 30
    for path in paths:
        try:
            reading = read(path.read_bytes(), name=path.name)
        except InputError as error:
            if path.name == "Apple  voice memo.m4a":  # a second of an empty room
                assert error.code == "no_voice"
            else:
                assert error.code == "too_short" and soundfile.info(path).duration < 0.1, path
            continue
        assert not codes(reading) & {"truncated", "damaged"}, path
        if path.suffix in (".aif", ".sph", ".flac") or path.parent.name in ("scipy", "praatio"):
            expected, rate = soundfile.read(path, always_2d=True)
            native = read(path.read_bytes(), sample_rate=rate).signal.samples
            assert np.abs(native / 32768 - expected[:, 0]).max() <= 1 / 32768, path


def test_resampling_keeps_the_tone_and_records_the_source():
    tone = 10000 * np.sin(2 * np.pi * 440 * np.arange(44100) / 44100)
    reading = read(wav(np.rint(tone), rate=44100))
    expected = 10000 * np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)
    assert reading.signal.rate == 16000
    assert np.abs(reading.signal.samples - expected)[500:-500].max() < 2
    facts = {"duration_s": 1, "sample_rate_hz": 44100, "channels": 1, "channel": 1}
    assert reading.facts.items() >= facts.items()
    assert "level_dbfs" in reading.facts
    assert "low_sample_rate" in codes(read(wav(vowel(rate=8000), rate=8000)))


def test_overshoot_never_wraps_and_clipping_is_measured():
    square = np.tile(np.repeat([32767, -32768], 441), 20)
    reading = read(wav(square, rate=44100))
    assert (reading.signal.samples[2:158] > 25000).all()
    assert reading.facts["clipped_pct"] == 100
    assert "clipped" in codes(reading)


def test_floats_at_and_far_beyond_full_scale(tmp_path):
    samples = (vowel() / 32768).astype("f4")
    samples[100] = 1
    reading = read(encode(tmp_path, samples, "wav", "pcm_f32le"))
    assert reading.signal.samples[100] == 32767
    assert reading.facts["clipped_pct"] == pytest.approx(100 / 16000)
    loud = read(encode(tmp_path, samples * 32768, "wav", "pcm_f32le"))
    assert np.array_equal(loud.signal.samples, reading.signal.samples)
    assert "rescaled" in codes(loud)
    samples[5] = np.nan
    assert refusal(encode(tmp_path, samples, "wav", "pcm_f32le")) == "damaged"


def test_the_first_channel_is_used_unless_silent_or_named():
    quiet, loud = vowel() // 20, vowel(f0=300)
    hiss = np.random.default_rng(0).integers(-5, 6, 16000)
    assert np.array_equal(read(wav(quiet, loud)).signal.samples, quiet)
    assert np.array_equal(read(wav(quiet, loud), channel=2).signal.samples, loud)
    reading = read(wav(hiss, 0 * hiss, loud))
    assert np.array_equal(reading.signal.samples, loud)
    assert (reading.facts["channel"], reading.facts["channels"]) == (3, 3)
    assert "other_channel" in codes(reading)
    assert refusal(wav(0 * loud, loud), channel=1) == "silent"
    assert refusal(wav(loud), channel=2) == "no_such_channel"


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (b"", "empty"),
        (b"participant,score\n" * 100, "unreadable"),
        (wav(np.zeros(16000)), "silent"),
        (wav(np.full(16000, 900)), "silent"),
        (wav(vowel(0.099)), "too_short"),
        (wav(np.zeros(0)), "too_short"),
        (wav(vowel(), rate=5), "unreadable"),
        (wav(*np.zeros((65, 2000))), "unreadable"),
    ],
    ids=range(8),
)
def test_unusable_files_say_why(data, code):
    assert refusal(data) == code


def test_a_phrase_is_cut_from_the_file():
    samples = vowel(2)
    reading = read(wav(samples), span=(0.5, 1.25))
    assert np.array_equal(reading.signal.samples, samples[8000:20000])
    assert reading.facts["duration_s"] == 0.75
    assert refusal(wav(samples), span=(1.5, 3)) == "outside_recording"


@pytest.mark.parametrize("kind", [*EXACT, *LOSSY], ids=str)
def test_a_file_shorter_than_its_header_is_never_whole(files, kind):
    data = files[kind]
    assert not codes(read(data)) & {"truncated", "damaged"}
    assert refusal(data[: len(data) // 2]) == "truncated"
    assert "truncated" in codes(read(data[: int(len(data) * 0.93)]))


def test_the_limit_on_missing_audio_is_a_quarter_of_a_second():
    data = wav(vowel())
    assert read(data[:-8000]).facts["duration_s"] == 0.75
    assert refusal(data[:-8002]) == "truncated"


def test_a_cut_ogg_file_is_flagged(files):
    data = files["ogg", "libopus"]
    assert "truncated" not in codes(read(data))
    assert "truncated" in codes(read(data[: len(data) * 2 // 3]))


@pytest.mark.parametrize("kind", [("flac", "flac"), ("ogg", "libopus"), ("mp4", "aac")], ids=str)
def test_a_hole_in_mid_file_is_not_passed_over(files, kind):
    data = bytearray(files[kind])
    quarter = len(data) // 4
    data[quarter : 2 * quarter] = np.random.default_rng(0).bytes(quarter)
    assert refusal(bytes(data)) == "damaged"


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le"])
def test_an_unknown_size_means_the_rest_of_the_file(files, size, codec):
    data = bytearray(files["wav", codec])
    for position in (4, data.index(b"data") + 4):
        struct.pack_into("<I", data, position, size)
    reading = read(bytes(data))
    assert np.array_equal(reading.signal.samples, vowel(2))
    assert "truncated" not in codes(reading)


def test_ndi_wave_audio_is_analysed_from_its_microphone_with_a_warning(shared):
    reading = read((shared / "data/ema/ndi-wave/waseda/aomuke_000.wav").read_bytes())
    assert reading.facts["channel"] == 1
    assert "truncated" in codes(reading)


def test_a_haskins_file_gives_its_audio(shared):
    path = shared / "data/ema/hprc/F01_B01_S01_R01_N.mat"
    reading = read(path.read_bytes(), name=path.name.upper())
    assert reading.facts["sample_rate_hz"] == 44100
    assert 2 < reading.facts["duration_s"] < 4


def test_a_playlist_cannot_reach_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other.wav").write_bytes(wav(vowel()))
    assert refusal(b"ffconcat version 1.0\nfile other.wav\n") == "unreadable"
    playlist = b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.wav\n#EXT-X-ENDLIST\n"
    assert refusal(playlist, name="a.m3u8") == "unreadable"


@settings(max_examples=250)
@given(st.data())
def test_damaged_bytes_raise_only_our_errors(files, data):
    damaged = bytearray(files[data.draw(st.sampled_from(sorted(files)))][:12000])
    places = st.integers(0, 127) | st.integers(0, len(damaged) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=6)):
        damaged[place] = byte
    try:
        assert len(read(bytes(damaged[: data.draw(st.none() | places)])).signal.samples)
    except InputError as error:
        assert str(error)


CAPPED = """
import resource, sys
from audio_files import read
from speechmart.problems import InputError
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
class Huge(bytes):
    def __len__(self):
        return 3 << 30
for data in [Huge(), *(open(path, "rb").read() for path in sys.argv[1:])]:
    try:
        read(data)
    except InputError as error:
        print(error.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits on a process")
def test_limits_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    hours = np.zeros(7300 * 1000, "i2")
    stated = encode(tmp_path, hours, "flac", "flac", rate=1000)
    unstated = stated[:22] + bytes(4) + stated[26:]  # a streamed file leaves out its length
    for name, data in {
        "a.wav": wav(hours, rate=1000),
        "b.flac": stated,
        "c.flac": unstated,
    }.items():
        (tmp_path / name).write_bytes(data)
    paths = sorted(tmp_path.glob("?.*"))
    found = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths],
        cwd=Path(__file__).parents[1],
        env={"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert found.stdout.split() == ["too_large", *["too_long"] * 3], found.stderr


def test_the_pitch_range_must_be_a_range():
    with pytest.raises(ValidationError, match="pitch_floor_hz must be below"):
        AudioSettings(pitch_floor_hz=300, pitch_ceiling_hz=200)
