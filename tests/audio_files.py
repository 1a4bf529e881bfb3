"""Synthetic signals, and audio files made from them."""

import io
import wave
from fractions import Fraction

import av
import numpy as np

from speechmart.features.base import Sample
from speechmart.readers.audio import READER, Audio
from speechmart.settings.audio import AudioSettings

OPTIONS = AudioSettings().model_dump()


def vowel(seconds=1.0, rate=16000, f0=130.0, seed=0):
    """16-bit samples of a buzz with vibrato, tremor and breath."""
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * f0 * time + np.sin(2 * np.pi * 5 * time)
    buzz = sum(np.sin(n * phase) / n for n in range(1, 12)) * (1 + 0.1 * np.sin(20 * time))
    return np.rint(5000 * buzz + np.random.default_rng(seed).normal(0, 100, len(time))).astype("i2")


def whisper(seconds=1.0):
    return np.random.default_rng(1).normal(0, 1000, round(seconds * 16000)).astype("i2")


def wav(*channels, rate=16000):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes(np.column_stack(channels).astype("<i2").tobytes())
    return buffer.getvalue()


def encode(folder, samples, container, codec, rate=16000, **options):
    """A mono file's bytes, written by FFmpeg. `samples` are 16-bit or 32-bit floats."""
    path = folder / "encoded"
    with av.open(str(path), "w", format=container, options=options) as file:
        stream = file.add_stream(codec, rate=rate, layout="mono")
        kind = "flt" if samples.dtype.kind == "f" else "s16"
        frame = av.AudioFrame.from_ndarray(samples[None], format=kind, layout="mono")
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


def mux(container, codec, tracks, start_s=0, video_s=0, skip_s=(0, 0), **options):
    """A file with these mono tracks, starting at `start_s`, and with no packets in `skip_s`."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container, options=options) as file:
        streams = [file.add_stream(codec, rate=16000, layout="mono") for _ in tracks]
        for stream in streams:
            stream.cctx.bit_rate = 32000
        if video_s:
            video = file.add_stream("mpeg4", rate=10, width=32, height=32)
            for number in range(round(10 * video_s)):
                picture = av.VideoFrame.from_ndarray(np.full((32, 32, 3), number, "u1"), "rgb24")
                picture.pts = number
                file.mux(video.encode(picture))
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
            frame.rate, frame.time_base = 16000, Fraction(1, 16000)
            frame.pts = round(16000 * start_s)
            for packet in [*stream.encode(frame), *stream.encode(None)]:
                if not skip_s[0] < packet.pts * packet.time_base < skip_s[1]:
                    file.mux(packet)
    return buffer.getvalue()


def hum(length, mains_hz, harmonics=(1, 2, 3, 4, 5), slope=1.0, seed=0):
    """Mains hum at 16 kHz, with an RMS of 1."""
    turns = 2 * np.pi * mains_hz * np.arange(length) / 16000
    phases = np.random.default_rng(seed).uniform(0, 2 * np.pi, len(harmonics))
    lines = zip(harmonics, phases, strict=True)
    wave = sum(np.sin(number * turns + phase) / number**slope for number, phase in lines)
    return wave / wave.std()


def read(data, span=None, name="a.wav", **settings):
    options = OPTIONS | settings
    return READER.select(READER.decode(name, data, options), span, options)


def sample(samples, rate=16000):
    return Sample({"audio": Audio(samples, rate)})


def named(feature_set, samples, rate=16000, **settings):
    """Each feature's value, or the reason why it has none."""
    found = feature_set.extract(sample(samples, rate), OPTIONS | settings)
    return {
        feature.name: found.reasons.get(position, found.values[position])
        for position, feature in enumerate(feature_set.catalog(OPTIONS))
    }
