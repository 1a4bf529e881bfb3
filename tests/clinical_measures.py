"""The clinical set on arrays of samples."""

from dataclasses import replace

import numpy as np

from speechmart.features.base import Sample
from speechmart.features.clinical import CLINICAL
from speechmart.inventory.recording import ListedRecording
from speechmart.readers.audio import READER, Audio
from speechmart.settings.audio import AudioSettings
from speechmart.settings.study import Study
from speechmart.settings.tasks import Task

RECORDING = ListedRecording("P", "1", "task", "1", "1", {}, "task.wav")


def measure(samples, kind, rate=16000, transcript=None, **task):
    """Each measure's value, or the reason why it has none."""
    study = Study(folder=".", name="synthetic", tasks={"task": Task(kind=kind, **task)})
    options = CLINICAL.options(study, replace(RECORDING, text=task.get("text")))
    signals = {"audio": Audio(np.round(np.clip(samples, -1, 1) * 32767).astype(np.int16), rate)}
    if transcript:
        signals["transcript"] = transcript
    found = CLINICAL.extract(Sample(signals, prompt=task.get("text")), options)
    return {
        feature.name: found.reasons.get(position, found.values[position])
        for position, feature in enumerate(CLINICAL.catalog(options))
    }


def read(path):
    options = AudioSettings().model_dump()
    track = READER.decode(path.name, path.read_bytes(), options)
    return READER.select(track, None, options).signal.samples / 32768


def room_noise(seconds, level, seed=0):
    """Pink noise at 16 kHz with this RMS."""
    length = round(seconds * 16000)
    white = np.fft.rfft(np.random.default_rng(seed).normal(size=length))
    pink = np.fft.irfft(white / np.fft.rfftfreq(length, 1 / 16000).clip(50) ** 0.5, length)
    return pink * level / pink.std()
