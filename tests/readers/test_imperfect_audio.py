"""Files as recorders, browsers and phones really leave them."""

import struct

import numpy as np
import pytest

from audio_files import encode, hum, mux, read, vowel, wav
from clinical_measures import room_noise
from speechmart.demo import synthesis
from speechmart.problems import InputError

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")
SILENCE = np.zeros(16000, "i2")
TWO_VOWELS = np.concatenate([vowel(1.2), SILENCE, vowel(1.3, f0=170)])


def codes(reading):
    return {problem.code for problem in reading.problems} - {"narrowband"}


def refusal(data, **settings):
    with pytest.raises(InputError) as raised:
        read(data, **settings)
    return raised.value.code


def edges_s(reading):
    """When the sound starts and stops."""
    is_loud = np.convolve(np.abs(reading.signal.samples / 160), np.ones(160), "same") > 1500
    return list(np.flatnonzero(np.diff(is_loud, prepend=False, append=False)) / 16000)


@pytest.mark.parametrize(
    ("case", "file", "seconds"),
    [
        ("opus-gap", "gap.webm", 4.43),
        ("piped-wav", "p1.wav", 2),
        ("wav-longer-than-header", "p1.wav", 3),
        ("kay-nsp", "p1.nsp", 2),
        ("wma", "p1.wma", 2.02),
    ],
)
def test_shared_cases_have_their_length(shared, case, file, seconds):
    reading = read((shared / "cases" / case / "audio" / file).read_bytes())
    assert reading.facts["duration_s"] == pytest.approx(seconds, abs=0.025)


@pytest.mark.parametrize("container", ["webm", "mp4", "ogg"])
def test_a_pause_with_no_packets_keeps_its_length(container):
    options = {"page_duration": "20000"} if container == "ogg" else {}
    reading = read(mux(container, "libopus", [TWO_VOWELS], skip_s=(1.35, 2.05), **options))
    assert edges_s(reading) == pytest.approx([0, 1.2, 2.2, 3.5], abs=0.02)
    assert codes(reading) == {"gaps"}


@pytest.mark.parametrize(("container", "codec"), [("matroska", "libopus"), ("mp4", "aac")])
def test_a_videos_audio_keeps_its_delay(container, codec):
    reading = read(mux(container, codec, [vowel(1)], start_s=0.8, video_s=2))
    assert edges_s(reading) == pytest.approx([0.8, 1.8], abs=0.02)
    assert not codes(reading)


def test_a_wild_timestamp_is_damage():
    assert refusal(mux("matroska", "libopus", [vowel(1)], start_s=3000, video_s=1)) == "damaged"


@pytest.mark.parametrize("container", ["ogg", "webm"])
def test_audio_alone_starts_at_its_first_sample(container):
    reading = read(mux(container, "libopus", [TWO_VOWELS], start_s=5))
    assert edges_s(reading) == pytest.approx([0, 1.2, 2.2, 3.5], abs=0.02)
    assert not codes(reading)


@pytest.mark.parametrize("fifth", [1, 2, 4])
@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("webm", "libopus", {}),
        ("webm", "libopus", {"cluster_time_limit": "100"}),
        ("webm", "libopus", {"cluster_time_limit": "100", "live": "1"}),
        ("asf", "wmav2", {"packet_size": "600"}),
    ],
)
def test_zeroed_bytes_are_damage_and_not_a_pause(container, codec, options, fifth):
    data = bytearray(mux(container, codec, [vowel(3)], **options))
    size = len(data) // 5
    data[fifth * size : (fifth + 1) * size] = bytes(size)
    assert refusal(bytes(data)) == "damaged"


@pytest.mark.parametrize(
    ("container", "codec", "video_s"),
    [
        ("matroska", "libopus", 3),
        ("avi", "pcm_s16le", 3),
        ("asf", "wmav2", 0),
        ("w64", "pcm_s16le", 0),
    ],
)
def test_videos_and_clinics_formats_are_read_but_not_when_cut(container, codec, video_s):
    data = mux(container, codec, [vowel(3)], video_s=video_s)
    assert read(data).facts["duration_s"] == pytest.approx(3, abs=0.04)
    assert refusal(data[: len(data) // 2]) == "truncated"


def with_size(data, size):
    layout, name = ("<I", b"data") if data[:4] == b"RIFF" else (">I", b"SSND")
    changed = bytearray(data)
    struct.pack_into(layout, changed, data.index(name) + 4, size)
    return bytes(changed)


@pytest.mark.parametrize(
    "kind", [("wav", "pcm_s16le"), ("wav", "pcm_s24le"), ("aiff", "pcm_s16be")]
)
def test_every_sample_is_read_whatever_the_header_says(tmp_path, kind):
    samples = vowel(1)
    data = encode(tmp_path, samples, *kind)
    for unknown in 0x7FFFF000, 0x7FFFEFFF, 0x7FFFFFFF, 0x80000000, 0x7F000008:
        reading = read(with_size(data, unknown))
        assert np.array_equal(reading.signal.samples, samples) and not codes(reading)
    stale = read(with_size(data, 6008))
    assert np.array_equal(stale.signal.samples, samples)
    assert codes(stale) == {"longer_than_header"}
    assert np.array_equal(read(data * 3).signal.samples, np.tile(samples, 3))


def test_tags_and_padding_are_not_samples():
    tags = b"LIST" + struct.pack("<I", 2000) + b"x" * 2000
    for tail in tags, tags[:900], b"ID3" + b"\x04" * 3000, bytes(4000):
        reading = read(wav(vowel()) + tail)
        assert np.array_equal(reading.signal.samples, vowel()) and not codes(reading)
    assert np.array_equal(read(with_size(wav(vowel()) + tags, 100)).signal.samples, vowel())
    assert refusal(wav(vowel()) + wav(vowel(), rate=8000)) == "unreadable"


@pytest.mark.parametrize("container", ["wav", "webm", "mp4"])
def test_tags_that_are_not_utf8_do_no_harm(container):
    codec = {"wav": "pcm_s24le", "webm": "libopus", "mp4": "aac"}[container]
    data = mux(container, codec, [vowel()])
    assert b"Lavf" in data
    reading = read(data.replace(b"Lavf", b"\xe9\xff\xc3("))
    assert np.array_equal(reading.signal.samples, read(data).signal.samples)


@pytest.mark.parametrize("first", ["hum", "loud hum", "noise", "bleed"])
def test_the_channel_with_the_voice_is_chosen(first):
    voice = TWO_VOWELS
    unused = {
        "hum": 60 * hum(voice.size, 60),
        "loud hum": 5000 * hum(voice.size, 50, (2, 4, 6)),
        "noise": room_noise(3.5, 100),
        "bleed": voice / 25 + 30 * hum(voice.size, 50),
    }[first]
    reading = read(wav(np.rint(unused), voice))
    assert np.array_equal(reading.signal.samples, voice)
    assert reading.facts["channel"] == 2 and "other_channel" in codes(reading)


def test_the_track_with_the_voice_is_chosen_unless_one_is_named():
    data = mux("matroska", "flac", [room_noise(1, 40).astype("i2"), vowel()])
    reading = read(data)
    assert np.array_equal(reading.signal.samples, vowel())
    assert (reading.facts["channel"], reading.facts["channels"]) == (2, 2)
    assert refusal(data, channel=1) == "no_voice"


def test_a_sync_signal_is_never_the_voice(shared):
    (path,) = shared.glob("data/ema/ndi-wave/*/bite_000.wav")
    assert refusal(path.read_bytes()) == "no_voice"


@pytest.mark.parametrize("dbfs", [-75, -62, -48])
def test_a_recording_with_no_voice_is_left_out(dbfs):
    level = 32768 * 10 ** (dbfs / 20)
    clicked = room_noise(2, level)
    clicked[9000:9080] += 30 * level
    white = np.random.default_rng(0).normal(0, level, 16000)
    for sound in room_noise(1, level), white, clicked, level * hum(32000, 50.05) + clicked / 30:
        assert refusal(wav(np.rint(sound))) == "no_voice"


def test_doubt_is_a_warning():
    assert "doubtful_voice" in codes(read(wav(np.rint(room_noise(1, 3000)))))


@pytest.mark.parametrize("gain", [1, 0.01])
@pytest.mark.parametrize("margin_s", [0, 0.5])
@pytest.mark.parametrize("formants_hz", synthesis.FORMANTS_HZ.values())
def test_a_whisper_is_a_voice(formants_hz, margin_s, gain):
    whisper = gain * synthesis.vowel(120, 1, formants_hz=formants_hz, breath=1000)
    reading = read(synthesis.wav_bytes(synthesis.in_room(whisper, 25, margin_s)))
    assert gain < 1 or not codes(reading)


def test_loud_hum_is_listed():
    voice = synthesis.in_room(synthesis.vowel(137, 1.5), 50, 0.5)
    assert not codes(read(synthesis.wav_bytes(voice)))
    reading = read(synthesis.wav_bytes(voice + voice.std() / 6 * hum(voice.size, 60)))
    assert "Mains hum at 60 Hz" in reading.problems[0].message


def test_a_trimmed_sentence_is_not_noisy(shared):
    folder = shared / "cases/trimmed-called-noisy/audio"
    assert read((folder / "tight.wav").read_bytes()).facts["snr_db"] is None
    assert read((folder / "padded.wav").read_bytes()).facts["snr_db"] == pytest.approx(41, abs=1.5)


@pytest.mark.parametrize("snr_db", [10, 40])
def test_a_phrases_noise_is_measured_in_its_files_silences(snr_db):
    speech = synthesis.speak("Peter will keep at the peak of his fish shop.")
    data = synthesis.wav_bytes(synthesis.in_room(speech, snr_db, 1))
    reading = read(data, span=(1, 1 + speech.size / 16000))
    assert reading.facts["snr_db"] == pytest.approx(snr_db + 1, abs=2)
    assert ("noisy" in codes(reading)) == (snr_db < 15)
    assert snr_db < 15 or not codes(read(synthesis.wav_bytes(synthesis.in_room(speech, snr_db))))
