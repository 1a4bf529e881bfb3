"""Level and pitch on one 5 ms grid, and the stretches in which someone speaks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.features.pitch.tracking import PitchTrack

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Runs = NDArray[np.intp]  # one row a run: its first frame, and the frame after its last
Named = dict[str, float | str]  # each measure's value, or the reason why it has none

WINDOW_S = 0.025
ABOVE_RUMBLE_HZ = 140
VOWEL_BAND_HZ = (300, 2500)  # above nasal murmur, below fricatives
PAUSE_S = 0.2  # shorter silences are stop closures
BACKGROUND_S = 0.2  # longer than a consonant
ABOVE_NOISE_DB = 3
# Distances below the level of the speech.
SOUND_RANGE_DB = 30  # anything weaker is silence
SYLLABLE_RANGE_DB = 25  # a weaker peak is no syllable
FAINT_DB = 18  # anything stronger may be a voice that has faded
ALWAYS_SPEECH_DB = 12
ALTERNATION_DB = 4  # odd harmonics this much weaker are subharmonics
SHORTEST_SOUND_S, SHORTEST_VOICING_S = 0.03, 0.05


@dataclass(frozen=True)
class Contours:
    """Frame `i` is centred on `i * step_s`."""

    step_s: float
    power: Floats
    vowel_power: Floats
    semitones: Floats  # above 27.5 Hz; NaN where unvoiced
    periodicity: Floats  # the correlation of neighbouring periods
    alternation_db: Floats  # how much weaker the odd harmonics are than the even

    @classmethod
    def measure(cls, sound: Any, pitch: PitchTrack) -> "Contours":
        rate = sound.sampling_frequency
        hop = round(0.005 * rate)
        power, vowel_power = _band_powers(sound.values[0], rate, hop)
        position = (np.arange(power.size) * hop / rate - pitch.praat.x1) / pitch.praat.dx
        index = np.arange(pitch.hz.size)
        nearest = np.clip(np.round(position).astype(int), 0, index[-1])
        semitones = 12 * np.log2(pitch.hz / 27.5)
        between = np.interp(position, index, semitones)
        is_smooth = np.interp(position, index[:-1] + 0.5, np.abs(np.diff(semitones))) < 1
        on_grid = np.where(is_smooth, between, semitones[nearest])  # never across an octave jump
        quality = pitch.periodicity[nearest], pitch.alternation_db[nearest]
        return cls(hop / rate, power, vowel_power, on_grid, *quality)

    @property
    def is_voiced(self) -> Mask:
        return np.isfinite(self.semitones)

    def frames(self, seconds: float) -> int:
        return round(seconds / self.step_s)

    def seconds(self, frames: NDArray[np.intp]) -> Floats:
        return np.asarray(frames * self.step_s, float)

    def smooth_db(self, power: Floats, seconds: float) -> Floats:
        return decibels(_convolve(power, np.hanning(self.frames(seconds) | 1)))

    def widen(self, mask: Mask, seconds: float) -> Mask:
        return _convolve(mask.astype(float), np.ones(2 * self.frames(seconds) + 1)) > 0


def _band_powers(samples: Floats, rate: float, hop: int) -> tuple[Floats, Floats]:
    width = 2 * round(WINDOW_S * rate / 2)
    frames = sliding_window_view(np.pad(samples - samples.mean(), width // 2), width)[::hop]
    hz = np.fft.rfftfreq(width, 1 / rate)
    bands = np.stack([hz >= ABOVE_RUMBLE_HZ, (hz >= VOWEL_BAND_HZ[0]) & (hz <= VOWEL_BAND_HZ[1])])
    blocks = [
        bands @ (np.abs(np.fft.rfft(frames[start : start + 1000] * np.hanning(width))) ** 2).T
        for start in range(0, len(frames), 1000)
    ]
    power, vowel_power = np.hstack(blocks)
    return power, vowel_power


def _convolve(values: Floats, window: Floats) -> Floats:
    return np.convolve(np.pad(values, window.size // 2), window / window.sum(), "valid")


def decibels(power: Floats) -> Floats:
    return 10 * np.log10(power + 1e-12)


def runs(mask: Mask, bridge: int = 0) -> Runs:
    """The runs of true frames, joined across gaps of under `bridge` frames."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    if not edges.size:
        return edges
    is_apart = edges[1:, 0] - edges[:-1, 1] >= bridge
    return np.column_stack(
        [edges[np.append(True, is_apart), 0], edges[np.append(is_apart, True), 1]]
    )


def inside(spans: Runs, length: int) -> Mask:
    mask = np.zeros(length, bool)
    for start, end in spans:
        mask[start:end] = True
    return mask


def find_phrases(contours: Contours) -> Runs:
    """The stretches between pauses.

    Thresholds are relative to the voice, so gain and added silence do not move them. Sounds away
    from any voicing are breaths or clicks, unless the recording is whispered.
    """
    level, is_voiced = decibels(contours.power), contours.is_voiced
    if is_whispered(contours):
        near_voice = np.ones_like(is_voiced)
        top = np.percentile(level[level > level.max() - 20], 95)
        noise = float(_quietest(level, contours).max())
        if noise > top - ABOVE_NOISE_DB:  # one steady sound, which may be an empty room
            return runs(~near_voice)
    else:
        near_voice = contours.widen(is_voiced, PAUSE_S)
        top = np.percentile(level[is_voiced], 95)
        noise = _noise(level, near_voice, top, contours)
    threshold = np.clip(noise + ABOVE_NOISE_DB, top - SOUND_RANGE_DB, top - ALWAYS_SPEECH_DB)

    is_speech = np.zeros_like(is_voiced)
    for start, end in runs(level > threshold):
        is_long = end - start >= contours.frames(SHORTEST_SOUND_S)
        is_speech[start:end] = is_long and near_voice[start:end].any()
    phrases = runs(is_speech, contours.frames(PAUSE_S))
    is_strong = [level[start:end].max() > top - SYLLABLE_RANGE_DB for start, end in phrases]
    return phrases.compress(is_strong, axis=0)


def _noise(level: Floats, near_voice: Mask, top: float, contours: Contours) -> float:
    """The level that the background stays under. A voice that fades or gives out is not it."""
    enough = contours.frames(BACKGROUND_S)
    before, away = (
        np.median(part) + 2 if part.size >= enough else -np.inf
        for part in (level[: near_voice.argmax()], level[~near_voice])
    )
    stretch = _quietest(level[: level.argmax() + 1], contours)  # hum passes for voicing
    steady = stretch.max() if stretch.size >= enough and stretch.std() < 2.5 else -np.inf
    return float(max([before, *(each for each in (away, steady) if each < top - FAINT_DB)]))


def _quietest(level: Floats, contours: Contours) -> Floats:
    stretches = sliding_window_view(level, min(contours.frames(BACKGROUND_S), level.size))
    return np.asarray(stretches[stretches.max(axis=1).argmin()])


def is_whispered(contours: Contours) -> bool:
    """Whether almost none of the sound's energy is voiced."""
    return bool(contours.power[contours.is_voiced].sum() <= 0.1 * contours.power.sum())


def ramp(values: Floats, zero: float, one: float) -> Floats:
    """Weights in place of a cut-off, at which a small change would add or drop whole frames."""
    return np.clip((values - zero) / (one - zero), 1e-9, 1)


def weighted_sd(values: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.cov(values, aweights=weights, ddof=0)))


def within_fences(semitones: Floats) -> Floats:
    """Weights that leave out frames beyond Tukey's fences, which are mostly tracking errors."""
    low, high = np.percentile(semitones, [25, 75])
    reach = max(3 * (high - low), 2)
    return ramp(np.maximum(low - semitones, semitones - high), reach, reach / 2)


def hertz(semitones: Floats | float) -> Floats:
    return np.asarray(27.5 * 2 ** (semitones / 12))


def pitch_level_and_spread(semitones: Floats, weights: Floats) -> Named:
    mean = np.average(semitones, weights=weights)
    return {
        "f0_mean_hz": float(hertz(mean)),
        "f0_mean_st": mean,
        "f0_sd_st": weighted_sd(semitones, weights),
    }
