"""What a file's header promises, which decoders trust or shorten without a word."""

import re
import struct
from dataclasses import dataclass
from typing import Literal

from speechmart.problems import InputError

Order = Literal["<", ">"]

FEWEST_SAMPLE_BYTES = 512  # fewer bytes after the declared samples are padding
TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LIST", b"id3 ", b"bext", b"iXML", b"JUNK")
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


@dataclass(frozen=True)
class Header:
    """Where the samples are, in a format that states their size."""

    start: int
    size: int | None  # declared, in bytes
    bytes_per_s: float
    plain: tuple[int, int] | None = None  # channels and rate, for little-endian 16-bit PCM
    # For WAV and AIFF only: the size's struct format and position, and the samples' encoding.
    size_field: tuple[str, int] | None = None
    encoding: bytes = b""

    def missing_s(self, file_size: int) -> float:
        if self.size is None or not self.bytes_per_s > 0:
            return 0.0
        return max(self.start + self.size - file_size, 0) / self.bytes_per_s


def read_header(data: bytes, at: int = 0) -> Header | None:
    """The header of a WAV, RF64, AIFF, CAF or SPHERE file; None for others, or if damaged."""
    kind, form = data[at : at + 4], data[at + 8 : at + 12]
    try:
        if kind in (b"RIFF", b"RIFX", b"RF64", b"BW64") and form == b"WAVE":
            return _wave(data, at)
        if kind == b"FORM" and form in (b"AIFF", b"AIFC"):
            return _aiff(data, at)
        if data[:4] == b"caff":
            return _core_audio(data)
        if data[:7] == b"NIST_1A":
            return _sphere(data)
    except (KeyError, ValueError, struct.error):
        pass  # the decoder has the last word
    return None


def with_all_samples(data: bytes, header: Header) -> bytes:
    """The file, rewritten if it holds samples that its header does not declare.

    A recorder that is interrupted leaves a stale size, one that writes to a pipe leaves none, and
    one that uploads in pieces may join whole files end to end.
    """
    if not header.size_field:
        return data
    layout, position = header.size_field
    next_file = re.compile(re.escape(data[:4]) + b"....(?:WAVE|AIF[FC])", re.DOTALL)
    pieces, piece = [], header
    while True:
        declared_end = piece.start + (piece.size or 0)
        following = next_file.search(data, min(declared_end, len(data)))
        end = _end_of_samples(data, piece, following.start() if following else len(data), layout)
        pieces.append(memoryview(data)[piece.start : end])
        if not following or not (found := read_header(data, following.start())):
            break
        if found.encoding != header.encoding:
            raise InputError("The file is several recordings of different formats, joined.")
        piece = found
    size = sum(map(len, pieces)) + max(end - len(data), 0)
    if size == header.size or size >= 2**32 - 8:
        return data
    head = bytearray(data[: header.start])
    if position + struct.calcsize(layout) > len(head):
        return data
    # AIFF's size also counts the fields between it and the samples.
    counted = header.start - position - 4 if data[:4] == b"FORM" else 0
    struct.pack_into(layout, head, position, min(size + counted, 2**32 - 1))
    struct.pack_into(f"{layout[0]}I", head, 4, min(len(head) + size - 8, 2**32 - 1))
    return b"".join([head, *pieces])


def _end_of_samples(data: bytes, header: Header, limit: int, layout: str) -> int:
    """The declared end, unless what lies between it and `limit` is more samples."""

    def is_chunk(at: int) -> bool:
        if at + 8 > limit or not re.fullmatch(rb"[A-Za-z_][\w ]{3}", data[at : at + 4]):
            return False
        return bool(struct.unpack_from(f"{layout[0]}I", data, at + 4)[0] <= limit - at)

    if header.size is not None:
        end = header.start + header.size
        if limit - end < FEWEST_SAMPLE_BYTES or data.count(0, end, limit) == limit - end:
            return end
        if any(is_chunk(at) or data.startswith(TAGS, at) for at in (end, end + 1)):
            return end
    tags = data.rfind(b"LIST", max(header.start, limit - 4096), limit)
    return tags if tags >= 0 and is_chunk(tags) else limit


def _known(size: int) -> int | None:
    """None for the sizes that mean "unknown": 0, and about the most that 31 or 32 bits hold."""
    is_mark = size == 0 or 0x7EFF0000 <= size <= 0x8000FFFF or size >= 0xFFFF0000
    return None if is_mark else size


def _chunks(data: bytes, at: int, order: Order, needed: set[bytes]) -> dict[bytes, tuple[int, int]]:
    """Each chunk's start and declared size, until the needed ones are found."""
    found: dict[bytes, tuple[int, int]] = {}
    position = at + 12
    for _ in range(1000):
        if position + 8 > len(data) or needed <= found.keys():
            break
        name, size = struct.unpack_from(f"{order}4sI", data, position)
        found.setdefault(name, (position + 8, size))
        position += 8 + size + size % 2
    return found


def _wave(data: bytes, at: int) -> Header:
    order: Order = ">" if data[:4] == b"RIFX" else "<"
    chunks = _chunks(data, at, order, {b"fmt ", b"data"})
    described = data[chunks[b"fmt "][0] : chunks[b"fmt "][0] + 16]
    encoding, channels, rate, bytes_per_s, block, bits = struct.unpack(f"{order}HHIIHH", described)
    start = chunks[b"data"][0]
    field = ("<Q", chunks[b"ds64"][0] + 8) if b"ds64" in chunks else (f"{order}I", start - 4)
    (size,) = struct.unpack_from(field[0], data, field[1])
    is_plain = (order, encoding, bits, block) == ("<", 1, 16, 2 * channels) and channels > 0
    if is_plain:
        return Header(start, _known(size), block * rate, (channels, rate), field, described)
    return Header(start, _known(size), bytes_per_s, None, field, described)


def _aiff(data: bytes, at: int) -> Header:
    chunks = _chunks(data, at, ">", {b"COMM", b"SSND"})
    common, (sound, size) = chunks[b"COMM"][0], chunks[b"SSND"]
    channels, frames, bits, exponent, mantissa = struct.unpack_from(">HIHHQ", data, common)
    rate = mantissa * 2.0 ** min(exponent - 16383 - 63, 0)  # an 80-bit float
    skipped = 8 + struct.unpack_from(">I", data, sound)[0]
    if sound + skipped > len(data):
        raise ValueError("the samples start beyond the end of the file")
    known = _known(max(size - skipped, 0))
    frame_bytes = known / frames if known and frames else channels * bits / 8
    encoding = data[common : common + 2] + data[common + 6 : common + 18]
    return Header(sound + skipped, known, rate * frame_bytes, None, (">I", sound - 4), encoding)


def _core_audio(data: bytes) -> Header | None:
    rate, packet_bytes, packet_frames = struct.unpack_from(">d8xII", data, 20)
    start = data.index(b"data", 52) + 12
    (size,) = struct.unpack_from(">q", data, start - 8)
    if not packet_bytes or not packet_frames:  # compressed, with a table that the decoder reads
        return None
    return Header(start, size if size > 0 else None, rate * packet_bytes / packet_frames)


def _sphere(data: bytes) -> Header | None:
    if b"embedded-" in data[:1024]:  # compressed, so the size says nothing
        return None
    fields = {
        name: int(value) for name, value in re.findall(rb"(\w+) -\w+ (\d{1,12})\s", data[:1024])
    }
    block = fields[b"sample_n_bytes"] * fields.get(b"channel_count", 1)
    size = fields[b"sample_count"] * block
    return Header(int(data[8:16]), size or None, block * fields[b"sample_rate"])


def missing_share(data: bytes) -> float:
    """How much an AVI, Wave64, Kay or WMA file lacks of its stated size, over what is there."""
    if data[:4] == b"RIFF" and data[8:12] == b"AVI ":
        size = int.from_bytes(data[4:8], "little")
    elif data[:4] == b"riff":
        size = int.from_bytes(data[16:24], "little")
    elif data[:8] == b"FORMDS16":
        size = int.from_bytes(data[8:12], "little")
    elif (at := data.find(ASF_FILE_PROPERTIES, 0, 1 << 16)) >= 0:
        size = int.from_bytes(data[at + 40 : at + 48], "little")
    else:
        return 0.0
    return max((_known(size) or 0) / len(data) - 1, 0)


def counts_mp3_frames(data: bytes) -> bool:
    """Whether the first frame states the number of frames, as most encoders make it do."""
    start = 0
    if data[:3] == b"ID3":  # a tag comes first; its size has 7 bits a byte
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(data[6:10])))
    return bool(re.search(rb"Xing|Info|VBRI", data[start : start + 64]))


def ogg_lacks_end_mark(data: bytes) -> bool:
    """Ogg states no length, but its last page is marked as such."""
    if data[:4] != b"OggS":
        return False
    page = data[data.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    size = 27 + page[26] + sum(page[27 : 27 + page[26]])
    return not page[5] & 4 or len(page) < size
