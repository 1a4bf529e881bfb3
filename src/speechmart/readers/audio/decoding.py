"""Turns a file's bytes into the one channel that is analysed, at the file's own rate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from speechmart.problems import InputError, Problem
from speechmart.readers.audio.headers import read_header, with_all_samples
from speechmart.readers.audio.source import MAX_BYTES, MAX_MISSING_S, Source, check_length
from speechmart.readers.base import Options
from speechmart.readers.presence import Presence, find_voice

Samples = NDArray[np.float32]

# A channel this faint may only be picking up its neighbour.
FAINT_PEAK, BLEED_RATIO = 0.05, 10
BARELY_RECORDED_PEAK, DEAD_PEAK = 0.01, 0.001
LONGEST_GAPS_S = 60  # beyond ten times the audio that is there
SQUARE_CREST = 1.4  # peak over RMS; less is a square wave, such as an articulograph's sync signal


@dataclass(frozen=True)
class Track:
    """One channel of a whole file, with full scale at 1."""

    samples: Samples
    rate: int
    channels: int  # in all of the file's audio tracks
    channel: int  # from 1, counted on from one track to the next
    problems: list[Problem]


def decode(name: str, data: bytes, options: Options) -> Track:
    channels = [(source, index) for source in _open(name, data) for index in range(source.channels)]
    chosen = options["channel"] or 1
    if chosen > len(channels):
        raise InputError(
            f"Channel {chosen} was asked for, but the file has {len(channels)}.", "no_such_channel"
        )
    samples, problems = _read_channel(*channels[chosen - 1]), []
    _check_whole(channels[chosen - 1][0])
    if not options["channel"] and len(channels) > 1:
        chosen, samples = _choose_channel(channels, samples)
        if chosen > 1:
            message = (
                f"The voice is on channel {chosen} and not on the first, so that was analysed."
            )
            problems.append(Problem("warning", "other_channel", message))
    source = channels[chosen - 1][0]
    return Track(samples, source.rate, len(channels), chosen, _check_whole(source) + problems)


def _choose_channel(channels: list[tuple[Source, int]], first: Samples) -> tuple[int, Samples]:
    """The first channel with a voice. The loudest could be a laryngograph or a sync signal."""
    chosen, samples, presence = 1, first, find_voice(first, channels[0][0].rate)
    for number, (source, index) in enumerate(channels[1:], 2):
        if presence is Presence.VOICE and _peak(samples) > FAINT_PEAK:
            break
        other = _read_channel(source, index)
        if not _peak(other) or _peak(other) < SQUARE_CREST * other.std(dtype=float):
            continue
        found = find_voice(other, source.rate)
        if found is not Presence.VOICE and _peak(samples) > DEAD_PEAK:
            continue
        if found > presence or (found is presence is Presence.VOICE and _is_bleed(samples, other)):
            chosen, samples, presence = number, other, found
    return chosen, samples


def _peak(samples: Samples) -> float:
    return (float(samples.max()) - float(samples.min())) / 2 if len(samples) else 0.0


def _is_bleed(faint: Samples, strong: Samples) -> bool:
    if _peak(strong) <= BLEED_RATIO * _peak(faint):
        return False
    if _peak(faint) < BARELY_RECORDED_PEAK:
        return True
    step = 1 + len(faint) // 100_000
    return len(faint) == len(strong) and abs(np.corrcoef(faint[::step], strong[::step])[0, 1]) > 0.5


def _open(name: str, data: bytes) -> list[Source]:
    if not data:
        raise InputError("The file is empty (0 bytes).", "empty")
    if len(data) > MAX_BYTES:
        raise InputError(f"The file is over {MAX_BYTES >> 30} GB. Split it.", "too_large")
    if name.lower().endswith(".mat"):
        from speechmart.readers.movement.haskins import embedded_audio

        embedded, rate = embedded_audio(data)
        return [Source(rate, 1, lambda: [embedded.reshape(1, -1)])]

    header = stated = read_header(data)
    if stated:
        data = with_all_samples(data, stated)
        header = read_header(data)
    if header and header.plain:  # the usual case, which needs no decoder
        channels, rate = header.plain
        frames = min(header.size or len(data), len(data) - header.start) // (2 * channels)
        samples = np.frombuffer(data, "<i2", frames * channels, header.start)
        sources = [Source(rate, channels, lambda: [samples.reshape(frames, channels).T])]
    else:
        from speechmart.readers.audio.encoded import open_encoded

        sources = open_encoded(data)
    if header:
        sources[0].missing_s = header.missing_s(len(data))
    if header and stated and header.size and stated.size and stated.bytes_per_s > 0:
        sources[0].undeclared_s = (header.size - stated.size) / stated.bytes_per_s
    return sources


def _read_channel(source: Source, index: int) -> Samples:
    parts, count = [np.empty(0, np.float32)], 0
    for block in source.blocks():
        count += block.shape[1]
        check_length(count, source.rate)
        with np.errstate(over="ignore", invalid="ignore"):
            part = block[index].astype(np.float32)
        if block.dtype.kind == "u":
            part -= 128
        if block.dtype.kind != "f":
            part *= 2.0 ** (1 - 8 * block.itemsize)
        elif not np.isfinite(part).all():
            raise InputError("Some samples are not numbers, so the file is damaged.", "damaged")
        parts.append(part)
    samples = parts[1] if len(parts) == 2 else np.concatenate(parts)
    if not source.gaps or source.damaged_s > MAX_MISSING_S:
        return samples
    absent = sum(source.gaps.values())
    if absent > LONGEST_GAPS_S * source.rate + 10 * count:
        message = f"Its timestamps skip {absent / source.rate:.0f} s, so the file is damaged."
        raise InputError(message, "damaged")
    check_length(count + absent, source.rate)
    silences = [np.zeros(length, np.float32) for length in [*source.gaps.values(), 0]]
    pieces = zip(np.split(samples, list(source.gaps)), silences, strict=True)
    return np.concatenate([part for pair in pieces for part in pair])


def _check_whole(source: Source) -> list[Problem]:
    """Refuses a track that has lost too much, and lists what else is amiss with it."""
    problems = []
    if source.damaged_s > MAX_MISSING_S:
        message = f"Over {MAX_MISSING_S} s of the audio cannot be decoded. Copy or upload it again."
        raise InputError(message, "damaged")
    if source.missing_s:
        fault = f"The file ends {source.missing_s:.3g} s before its header says"
        if source.missing_s > MAX_MISSING_S:
            raise InputError(f"{fault}. Copy or upload it again.", "truncated")
        problems.append(Problem("warning", "truncated", f"{fault}; the rest was analysed."))
    if source.lacks_end_mark:
        message = "The file lacks its end mark, so it may be cut short; what is there was analysed."
        problems.append(Problem("warning", "truncated", message))
    if source.undeclared_s:
        message = (
            f"The file holds {source.undeclared_s:.3g} s more than its header says, as when a "
            "recorder is interrupted or files are joined. All of it was analysed."
        )
        problems.append(Problem("warning", "longer_than_header", message))
    if source.damaged_s:
        message = f"About {source.damaged_s:.2g} s cannot be decoded; the rest was analysed."
        problems.append(Problem("warning", "damaged", message))
    elif absent := sum(length for start, length in source.gaps.items() if start):
        message = (
            f"The file holds no audio for {absent / source.rate:.3g} s, as when a call sends none "
            "in a pause. That time was kept, as silence."
        )
        problems.append(Problem("info", "gaps", message))
    return problems
