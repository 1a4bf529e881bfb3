"""Whether a sound holds a voice. A whisper does; room noise, hum and clicks do not."""

from enum import IntEnum

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from speechmart.readers.spectra import (
    DIGITAL_SILENCE,
    FRAME_S,
    Floats,
    decibels,
    frame_power,
    mean_spectrum,
    power_spectra,
    split_frames,
    steady_pitch,
)

SYLLABLE_FRAMES = 5  # a median over this many passes a syllable, and stops a click
WORD_FRAMES = 14
BAND_EDGES_HZ = (250, 1000, 2500, 5000)
RISE_DB, SURE_RISE_DB = 6, 15  # steady noise rises by about 3 dB, and a breath by about 10
RUMBLE_HZ = 80
MOST_FRAMES = 2400
LOUD_DBFS = -41  # a louder sound is never taken for an empty room
FAINT_DBFS = -50
RESONANCE_DB = 8
HUM_HZ = (50, 60, 100, 120, 150, 180)


class Presence(IntEnum):
    NONE = 0
    DOUBTFUL = 1
    VOICE = 2


def find_voice(samples: Floats, rate: int) -> Presence:
    """A voice comes and goes, or has a pitch that is not the mains', or has a vowel's formants."""
    frames = split_frames(samples, max(round(FRAME_S * rate), 1))
    with np.errstate(over="ignore", invalid="ignore"):
        power = frame_power(frames)
    is_live = power > DIGITAL_SILENCE
    if not is_live.any():
        return Presence.NONE if len(frames) else Presence.DOUBTFUL
    if not np.isfinite(power).all():
        return Presence.DOUBTFUL
    level_dbfs = decibels(np.sort(power)[-min(SYLLABLE_FRAMES // 2 + 1, power.size)])
    is_loud, is_faint = level_dbfs > LOUD_DBFS, level_dbfs < FAINT_DBFS
    is_short = is_live.sum() < WORD_FRAMES
    if is_short and not is_faint:
        return Presence.VOICE  # one syllable can fill it, so nothing would rise
    is_gated = np.count_nonzero(np.diff(is_live, prepend=False)) > 2
    if is_loud and (
        is_gated
        or level_dbfs - decibels(np.sort(power[is_live])[SYLLABLE_FRAMES // 2]) > SURE_RISE_DB + 5
    ):
        return Presence.VOICE  # the usual case, which needs no spectrum
    rise_db = _rise_db(frames, is_live, rate)
    if rise_db > (SURE_RISE_DB if is_faint else RISE_DB):
        return Presence.VOICE

    long = split_frames(samples, min(4 * frames.shape[1], samples.size))
    long_power = frame_power(long)
    is_strong = long_power >= long_power.max() / 4
    spectrum = mean_spectrum(long, is_strong)
    hz = np.linspace(0, rate / 2, spectrum.size)
    pitch_hz, periodicity = steady_pitch(spectrum * (hz > RUMBLE_HZ), rate)
    has_pitch = periodicity > 0.45
    has_formants = _resonance_db(spectrum, hz, pitch_hz * has_pitch) > RESONANCE_DB
    if has_formants and is_loud:
        return Presence.VOICE
    if has_pitch and not _is_machine(long[is_strong], spectrum, hz):
        return Presence.DOUBTFUL if is_faint and not has_formants else Presence.VOICE
    is_loud |= decibels(samples.var()) > LOUD_DBFS  # with what is too slow to show in a frame
    is_doubtful = has_formants or is_loud or is_short or rise_db > RISE_DB
    return Presence.DOUBTFUL if is_doubtful else Presence.NONE


def _is_machine(frames: Floats, spectrum: Floats, hz: Floats) -> bool:
    """Whether the strongest line is one of the mains', or stands alone, and never wavers."""
    peak = spectrum.argmax()
    is_near = np.abs(hz - hz[peak]) < 18
    line_hz = np.average(hz[is_near], weights=spectrum[is_near])
    is_mains = any(abs(line_hz - each) < 1.2 for each in HUM_HZ)
    if not is_mains and spectrum[is_near].sum() < 0.99 * spectrum.sum():
        return False
    levels = decibels(power_spectra(frames[:: 1 + len(frames) // 32], 2)[:, is_near].sum(axis=1))
    return bool(levels.std() < (1.5 if line_hz < RUMBLE_HZ else 0.7))


def _rise_db(frames: Floats, is_live: NDArray[np.bool_], rate: int) -> float:
    """How far some band of speech stays above its usual level, for as long as a syllable."""
    rows = np.flatnonzero(is_live)
    if rows.size < SYLLABLE_FRAMES:
        return 0.0
    edges = np.round(np.array(BAND_EDGES_HZ) * FRAME_S).astype(int)
    edges = edges[edges < frames.shape[1] // 2]
    rise_db = 0.0
    for part in np.array_split(rows, -(-rows.size // MOST_FRAMES)):
        bands = np.add.reduceat(power_spectra(frames[part]), edges, axis=1)
        held = np.sort(sliding_window_view(bands, SYLLABLE_FRAMES, axis=0))[..., 1]
        usual = np.sort(bands, axis=0)[len(bands) // 4]
        rise_db = max(rise_db, float((decibels(held.max(axis=0)) - decibels(usual)).max()))
        if rise_db > SURE_RISE_DB:
            break
    return rise_db


def _resonance_db(spectrum: Floats, hz: Floats, pitch_hz: float) -> float:
    """How far the spectrum climbs again on its way up. That of a room or of hum only falls."""
    width_hz = max(200, pitch_hz)
    edges = np.searchsorted(hz, np.arange(width_hz / 2, min(4000, hz[-1]), width_hz))
    if edges.size < 3:
        return 0.0
    level = decibels(np.add.reduceat(spectrum, edges)[:-1])
    # A formant can also be a shelf, which shows as a hump once a room's slope is taken out.
    tilted = level + decibels(np.arange(1.0, level.size + 1))
    humps = np.minimum(_climb(tilted), _climb(tilted[::-1])[::-1])
    return float(max(_climb(level).max(), humps.max()))


def _climb(level: Floats) -> Floats:
    return level - np.minimum.accumulate(level)
