"""The demo's synthetic recordings: severity slows speech and roughens the voice."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from speechmart.demo import synthesis
from speechmart.demo.cohort import SENTENCE, Visit
from speechmart.demo.synthesis import RATE, Samples, vowel, wav_bytes

__all__ = ["MARGIN_S", "ddk_rate_hz", "sentence_duration_s", "vowel", "wav_bytes", "write"]

MARGIN_S = 0.15  # of silence before and after the speech in every file
VOWEL_S, DDK_S = 2.2, 2.4
SETTINGS = """\
[[recordings]]
path = "audio/{participant}/{session}/{task}.wav"
"""


def write(folder: Path, visits: list[Visit]) -> str:
    for visit in visits:
        for task, say in {"vowel": _sustained, "sentence": _sentence, "ddk": _ddk}.items():
            room = visit.chance(f"room {task}")
            speech = say(visit) * visit.traits("gain").uniform(0.5, 1) * room.uniform(0.7, 1.2)
            speech = _placed(speech, room)
            recorded = synthesis.in_room(speech, room.uniform(38, 46), MARGIN_S, _seed(room))
            path = folder / "audio" / f"{visit.stem(task)}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(wav_bytes(recorded))
    return SETTINGS


def add_examiner(folder: Path, visit: Visit) -> None:
    """Spoils a visit's syllable task as clinics do: the examiner first shows how it is done."""
    path = folder / "audio" / f"{visit.stem('ddk')}.wav"
    examiner = _ddk(replace(visit, participant="examiner", severity=0))
    speech = np.concatenate([examiner, np.zeros(RATE // 2), _ddk(visit)])
    path.write_bytes(wav_bytes(synthesis.in_room(0.7 * speech, 42, MARGIN_S)))


def _placed(speech: Samples, room: np.random.Generator) -> Samples:
    """The microphone is never placed twice alike: the sound is duller or brighter, with an echo."""
    coloured = speech + room.uniform(-0.25, 0.25) * np.roll(speech, 1)
    delay = int(room.integers(RATE // 1000, RATE // 200))
    coloured[delay:] += room.uniform(0, 0.15) * speech[:-delay]
    return np.asarray(coloured * speech.std() / coloured.std())


def sentence_duration_s(visit: Visit) -> float:
    """The length of the sentence's file, margins included: a whole number of 10 ms."""
    healthy = 1.3 * _personal(visit, "tempo", between=0.06, within=0.04)
    return round(healthy * (1 + visit.severity) + 2 * MARGIN_S, 2)


def ddk_rate_hz(visit: Visit) -> float:
    return 6.4 * _personal(visit, "ddk", between=0.07, within=0.04) * (1 - 0.55 * visit.severity)


def _personal(visit: Visit, topic: str, between: float, within: float) -> float:
    """A factor near 1 that differs between people, and less so between one person's days."""
    return float(
        np.exp(visit.traits(topic).normal(0, between) + visit.chance(topic).normal(0, within))
    )


def _seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31))


@dataclass(frozen=True)
class _Voice:
    f0_hz: float
    tract_scale: float
    roughness: float  # about 1 in a healthy voice

    @classmethod
    def at(cls, visit: Visit) -> "_Voice":
        f0_hz, tract_scale = (205, 1.14) if visit.sex == "F" else (120, 1.0)
        return cls(
            f0_hz * _personal(visit, "pitch", between=0.09, within=0.04),
            tract_scale * _personal(visit, "tract", between=0.035, within=0.015),
            (1 + 3 * visit.severity) * _personal(visit, "roughness", between=0.2, within=0.15),
        )


def _phonate(visit: Visit, task: str, seconds: float) -> Samples:
    voice = _Voice.at(visit)
    return vowel(
        voice.f0_hz,
        seconds,
        _seed(visit.chance(task)),
        tract_scale=voice.tract_scale,
        jitter=0.002 * voice.roughness,
        shimmer=0.015 * voice.roughness,
        breath=0.04 * voice.roughness,
        tremor_hz=5.5 * _personal(visit, "tremor rate", between=0.15, within=0.05),
        pitch_tremor=0.004 * voice.roughness,
        amplitude_tremor=0.025 * voice.roughness,
    )


def _sustained(visit: Visit) -> Samples:
    seconds = VOWEL_S * _personal(visit, "breath", between=0.07, within=0.05)
    voice = _phonate(visit, "vowel", seconds)
    decay_db = (1 + 4 * visit.severity) * _personal(visit, "decay", between=0.3, within=0.3)
    return voice * 10 ** (-np.linspace(0, decay_db, voice.size) / 20)


def _ddk(visit: Visit) -> Samples:
    random, rate_hz = visit.chance("syllables"), ddk_rate_hz(visit)
    count = round(DDK_S * rate_hz)
    tiring = 1 + 0.1 * visit.severity * np.linspace(-1, 1, count)
    intervals = tiring * random.normal(1, 0.025 + 0.06 * visit.severity, count) / rate_hz
    return synthesis.syllables(intervals, _phonate(visit, "ddk voice", 0.4), _seed(random))


@cache
def _spoken_sentence() -> Samples:
    return synthesis.speak(SENTENCE, "Male3")


def _sentence(visit: Visit) -> Samples:
    import parselmouth
    from parselmouth.praat import call, run

    voice, random = _Voice.at(visit), visit.chance("sentence")
    length = round((sentence_duration_s(visit) - 2 * MARGIN_S) * RATE)
    sound = parselmouth.Sound(_spoken_sentence(), RATE)
    intonation, stretch = 1.2 - 0.8 * visit.severity, length / sound.n_samples
    run(f"random_initializeWithSeedUnsafelyButPredictably ({_seed(random)})")
    changed = call(
        sound, "Change gender", 70, 300, voice.tract_scale, voice.f0_hz, intonation, stretch
    )
    speech: Samples = np.pad(changed.values[0], (0, length))[:length]
    envelope = np.convolve(np.abs(speech), np.full(RATE // 100, 100 / RATE), "same")
    return np.asarray(speech + envelope * random.normal(0, 0.02 * voice.roughness, length))
