"""Synthetic signals, and audio files made from them."""

import io
import wave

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
