"""Turns a decoded channel into the samples that every feature set gets."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import InputError, Problem
from speechmart.readers.audio.decoding import Track
from speechmart.readers.audio.fingerprint import landmarks
from speechmart.readers.audio.source import MAX_MISSING_S
from speechmart.readers.base import Options, Reading, Span
from speechmart.readers.hum import find_hum
from speechmart.readers.presence import Presence, find_voice
from speechmart.readers.quality import assess

FULL_SCALE = 32768
DITHER_SWING = 2 / FULL_SCALE  # editors add one step either way to silence
CLIPPED_WARNING_PCT = 0.1
HUM_WARNING_DB = 25
SURROUNDINGS_S = 5  # either side of a phrase
MAX_OVERSHOOT = 2.0  # lossy codecs stay below this; floating-point recorders need not


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.int16]  # mono
    rate: int  # the study's analysis rate


def select(track: Track, span: Span | None, options: Options) -> Reading[Audio]:
    if span and span[1] == np.inf:  # a review may give only the start
        span = span[0], len(track.samples) / track.rate
    samples = track.samples if span is None else _cut(track, span)
    duration_s = len(samples) / track.rate
    if duration_s < options["min_duration_s"] or not len(samples):
        raise InputError(
            f"The recording lasts {duration_s:.3g} s, which is too short: "
            f"min_duration_s in [audio] is {options['min_duration_s']:g}.",
            "too_short",
        )
    low, high = float(samples.min()), float(samples.max())
    if high - low <= DITHER_SWING:
        raise InputError(f"The recording is silent on channel {track.channel}.", "silent")

    problems = list(track.problems)
    peak = max(high, -low)
    if peak > MAX_OVERSHOOT:
        message = (
            f"The samples reach {peak:.3g} times full scale, so they were scaled down to it. "
            "Level features cannot be compared with other recordings'."
        )
        problems.append(Problem("warning", "rescaled", message))
        samples, peak = samples / peak, 1.0
    clipped_pct = _clipped_pct(samples, peak)
    if clipped_pct >= CLIPPED_WARNING_PCT:
        message = f"{clipped_pct:.2g}% of the samples are clipped. Record at a lower level."
        problems.append(Problem("warning", "clipped", message))
    rate = options["sample_rate"]
    if track.rate < rate:
        message = (
            f"Recorded at {track.rate} Hz, below the analysis rate of {rate} Hz, so it holds "
            f"nothing above {track.rate / 2:g} Hz. Consider a lower sample_rate in [audio]."
        )
        problems.append(Problem("warning", "low_sample_rate", message))

    analysed = _to_16_bits(samples, track.rate, rate)
    presence = find_voice(np.divide(analysed, FULL_SCALE, dtype=np.float32), rate)
    problems += _check_voice(presence, track.channel, is_kept=options.get("is_kept", False))
    if (hum := find_hum(analysed, rate)) and hum.below_voice_db < HUM_WARNING_DB:
        message = (
            f"Mains hum at {hum.mains_hz} Hz is only {hum.below_voice_db:.0f} dB below the voice. "
            "The `clinical` set removes it, but other sets may take it for the pitch. "
            "Record on battery power, away from mains cables."
        )
        problems.append(Problem("warning", "hum", message))

    surroundings = None
    if span and max(high, -low) <= MAX_OVERSHOOT:
        start, end = max(span[0] - SURROUNDINGS_S, 0), span[1] + SURROUNDINGS_S
        surroundings = track.samples[round(start * track.rate) : round(end * track.rate)]
    quality, warnings = assess(samples, track.rate, surroundings)
    facts: dict[str, float | int | str | None] = {
        "duration_s": duration_s,
        "audio_file_s": len(track.samples) / track.rate,
        "sample_rate_hz": track.rate,
        "channels": track.channels,
        "channel": track.channel,
        "clipped_pct": clipped_pct,
        "audio_hash": hashlib.sha256(analysed.data).hexdigest()[:32],
        **quality,
    }
    return Reading(Audio(analysed, rate), facts, problems + warnings, landmarks(analysed, rate))


def _check_voice(presence: Presence, channel: int, *, is_kept: bool) -> list[Problem]:
    if presence is Presence.NONE and is_kept:
        message = "No voice was found, but it is measured because it is kept in review."
        return [Problem("warning", "doubtful_voice", message)]
    if presence is Presence.NONE:
        raise InputError(
            f"There is no voice on channel {channel}, only faint, steady noise or hum.",
            "no_voice",
        )
    if presence is Presence.VOICE:
        return []
    message = "This may be noise, hum or breathing, with no voice. Listen, and exclude it if so."
    return [Problem("warning", "doubtful_voice", message)]


def _cut(track: Track, span: Span) -> NDArray[np.float32]:
    start_s, end_s = span
    length_s = len(track.samples) / track.rate
    if not 0 <= start_s < end_s <= length_s + MAX_MISSING_S:
        raise InputError(
            f"The phrase from {start_s:g} to {end_s:g} s is not within the audio, "
            f"which lasts {length_s:.2f} s.",
            "outside_recording",
        )
    return track.samples[round(start_s * track.rate) : round(end_s * track.rate)]


def _clipped_pct(samples: NDArray[np.float32], peak: float) -> float:
    if peak < 0.98:  # the top step of mu-law; 8-bit PCM's is a little higher
        return 0.0
    return 100 * np.count_nonzero(np.abs(samples) >= min(peak, 0.999)) / len(samples)


def _to_16_bits(samples: NDArray[np.float32], source_rate: int, rate: int) -> NDArray[np.int16]:
    if source_rate != rate:
        import soxr

        samples = soxr.resample(samples, source_rate, rate)
    scaled = samples * FULL_SCALE
    np.rint(scaled, out=scaled)
    # Resampling and lossy decoding overshoot, and a bare cast would wrap to the other extreme.
    return np.clip(scaled, -FULL_SCALE, FULL_SCALE - 1, out=scaled).astype(np.int16)
