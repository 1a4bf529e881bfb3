"""Every format but plain WAV, through PyAV."""

import io
from collections.abc import Iterator
from typing import Any

import av
from av.container import InputContainer
from numpy.typing import NDArray

from speechmart.problems import InputError
from speechmart.readers.audio.headers import counts_mp3_frames, ogg_lacks_end_mark
from speechmart.readers.audio.source import MAX_MISSING_S, Source, check_length

# Only formats that hold their own samples: a playlist could name other files or addresses.
FORMATS = "aac,aiff,amr,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,wav"
# For the other formats, FFmpeg estimates the duration from the bytes that are there.
STATE_THEIR_DURATION = {"au", "caf", "flac", "matroska", "mov"}
ROUNDING_S = 0.01  # of a stated duration
CODEC_PADDING_S = 0.1  # which packets count, and decoders drop
SHORTEST_PACKET_S = 0.02


def open_encoded(data: bytes) -> Source:
    try:
        with _container(data) as container:
            if not container.streams.audio or not container.streams.audio[0].codec_context:
                raise InputError("The file holds no audio that can be decoded.")
            stream = container.streams.audio[0]
            if stream.format and stream.format.name.startswith("s64"):
                raise InputError("64-bit integer samples cannot be read. Save it with 16 or 24.")
            source = Source(stream.rate, stream.channels, lambda: _blocks(data, source, end_s))
            stated_s = _stated_duration(container, data)
            check_length(stated_s * source.rate, source.rate)
            end_s = _packets_end_s(container)
    except av.FFmpegError as error:
        raise InputError(
            f"The file is damaged ({error.strerror}), or is not WAV, AIFF, CAF, AU, SPHERE, FLAC, "
            "Ogg, MP3, AAC, MP4, WebM or AMR."
        ) from error
    source.missing_s = stated_s - end_s if stated_s - end_s > ROUNDING_S else 0.0
    source.lacks_end_mark = ogg_lacks_end_mark(data)
    return source


def _container(data: bytes) -> InputContainer:
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    return av.open(io.BytesIO(data), "r", container_options=options)


def _stated_duration(container: InputContainer, data: bytes) -> float:
    """In seconds; 0 where the file states none."""
    kind, stream = container.format.name.split(",")[0], container.streams.audio[0]
    if kind not in STATE_THEIR_DURATION and not (kind == "mp3" and counts_mp3_frames(data)):
        return 0.0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


def _packets(container: InputContainer) -> Iterator["av.Packet[Any]"]:
    """Up to where the file breaks off, which the stated duration then shows."""
    try:
        yield from container.demux(audio=0)
    except av.EOFError:
        return


def _packets_end_s(container: InputContainer) -> float:
    """Where the audio ends. It decodes nothing, so it also refuses a long recording cheaply."""
    stream = container.streams.audio[0]
    rate, tick_s = stream.rate, float(stream.time_base or 0)
    total = end = 0
    for packet in _packets(container):
        total += packet.duration or 0
        end = max(end, total, (packet.pts or 0) + (packet.duration or 0))
        check_length(total * tick_s * rate, rate)
    return end * tick_s


def _blocks(data: bytes, source: Source, end_s: float) -> Iterator[NDArray[Any]]:
    source.damaged_s, count = 0.0, 0
    with _container(data) as container:
        stream = container.streams.audio[0]
        if stream.codec_context.name == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        for packet in _packets(container):
            try:
                frames = packet.decode()
            except av.FFmpegError:  # often only a tag, or the last packet
                length_s = float((packet.duration or 0) * (packet.time_base or 0))
                source.damaged_s += max(length_s, SHORTEST_PACKET_S)
                if source.damaged_s > MAX_MISSING_S:
                    return
                continue
            for frame in frames:
                if (frame.rate, frame.layout.nb_channels) != (source.rate, source.channels):
                    raise InputError("The sample rate or number of channels changes in mid-file.")
                count += frame.samples
                block = frame.to_ndarray()
                yield block if frame.format.is_planar else block.reshape(-1, source.channels).T
        lost_s = end_s - count / source.rate
        if container.format.name in ("flac", "ogg") and lost_s > CODEC_PADDING_S:
            source.damaged_s = lost_s  # these pass over damage without a word
