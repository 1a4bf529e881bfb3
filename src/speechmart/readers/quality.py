"""How good a recording is, as opposed to how good the voice is.

Noise is measured only where nobody speaks, so a breathy voice never counts as noise.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.problems import Problem
from speechmart.readers.spectra import (
    DIGITAL_SILENCE,
    FRAME_S,
    Floats,
    frame_power,
    mean_spectrum,
    power_spectra,
    split_frames,
    steady_pitch,
)

SILENCE_FRAMES = 4  # the shortest stretch that can show the background
LONGEST_CONSONANT_S = 0.25
SPEECH_RANGE_DB = 40  # below the loudest frame
SURELY_BACKGROUND_DB = 30  # below the loudest frame
ABOVE_FLOOR_DB = 5
DITHER = 1e-9  # an editor fills a cut with about one 16-bit step of noise, which is not the room's
CLIFF_DB, BAND_HZ = 25, 200
QUIET_DBFS, NOISY_DB, NARROW_HZ = -50, 15, 6000


def assess(
    samples: Floats, rate: int, surroundings: Floats | None = None
) -> tuple[dict[str, float | None], list[Problem]]:
    """Facts and warnings about one channel, scaled to -1..1, at the file's own rate.

    For a phrase, `surroundings` is more of its file, whose silences show the background.
    """
    facts: dict[str, float | None] = dict.fromkeys(
        ("level_dbfs", "snr_db", "speech_pct", "bandwidth_hz")
    )
    width = max(round(FRAME_S * rate), 1)
    frames = split_frames(samples, width)
    power = frame_power(frames)
    if not (power > DIGITAL_SILENCE).any():
        return facts, []

    is_speech = power > power.max() * _ratio(-SPEECH_RANGE_DB)
    spectrum = mean_spectrum(frames, is_speech)
    noise = _background(frames if surroundings is None else split_frames(surroundings, width), rate)
    if noise is not None and power.max() > 2 * noise:
        is_speech &= power > 2 * noise
        facts["snr_db"] = _db(power[is_speech].mean() / noise - 1)
    # One steady, unpitched sound may be a whisper or an empty room.
    if not is_speech.all() or power.max() > 10 * power.min() or _has_pitch(spectrum, rate):
        facts["speech_pct"] = float(100 * is_speech.mean())
    facts["level_dbfs"] = _db(power[is_speech].mean())
    facts["bandwidth_hz"] = _bandwidth(spectrum, rate)
    return facts, _warnings(facts, rate)


def _db(ratio: float) -> float:
    return float(10 * np.log10(ratio))


def _ratio(db: float) -> float:
    return float(10 ** (db / 10))


def _bands(spectra: Floats) -> Floats:
    bins = round(BAND_HZ * 2 * FRAME_S)
    whole = spectra[..., : spectra.shape[-1] // bins * bins]
    return np.asarray(whole.reshape(*spectra.shape[:-1], -1, bins).mean(axis=-1))


def _background(frames: Floats, rate: int) -> float | None:
    """The power of the quietest stretches, unless they are the voice too."""
    power = frame_power(frames)
    if power.size < SILENCE_FRAMES:
        return None
    is_live = power > DITHER
    stretches = sliding_window_view(np.where(is_live, power, np.inf), SILENCE_FRAMES)
    ceiling = 1.5 * stretches.max(axis=1).min()
    is_quiet, is_loud = is_live & (power <= ceiling), power > 2 * ceiling
    if not is_loud.any() or not is_quiet.any():
        return None
    noise = float(power[is_quiet].mean())
    if noise < power.max() * _ratio(-SURELY_BACKGROUND_DB):
        return noise
    only_fades = power[np.argmax(is_quiet) :].max() < power[is_loud].mean()
    edges = np.flatnonzero(np.diff(is_live & ~is_loud, prepend=False, append=False))
    longest_s = np.diff(edges)[::2].max() * FRAME_S
    has_margins = is_quiet[:SILENCE_FRAMES].all() and is_quiet[-SILENCE_FRAMES:].all()
    if only_fades or is_quiet.sum() * FRAME_S < LONGEST_CONSONANT_S:
        return None
    if longest_s < LONGEST_CONSONANT_S and not has_margins:
        return None
    quiet, loud = mean_spectrum(frames, is_quiet, 8), mean_spectrum(frames, is_loud, 8)
    if _has_pitch(quiet, rate) or _overlap(_bands(quiet), _bands(loud)) > 0.9:
        return None
    return noise if _is_one_sound(frames, is_quiet) else None


def _is_one_sound(frames: Floats, is_quiet: NDArray[np.bool_]) -> bool:
    """Whether the quiet frames share a spectrum, as a room's do and consonants do not."""
    rows = np.flatnonzero(is_quiet)
    bands = _bands(power_spectra(frames[rows[:: -(-rows.size // 64)]], 2))
    return bool(
        bands.mean(axis=0).sum() < _ratio(ABOVE_FLOOR_DB) * np.percentile(bands, 25, axis=0).sum()
    )


def _overlap(first: Floats, second: Floats) -> float:
    """Bhattacharyya's coefficient: 1 for spectra of the same shape."""
    return float(np.sqrt(first * second).sum() / np.sqrt(first.sum() * second.sum()))


def _has_pitch(spectrum: Floats, rate: int) -> bool:
    return steady_pitch(spectrum, rate)[1] > 0.5


def _bandwidth(spectrum: Floats, rate: int) -> float:
    """Where a filter or codec cut the spectrum off. A voice fades more gently than that."""
    level = 10 * np.log10(_bands(spectrum) + 1e-30)
    above = np.maximum.accumulate(level[::-1])[::-1]  # the highest level from here up
    below = np.minimum(level[:-4], level[1:-3])
    cliffs = np.flatnonzero(below - above[4:] > CLIFF_DB)
    cliffs = cliffs[cliffs * BAND_HZ >= 2400]
    if not cliffs.size:
        return rate / 2
    start = cliffs[-1]
    return float((start + np.argmax(above[start:] < below[start] - CLIFF_DB / 2)) * BAND_HZ)


def _warnings(facts: dict[str, float | None], rate: int) -> list[Problem]:
    level, snr, bandwidth = facts["level_dbfs"], facts["snr_db"], facts["bandwidth_hz"]
    messages = {}
    if level is not None and level < QUIET_DBFS:
        messages["quiet"] = (
            f"The level is only {level:.0f} dBFS. Check the microphone's gain and distance."
        )
    if snr is not None and snr < NOISY_DB:
        messages["noisy"] = (
            f"Speech is only {snr:.0f} dB above the background, so the voice will measure as "
            "rougher than it is. Record in a quieter place or nearer the microphone."
        )
    if bandwidth is not None and bandwidth < min(NARROW_HZ, 0.4 * rate):
        messages["narrowband"] = (
            f"Nothing above {bandwidth:.0f} Hz, though the file's rate is {rate} Hz: it came "
            "through a telephone, headset or codec. Compare it only with recordings made that way."
        )
    return [Problem("warning", code, message) for code, message in messages.items()]
