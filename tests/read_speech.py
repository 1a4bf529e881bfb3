"""Real read speech from ../shared, and ways to spoil it."""

from functools import cache

import numpy as np
import parselmouth
import soundfile
import soxr
from praatio import textgrid

from speechmart.features.aligned.alignment import align
from speechmart.features.aligned.cepstra import RATE, Spectra
from speechmart.features.aligned.pronunciation import Prompt

CAPE_V = {
    "blue": "The blue spot is on the key again.",
    "hard": "How hard did he hit him?",
    "away": "We were away a year ago.",
    "egg": "We eat eggs every Easter.",
    "lemon": "My mama makes lemon muffins.",
    "peter": "Peter will keep at the peak.",
}
EMUR = ("003", "010", "012", "015", "022", "023", "057")


@cache
def read(path):
    samples, rate = soundfile.read(path, dtype="int16", always_2d=True)
    return soxr.resample(samples[:, 0].copy(), rate, RATE)


def emur(shared, number):
    """The samples, the text, and the start and end that phoneticians gave each word."""
    path = shared / f"data/emur/msajc{number}.wav"
    tier = textgrid.openTextgrid(str(path.with_suffix(".TextGrid")), False).getTier("Text")
    times = np.array([word[:2] for word in tier.entries if word.label != "*"])
    return read(path), path.with_suffix(".txt").read_text(), times


def pvqd(shared, person):
    """A whole visit, and the published span of each task in it."""
    rows = [line.split(",") for line in (shared / "data/pvqd/times.csv").read_text().splitlines()]
    spans = {label: (float(start), float(end)) for who, label, start, end in rows if who == person}
    return read(shared / f"data/pvqd/audio/{person}.flac"), spans


def cut(samples, start_s, end_s=None):
    return samples[round(start_s * RATE) : end_s and round(end_s * RATE)]


def quiet(seconds):
    return np.random.default_rng(0).normal(0, 5, round(seconds * RATE)).astype(np.int16)


def slowed(samples):
    """Three times slower, by Praat's overlap-add."""
    parselmouth.praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    sound = parselmouth.Sound(samples.astype(float), RATE)
    slow = parselmouth.praat.call(sound, "Lengthen (overlap-add)", 75, 600, 3)
    return slow.values[0].astype(np.int16)


def aligned(samples, text):
    return align(Spectra.measure(samples, RATE), Prompt.of(text))


def overlap(one, other):
    shared = min(one[1], other[1]) - max(one[0], other[0])
    return shared / (max(one[1], other[1]) - min(one[0], other[0]))
