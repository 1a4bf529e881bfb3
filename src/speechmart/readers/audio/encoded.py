"""Reads every format but plain WAV through PyAV, and places the audio by its timestamps."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from numpy.typing import NDArray

from speechmart.problems import InputError
from speechmart.readers.audio.headers import counts_mp3_frames, missing_share, ogg_lacks_end_mark
from speechmart.readers.audio.source import MAX_CHANNELS, MAX_MISSING_S, Source, check_length

# Only formats that hold their own samples: a playlist could name other files or addresses.
FORMATS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dss,dv,eac3,flac,flv,ircam,matroska,mov,mp3,mpeg,mpegts,"
    "mxf,nistsphere,nsp,ogg,sox,tta,w64,wav,wv"
)
# For the other formats, FFmpeg estimates the duration from the bytes that are there.
STATE_THEIR_DURATION = {"ape", "au", "caf", "flac", "matroska", "mov", "tta", "wv"}
ROUNDING_S = 0.01  # of a stated duration
VIDEO_FRAME_S = 0.1  # a video's duration may count its last frame, which its packet does not
SHORTEST_PACKET_S = 0.02
SHORTEST_GAP_S = 0.015
JITTER_S, LAST_FRAMES = 0.1, 8  # so near the end, a small gap cannot be told from a late frame
LARGEST_AAC_BYTES = 777  # of one channel's packet
FRAMING_BYTES = 300  # the most that a container puts between two packets


@dataclass(frozen=True)
class _Layout:
    """What the packets show without being decoded."""

    origin_s: float | None  # when the file's other streams start, if it has any
    missing_s: float
    lost_s: float  # to damage that leaves no gap in the timestamps
    bytes_per_s: float
    leading_bytes: int  # before the first packet
    skipped_bytes: int  # between packets


def open_encoded(data: bytes) -> list[Source]:
    """Each of the file's audio tracks that can be decoded."""
    with _container(data) as container:
        streams = [stream for stream in container.streams.audio if stream.cctx]
        streams = [stream for stream in streams if stream.cctx.channels][:MAX_CHANNELS]
        if not streams:
            raise InputError("The file holds no audio that can be decoded.")
        layout = _scan(container, streams[0], data)
        return [_source(data, stream, layout) for stream in streams]


def _source(data: bytes, stream: AudioStream, layout: _Layout) -> Source:
    codec, index = stream.cctx, stream.index
    if codec.format and codec.format.name.startswith("s64"):
        raise InputError("64-bit integer samples cannot be read. Save it with 16 or 24.")
    source = Source(codec.rate, codec.channels, lambda: _blocks(data, index, source, layout))
    source.missing_s, source.lacks_end_mark = layout.missing_s, ogg_lacks_end_mark(data)
    return source


@contextmanager
def _container(data: bytes) -> Iterator[InputContainer]:
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    try:
        with av.open(_Bytes(data), "r", container_options=options) as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"The file is damaged ({error.strerror}), or is not audio or video in a known format, "
            "such as WAV, FLAC, MP3, MP4, Ogg, WebM, WMA or Kay NSP."
        ) from error


class _Bytes(io.BytesIO):
    def seek(self, offset: int, whence: int = 0) -> int:
        """Answers FFmpeg with a failure, where a damaged file points outside itself."""
        try:
            return super().seek(offset, whence)
        except (ValueError, OverflowError):
            return -1


def _packets(container: InputContainer, *streams: Any) -> Iterator["av.Packet[Any]"]:
    """The packets up to where the file breaks off, which the stated duration then shows."""
    try:
        yield from container.demux(*streams)
    except av.EOFError:
        return


def _scan(container: InputContainer, audio: AudioStream, data: bytes) -> _Layout:
    """Decodes nothing, so it also refuses a long recording cheaply."""
    rate, kind = audio.cctx.rate, container.format.name.split(",")[0]
    timed = [
        stream
        for stream in container.streams
        if stream.type in ("audio", "video") and not stream.disposition & Disposition.attached_pic
    ]
    stated_s = _stated_end_s(container, audio, data)
    check_length((stated_s - (container.start_time or 0) / av.time_base) * rate, rate)
    ticks_s = {stream.index: float(stream.time_base or 0) for stream in container.streams}
    sizes: Counter[int] = Counter()  # by position; Ogg gives a page's packets the same one
    audio_s = end_s = 0.0
    unread = sum(entry.size for entry in audio.index_entries) if kind == "avi" else 0
    for packet in _packets(container):
        tick_s, length = ticks_s.get(packet.stream_index, 0), packet.duration or 0
        if packet.stream_index == audio.index:
            audio_s, unread = audio_s + length * tick_s, unread - packet.size
            check_length(audio_s * rate, rate)
        if packet.stream_index == audio.index or not audio.duration:
            end_s = max(end_s, audio_s, ((packet.pts or 0) + length) * tick_s)
        if packet.pos is not None:
            sizes[packet.pos] += packet.size

    missing_s = stated_s - end_s
    if missing_s <= (ROUNDING_S if len(timed) == 1 else VIDEO_FRAME_S):
        missing_s = end_s * missing_share(data)
    positions, lengths = np.array(sorted(sizes.items()) or [(0, 0)]).T
    between = np.diff(positions) - lengths[:-1]
    skipped = between[between > FRAMING_BYTES].sum()
    bytes_per_s = max(lengths.sum(), 1) / max(audio_s, SHORTEST_PACKET_S)
    trailing = len(data) - positions[-1] - lengths[-1]
    lost_s = 0.0
    if kind == "matroska" and (missing_s or not stated_s) and trailing > 1000 + len(data) / 50:
        lost_s = max(missing_s, trailing / bytes_per_s)  # it gave up, well before the end
    elif kind == "ogg" or (kind == "asf" and len(timed) == 1 and not missing_s):
        lost_s = (audio.duration or 0) * ticks_s[audio.index] - end_s
    elif kind == "avi" and unread > 0 and not missing_s:
        lost_s = audio_s * unread / max(sum(e.size for e in audio.index_entries) - unread, 1)
    elif kind == "aac":  # its parser joins the damage to a packet
        excess = (lengths[:-1] - LARGEST_AAC_BYTES * audio.cctx.channels).clip(0)
        lost_s = (skipped + excess.sum()) / bytes_per_s
    return _Layout(
        origin_s=(container.start_time or 0) / av.time_base if len(timed) > 1 else None,
        missing_s=missing_s if missing_s > ROUNDING_S else 0.0,
        lost_s=lost_s if lost_s > JITTER_S else 0.0,
        bytes_per_s=bytes_per_s,
        leading_bytes=positions[0] - len(audio.cctx.extradata or b""),
        skipped_bytes=skipped,
    )


def _stated_end_s(container: InputContainer, audio: AudioStream, data: bytes) -> float:
    """When the audio, or else the longest stream, should end; 0 where the file does not say."""
    kind = container.format.name.split(",")[0]
    if kind not in STATE_THEIR_DURATION and not (kind == "mp3" and counts_mp3_frames(data)):
        return 0.0
    if container.duration_estimation_method == "bitrate":
        return 0.0
    if audio.duration and audio.time_base:
        start_s = float((audio.start_time or 0) * audio.time_base)
        is_delayed = kind == "mov" and start_s > MAX_MISSING_S  # less may be the codec's priming
        return float(audio.duration * audio.time_base) + is_delayed * start_s
    return (container.duration or 0) / av.time_base


def _blocks(data: bytes, index: int, source: Source, layout: _Layout) -> Iterator[NDArray[Any]]:
    source.damaged_s, count, first_page = layout.lost_s, 0, None
    starts, lags_s = [], []  # each frame's first sample, and how much later its timestamp puts it
    with _container(data) as container:
        (stream,) = (each for each in container.streams.audio if each.index == index)
        kind, tick_s = container.format.name, float(stream.time_base or 0)
        if stream.cctx.name == "flac":
            stream.cctx.options = {"err_detect": "crccheck+explode"}
        for packet in _packets(container, stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:  # often only a tag, or the last packet
                is_last = (packet.pos or 0) + packet.size >= len(data)
                by_size_s = 0 if is_last else packet.size / layout.bytes_per_s
                by_time_s = (packet.duration or 0) * tick_s
                source.damaged_s += max(by_size_s, by_time_s, SHORTEST_PACKET_S)
                if source.damaged_s > MAX_MISSING_S:
                    return
                continue
            first_page = first_page or packet.pos
            for frame in frames:
                if (frame.rate, frame.layout.nb_channels) != (source.rate, source.channels):
                    raise InputError("The sample rate or number of channels changes in mid-file.")
                # An Ogg stream's start is known only at the end of its first page.
                if frame.pts is not None and (kind != "ogg" or packet.pos != first_page):
                    starts.append(count)
                    lags_s.append(frame.pts * tick_s - count / source.rate)
                count += frame.samples
                block = frame.to_ndarray()
                yield block if frame.format.is_planar else block.reshape(-1, source.channels).T
    if starts:
        _find_gaps(source, np.array([0, *starts[1:]]), np.array(lags_s), layout, kind)


def _find_gaps(
    source: Source,
    starts: NDArray[np.intp],
    lags_s: NDArray[np.float64],
    layout: _Layout,
    kind: str,
) -> None:
    """Notes where the timestamps jump, and whether the file has lost the audio that was there."""
    lasting_s = np.minimum.accumulate(lags_s[::-1])[::-1]  # a frame that is only late is no gap
    origin_s = lasting_s[0] if layout.origin_s is None else layout.origin_s
    jumps_s = np.diff(lasting_s, prepend=origin_s)
    is_gap = jumps_s > SHORTEST_GAP_S
    is_gap[-LAST_FRAMES:] &= jumps_s[-LAST_FRAMES:] > JITTER_S
    source.gaps = {
        int(start): round(jump_s * source.rate)
        for start, jump_s in zip(starts[is_gap], jumps_s[is_gap], strict=True)
    }

    # A call sends no packets in a pause. Damage differs in leaving the bytes behind, unread.
    def is_lost(seconds: float, unread: int) -> bool:
        return kind == "flac" or unread > max(FRAMING_BYTES, seconds * layout.bytes_per_s / 4)

    within_s, late_s = float(jumps_s[1:][is_gap[1:]].sum()), float(lasting_s[0])
    lost_s = within_s if is_lost(within_s, layout.skipped_bytes) else 0.0
    if (
        kind.startswith(("flac", "matroska", "ogg"))
        and layout.origin_s is None
        and late_s > JITTER_S
    ):
        lost_s += late_s if is_lost(2 * late_s, layout.leading_bytes) else 0.0
    source.damaged_s = max(source.damaged_s, lost_s)
